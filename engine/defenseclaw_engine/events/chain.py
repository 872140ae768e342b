"""Checks the hash chain. See docs/events.md for what that does and does not prove."""

import re
from dataclasses import dataclass

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events import schema
from defenseclaw_engine.events.reader import EventReader

_HEAD = re.compile(r"(\d{1,18}):([0-9a-f]{64})")


@dataclass(frozen=True)
class Checked:
    records: int
    head: str
    problem: str = ""


def head_text(event_id: int, digest: bytes) -> str:
    return f"{event_id}:{digest.hex()}"


def _parse_head(text: str) -> tuple[int, bytes] | None:
    return (int(match[1]), bytes.fromhex(match[2])) if (match := _HEAD.fullmatch(text.strip().lower())) else None


def verify(reader: EventReader, kept_head: str | None = None) -> Checked:
    kept = _parse_head(kept_head or "")
    if kept_head is not None and kept is None:
        raise DefenseClawError("a head looks like 1234:9f86d0…, as `events verify` printed it")
    # One snapshot, so that a retention pass cannot look like a removal.
    reader.query("BEGIN")
    try:
        return _walk(reader, kept)
    finally:
        reader.query("COMMIT")


def _walk(reader: EventReader, kept: tuple[int, bytes] | None) -> Checked:
    # The chain starts at the last record that retention removed, whose hash is the newest retention event's evidence.
    retentions = "shape IN (SELECT id FROM shapes WHERE kind = 'retention')"
    anchors = reader.query(f"SELECT evidence FROM events WHERE {retentions} ORDER BY id DESC LIMIT 1")
    at, digest = first, _ = (_parse_head(str(anchors[0][0])) if anchors else None) or (0, schema.GENESIS)
    witnessed = kept == (at, digest)

    def broken(problem: str) -> Checked:
        return Checked(at - first, head_text(at, digest), problem)

    for stored in reader.between(at, reader.id_range().stop):
        if stored.id != at + 1:
            return broken(f"record {at + 1} was removed")
        expected = schema.chained(digest, stored.id, schema.shape_of(stored.event), schema.row_of(stored.event))
        if stored.hash != expected:
            return broken(f"record {stored.id} was edited or moved")
        at, digest = stored.id, expected
        witnessed = witnessed or kept == (at, digest)
    if reader.query("SELECT id, hash FROM head") not in ([], [(at, digest)]):
        return broken(f"the records after {at} were removed")
    if kept and not witnessed:
        if kept[0] < first:
            return broken(f"retention has removed record {kept[0]}, so that head can no longer be checked")
        return broken(
            f"the chain does not pass through the kept head; it was rewritten or cut at or before record {kept[0]}"
        )
    return broken("")
