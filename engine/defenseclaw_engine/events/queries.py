"""Totals for the console. They come from the `counts` table, so they cost the same however many events there are."""

import time
from collections import Counter
from typing import Any, NamedTuple

from defenseclaw_engine.events.filter import parse_filter, quoted
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.schema import COUNT_SPANS, Stored
from defenseclaw_engine.events.turns import IS_ACTION

# The filter for one line an action. A long one is also recorded when it starts.
ACTIONS = "layer:actions -ending:running -verb:turn"
_AGENTS_ACTIONS = (
    f"{IS_ACTION} AND kind IN ('action', 'evaluation', 'refusal')"
    " AND verb NOT IN ('turn', 'change') AND ending != 'running'"
)


class Bucket(NamedTuple):
    start: int
    # By what action mode does or would do.
    actions: Counter[str]


class Preview(NamedTuple):
    """What action mode would have changed for a binding, going by what was observed."""

    observed: int
    actions: Counter[str]
    examples: list[Stored]


def _counts(
    reader: EventReader, span: int, since: float, grouping: str, shapes: str = _AGENTS_ACTIONS
) -> list[tuple[int, dict[str, Any], int]]:
    grouping = f"AND shape IN (SELECT id FROM shapes WHERE {shapes}) GROUP BY {grouping}"
    sql = f"SELECT start, shape, sum(events) FROM counts WHERE span = ? AND start >= ? {grouping}"
    values = [span, since]
    if span not in COUNT_SPANS:
        # Finer than a minute, so from the events themselves.
        recent = parse_filter(f"since:{max(round(time.time() - since), 0)}s")
        sql = f"SELECT time_us / 1000000 / ? * ? AS start, shape, count(*) FROM events WHERE {recent.sql} {grouping}"
        values = [span, span, *recent.values]
    rows = [(start, reader.shape(shape), count) for start, shape, count in reader.query(sql, values)]
    return [row for row in rows if row[1]]


def over_time(reader: EventReader, buckets: int, seconds_each: int) -> list[Bucket]:
    """Oldest first, ending now."""
    first = int(time.time()) // seconds_each * seconds_each - (buckets - 1) * seconds_each
    series = [Bucket(first + at * seconds_each, Counter()) for at in range(buckets)]
    span = max((span for span in COUNT_SPANS if seconds_each % span == 0), default=seconds_each)
    for start, shape, count in _counts(reader, span, first, "start, shape"):
        bucket = series[min(max(start - first, 0) // seconds_each, buckets - 1)]
        bucket.actions[shape["flag"] or shape["raw_action"]] += count
    return series


def top_rules(reader: EventReader, since: float, limit: int) -> list[tuple[str, int]]:
    span = COUNT_SPANS[0] if time.time() - since < 4 * COUNT_SPANS[1] else COUNT_SPANS[1]
    totals = Counter[str]()
    for _, shape, count in _counts(reader, span, since - since % span, "shape"):
        totals.update(dict.fromkeys(shape["rule_ids"], count))
    return totals.most_common(limit)


def timeline(session_id: str) -> str:
    """The filter for one session's events."""
    return f"session:{quoted(session_id)}"


def verdict_behind(reader: EventReader, stored: Stored) -> Stored:
    """For an action, the event in which its rules matched, which has the text that they matched."""
    event = stored.event
    if event.kind != "action" or not event.rule_ids:
        return stored
    terms = f"{timeline(event.session_id)} kind:evaluation rule:{quoted(event.rule_ids[0])}"
    earlier = reader.fetch(reader.newest_ids(parse_filter(terms), 50, before=stored.id))
    quoting = [each for each in earlier if each.event.evidence and each.event.turn_id == event.turn_id]
    alike = [each for each in quoting if each.event.evidence.strip("…") in event.target]
    return (alike or quoting or [stored])[-1]


def promotion_preview(reader: EventReader, client: str, agent: str, examples: int = 8) -> Preview:
    actions = Counter[str]()
    for _, shape, count in _counts(reader, COUNT_SPANS[1], 0, "shape", "kind = 'evaluation' AND mode = 'observe'"):
        if (shape["client"], shape["agent"]) == (client, agent):
            actions[shape["raw_action"]] += count
    stopped = parse_filter(
        f"binding:{quoted(f'{client}/{agent}')} mode:observe kind:evaluation action:block,confirm,redact"
    )
    return Preview(actions.total(), actions, reader.fetch(reader.newest_ids(stopped, examples)))
