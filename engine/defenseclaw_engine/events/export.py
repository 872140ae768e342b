"""Events as JSONL or CSV, one at a time, so that memory stays flat."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import msgspec

from defenseclaw_engine.events.record import to_record
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.inert import inert

_COLUMNS = (
    "timestamp", "record_id", "kind", "host", "principal", "client", "agent", "profile", "mode", "session_id", "turn_id",
    "request_id", "method", "direction", "surface", "decision", "raw_action", "effective_action", "would_block",
    "unmediated", "severity", "rule_ids", "finding_count", "frame_count", "latency_ms", "reason", "evidence_summary",
)  # fmt: skip
# After a semicolon too: in many locales a spreadsheet splits cells there, whatever the quotes say.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")
_encode = msgspec.json.Encoder().encode


def as_jsonl(events: Iterable[Stored]) -> Iterator[bytes]:
    return (_encode(to_record(stored)) + b"\n" for stored in events)


def as_csv(events: Iterable[Stored]) -> Iterator[bytes]:
    yield _csv_row(_COLUMNS)
    for stored in events:
        record = to_record(stored)
        fields = (
            {name.rpartition(".")[2]: value for name, value in record["body"].items()} | record["correlation"] | record
        )
        fields["rule_ids"] = " ".join(stored.event.rule_ids)
        yield _csv_row(
            _FORMULA_START.sub(r"\1'", inert(cell)) if type(cell := fields[name]) is str else cell for name in _COLUMNS
        )


def _csv_row(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode()
