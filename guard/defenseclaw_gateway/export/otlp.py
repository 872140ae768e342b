"""OTLP logs over HTTP, in protobuf."""

import email.utils
import gzip
import http.client
import ssl
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.logs.v1 import logs_pb2

from defenseclaw_engine import __version__
from defenseclaw_engine.config.models import Otlp
from defenseclaw_engine.events.event import HOST
from defenseclaw_engine.events.record import EVENT_NAME, to_record
from defenseclaw_engine.events.schema import Stored

_SEVERITIES = {
    "INFO": logs_pb2.SEVERITY_NUMBER_INFO,
    "LOW": logs_pb2.SEVERITY_NUMBER_INFO2,
    "MEDIUM": logs_pb2.SEVERITY_NUMBER_WARN,
    "HIGH": logs_pb2.SEVERITY_NUMBER_ERROR,
    "CRITICAL": logs_pb2.SEVERITY_NUMBER_FATAL,
}
_VALUE_FIELDS = {bool: "bool_value", int: "int_value", float: "double_value", str: "string_value"}
_SECONDS = 15


class Reply(NamedTuple):
    # `refused` skips these records. `misconfigured` pauses the export, since every later batch would fail too.
    outcome: Literal["accepted", "retry", "too large", "refused", "misconfigured"]
    problem: str = ""
    retry_after: float = 0


def _value(value: Any) -> AnyValue:
    if isinstance(value, tuple):
        return AnyValue(array_value=ArrayValue(values=map(_value, value)))
    return AnyValue(**{_VALUE_FIELDS[type(value)]: value})


def _attributes(values: dict[str, Any]) -> list[KeyValue]:
    return [KeyValue(key=key, value=_value(value)) for key, value in values.items()]


def encode(events: Sequence[Stored]) -> bytes:
    """The body is the whole v8 record as JSON, and its attributes are repeated for indexing."""
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add()
    logs.resource.attributes.extend(
        _attributes({"service.name": "defenseclaw", "service.version": __version__, "host.name": HOST})
    )
    scope = logs.scope_logs.add()
    scope.scope.name = "defenseclaw"
    for stored in events:
        record = to_record(stored)
        ids = {
            "log.record.uid": record["record_id"],
            "session.id": stored.event.session_id,
            "user.name": stored.event.user,
        }
        scope.log_records.add(
            time_unix_nano=stored.event.time_us * 1000,
            observed_time_unix_nano=time.time_ns(),
            severity_number=_SEVERITIES[stored.event.severity],
            severity_text=stored.event.severity,
            event_name=EVENT_NAME,
            body=_value(msgspec.json.encode(record).decode()),
            attributes=_attributes(record["body"] | {name: id for name, id in ids.items() if id}),
        )
    return request.SerializeToString()


def send(target: Otlp, events: Sequence[Stored]) -> Reply:
    url = urlsplit(target.endpoint)
    path = (url.path if url.path.strip("/") else "/v1/logs") + f"?{url.query}" * bool(url.query)
    headers = {**target.headers, "Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"}
    try:
        connection = http.client.HTTPConnection(url.netloc, timeout=_SECONDS)
        if url.scheme == "https":
            trust = ssl.create_default_context(cafile=target.ca_file)
            connection = http.client.HTTPSConnection(url.netloc, timeout=_SECONDS, context=trust)
        with closing(connection):
            connection.request("POST", path, gzip.compress(encode(events), 1), headers)
            response = connection.getresponse()
            return _reply(response.status, response.getheader("Retry-After", ""), response.read(1 << 16))
    except (OSError, http.client.HTTPException) as error:
        return Reply("retry", f"it cannot be reached ({getattr(error, 'strerror', None) or type(error).__name__})")


def _reply(status: int, retry_after: str, body: bytes) -> Reply:
    problem = f"it answered {status}"
    # OTLP retries only 429 and 502 to 504. Any server fault can pass, though, and a repeat is better than a gap.
    if status in (408, 429) or status >= 500:
        return Reply("retry", problem, _seconds(retry_after))
    if status in (401, 403, 404, 405, 407, 415) or 300 <= status < 400:
        return Reply("misconfigured", problem)
    if not 200 <= status < 300:
        return Reply("too large" if status == 413 else "refused", problem)
    with suppress(DecodeError):
        if rejected := ExportLogsServiceResponse.FromString(body).partial_success.rejected_log_records:
            return Reply("refused", f"it rejected {rejected} of them")
    return Reply("accepted")


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        return (
            int(retry_after)
            if retry_after.isdigit()
            else email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    return 0
