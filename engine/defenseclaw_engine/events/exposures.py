"""The secrets that reached a model, and that the operator has yet to replace."""

from typing import NamedTuple

from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event, change_event
from defenseclaw_engine.events.filter import parse_filter
from defenseclaw_engine.events.reader import EventReader

OLDER_FINDINGS = 'rule:SEC-* user:""'
_REPLACED = "secrets/replaced"
_MAX_EVENTS = 5000


class Exposure(NamedTuple):
    # Such as "a GitHub token in deploy/settings.py".
    what: str
    project: str
    bindings: list[str]
    times: int
    last_us: int
    last_id: int


def exposures(reader: EventReader) -> list[Exposure]:
    """The latest first, each once."""
    marks = reader.fetch(reader.newest_ids(parse_filter(f"kind:change method:{_REPLACED}"), 1))
    ids = reader.newest_ids(
        parse_filter("secret:reached"), _MAX_EVENTS, after=int(marks[0].event.request_id) if marks else 0
    )
    found: dict[tuple[str, str], Exposure] = {}
    for stored in reversed(reader.fetch(ids)):
        event = stored.event
        what = event.reason.removeprefix("The model got ").removesuffix(".")
        known = found.get((what, event.project)) or Exposure(what, event.project, [], 0, event.time_us, stored.id)
        bindings = sorted({*known.bindings, describe.binding(event)})
        found[what, event.project] = known._replace(bindings=bindings, times=known.times + 1)
    return list(found.values())


def replaced_event(seen: list[Exposure]) -> Event:
    """It names the last one that the operator saw, so that one which comes meanwhile stays on the list."""
    reason = f"Marked {counted(len(seen), 'exposed secret')} as replaced."
    return change_event(reason, method=_REPLACED, request_id=str(max(each.last_id for each in seen)))


def has_older_findings(reader: EventReader) -> bool:
    """Release 0.1.0 recorded no user, and did not record whether the model got a secret."""
    return bool(reader.newest_ids(parse_filter(OLDER_FINDINGS), 1))
