"""The v8 record: an event as other tools see it."""

import functools
from datetime import datetime, timedelta
from typing import Any

from defenseclaw_engine.events.event import COLUMNS, Event
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.model.vocabulary import PROTOCOL_VERSION

EVENT_NAME = "guardrail.evaluation.completed"
_IDS = ("session_id", "request_id", "turn_id")
DECISIONS = {"allow": "allow", "alert": "review", "confirm": "review", "redact": "redact", "block": "block"}
_OUTCOMES = {"allow": "allowed", "alert": "allowed", "confirm": "allowed", "redact": "redacted", "block": "blocked"}
# Any other field is left out when it is empty.
_ALWAYS = {"unmediated", "finding_count", "frame_count", "reason", "evidence", "client", "agent", "profile", "method"}
_EPOCH = datetime(1970, 1, 1)
_BODY_NAMES = {field: f"defenseclaw.{column.body_name}" for field, column in COLUMNS.items() if column.body_name}
_CLASSES = {name: COLUMNS[field].field_class for field, name in _BODY_NAMES.items()}
_CLASSES["defenseclaw.evaluation.id"] = "identifier"


def timestamp(time_us: int) -> str:
    return (_EPOCH + timedelta(0, 0, time_us)).isoformat("T", "microseconds") + "Z"


def would_block(event: Event) -> bool:
    return event.raw_action == "block" != event.effective_action


def _uuid(digest: bytes) -> str:
    """A version 8 UUID made from the chain hash, so that a record sent twice has the same id."""
    text = digest.hex()
    return f"{text[:8]}-{text[8:12]}-8{text[13:16]}-8{text[17:20]}-{text[20:32]}"


def _body(event: Event, evaluation_id: str) -> dict[str, Any]:
    body = {name: value for field, name in _BODY_NAMES.items() if (value := getattr(event, field)) or field in _ALWAYS}
    if event.mode == "action":
        body["defenseclaw.guardrail.mode"] = "enforce"
    body["defenseclaw.evaluation.id"] = evaluation_id
    body["defenseclaw.acp.direction"] = event.direction or "client_to_agent"
    body["defenseclaw.acp.protocol.version"] = str(PROTOCOL_VERSION)
    body["defenseclaw.guardrail.decision"] = DECISIONS[event.effective_action]
    body["defenseclaw.guardrail.would_block"] = would_block(event)
    body["defenseclaw.guardrail.latency_ms"] = event.latency_us / 1000
    return body


@functools.cache
def _field_classes(names: tuple[str, ...]) -> dict[str, str]:
    return {f"/{name}": _CLASSES.get(name, "metadata") for name in names}


def to_record(stored: Stored) -> dict[str, Any]:
    event, evaluation_id = stored.event, _uuid(stored.hash[16:])
    body = _body(event, evaluation_id)
    return {
        "schema_version": 1,
        "bucket_catalog_version": 1,
        "timestamp": timestamp(event.time_us),
        "record_id": _uuid(stored.hash[:16]),
        "bucket": "guardrail.evaluation",
        "signal": "logs",
        "event_name": EVENT_NAME,
        "source": "gateway",
        "severity": event.severity,
        "outcome": _OUTCOMES[event.effective_action],
        "mandatory": event.raw_action != "allow" or event.kind not in ("evaluation", "action"),
        "correlation": {"evaluation_id": evaluation_id} | {name: id for name in _IDS if (id := getattr(event, name))},
        "provenance": {
            "producer": "defenseclaw",
            "binary_version": event.version,
            "registry_schema_version": 1,
            "config_generation": event.config_generation,
        },
        "field_classes": _field_classes(tuple(body)),
        "body": body,
    }
