"""Events as JSONL or CSV, one at a time, so that memory stays flat."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.record import to_record
from defenseclaw_engine.events.schema import ADDED_FIELDS, Stored, to_column

_COLUMNS = (
    "timestamp", "record_id", "kind", "host", "principal", "client", "agent", "profile", "mode", "session_id", "turn_id",
    "request_id", "method", "direction", "surface", "decision", "raw_action", "effective_action", "would_block",
    "unmediated", "severity", "rule_ids", "finding_count", "frame_count", "latency_ms", "reason", "evidence_summary",
    *ADDED_FIELDS,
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
        # The event's own fields come last, so that a body field with the same ending cannot stand in for one.
        fields = {name.rpartition(".")[2]: value for name, value in record["body"].items()} | record
        fields |= msgspec.structs.asdict(stored.event) | {"direction": record["body"]["defenseclaw.acp.direction"]}
        yield _csv_row(to_column(fields[name]) for name in _COLUMNS)


def _csv_row(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(_FORMULA_START.sub(r"\1'", inert(cell)) if type(cell) is str else cell for cell in cells)
    return line.getvalue().encode()


def to_file(path: Path, events: Iterable[Stored]) -> None:
    """CSV or JSONL, by the file's ending. An existing file is never replaced."""
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE), "wb") as file:
            file.writelines((as_csv if path.suffix.lower() == ".csv" else as_jsonl)(events))
    except OSError as error:
        raise DefenseClawError(f"cannot create {path}: {error.strerror}") from None
