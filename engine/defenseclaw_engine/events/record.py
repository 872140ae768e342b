"""The v8 record: an event as other tools see it."""

import functools
from datetime import UTC, datetime
from typing import Any

from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.model.vocabulary import PROTOCOL_VERSION

EVENT_NAME = "guardrail.evaluation.completed"
DECISIONS = {"allow": "allow", "alert": "review", "confirm": "review", "redact": "redact", "block": "block"}
_OUTCOMES = {"allow": "allowed", "alert": "allowed", "confirm": "attempted", "redact": "redacted", "block": "blocked"}
_CLASSES = {
    "defenseclaw.evaluation.id": "identifier",
    "defenseclaw.acp.principal": "identifier",
    "defenseclaw.acp.host": "identifier",
    "defenseclaw.guardrail.reason": "reason",
    "defenseclaw.guardrail.evidence_summary": "evidence",
}


def timestamp(time_us: int) -> str:
    seconds, micros = divmod(time_us, 1_000_000)
    return f"{_second(seconds)}.{micros:06}Z"


@functools.lru_cache(maxsize=8)
def _second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")


def would_block(event: Event) -> bool:
    return event.raw_action == "block" != event.effective_action


def _uuid(digest: bytes) -> str:
    """A version 8 UUID made from the chain hash, so that a record sent twice has the same id."""
    text = digest.hex()
    return f"{text[:8]}-{text[8:12]}-8{text[13:16]}-8{text[17:20]}-{text[20:32]}"


def body_of(event: Event, evaluation_id: str) -> dict[str, Any]:
    body = {
        "defenseclaw.evaluation.id": evaluation_id,
        "defenseclaw.acp.event.kind": event.kind,
        "defenseclaw.acp.client": event.client,
        "defenseclaw.acp.agent": event.agent,
        "defenseclaw.acp.profile": event.profile,
        "defenseclaw.acp.principal": event.principal,
        "defenseclaw.acp.host": event.host,
        "defenseclaw.acp.method": event.method,
        "defenseclaw.acp.direction": event.direction or "client_to_agent",
        "defenseclaw.acp.surface": event.surface,
        "defenseclaw.acp.protocol.version": str(PROTOCOL_VERSION),
        "defenseclaw.acp.frame_count": event.frame_count,
        "defenseclaw.acp.unmediated": event.unmediated,
        "defenseclaw.guardrail.mode": event.mode,
        "defenseclaw.guardrail.decision": DECISIONS[event.effective_action],
        "defenseclaw.guardrail.raw_action": event.raw_action,
        "defenseclaw.guardrail.effective_action": event.effective_action,
        "defenseclaw.guardrail.would_block": would_block(event),
        "defenseclaw.guardrail.finding_count": event.finding_count,
        "defenseclaw.guardrail.reason": event.reason,
        "defenseclaw.guardrail.evidence_summary": event.evidence,
        "defenseclaw.guardrail.latency_ms": event.latency_us / 1000,
        "defenseclaw.security.severity": event.severity,
    }
    if event.rule_ids:
        body["defenseclaw.guardrail.rule_ids"] = list(event.rule_ids)
    return body


@functools.cache
def _field_classes(names: tuple[str, ...]) -> dict[str, str]:
    return {f"/{name}": _CLASSES.get(name, "metadata") for name in names}


def to_record(stored: Stored) -> dict[str, Any]:
    event, evaluation_id = stored.event, _uuid(stored.hash[16:])
    body = body_of(event, evaluation_id)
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
        "mandatory": event.raw_action != "allow" or event.kind != "evaluation",
        "correlation": {
            "evaluation_id": evaluation_id,
            "session_id": event.session_id,
            "request_id": event.request_id,
            "turn_id": event.turn_id,
        },
        "provenance": {
            "producer": "defenseclaw",
            "binary_version": event.version,
            "registry_schema_version": 1,
            "config_generation": event.config_generation,
        },
        "field_classes": _field_classes(tuple(body)),
        "body": body,
    }
