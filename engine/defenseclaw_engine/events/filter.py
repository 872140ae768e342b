"""The filter language: `agent:kiro decision:block,redact severity:>=high rule:SEC-* -surface:output since:2h words`."""

import difflib
import operator
import re
from collections.abc import Iterable
from typing import get_args

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.durations import moment_us
from defenseclaw_engine.events.event import EventKind
from defenseclaw_engine.events.reader import EVERYTHING, NEVER, EventReader, Selection
from defenseclaw_engine.events.record import DECISIONS
from defenseclaw_engine.events.turns import IS_ACTION, IS_FINDING
from defenseclaw_engine.model.deed import AllowedBy, Verb
from defenseclaw_engine.model.secrets import Exposure
from defenseclaw_engine.model.vocabulary import SEVERITY_RANK, Action, Direction, Mode, Surface

MAX_TERMS = 50
MAX_CHARACTERS = 2000

# A time of day belongs to the day before it, so `since:yesterday 14:00` needs no quotes.
_TIME_OF_DAY = r"(?i: +\d\d?(?:(?::\d\d){1,2}(?: ?[ap]m)?| ?[ap]m)(?!\S)| [ap]m(?!\S))?"
_TERM = re.compile(
    r"(?P<no>-)?(?:(?P<field>(?P<time>(?i:since|until))|[A-Za-z_]+):)?"
    rf'(?P<value>(?:"(?:[^"]|"")*+"|[^\s"])*(?(time){_TIME_OF_DAY}))(?P<open>")?'
)
_YES_NO = ("true", "false")
_DECISION = f"CASE effective_action {' '.join(f'WHEN {a!r} THEN {d!r}' for a, d in DECISIONS.items())} END"
# Fields of an event's shape: an SQL expression, and its values where they are a closed set.
_SHAPE: dict[str, tuple[str, tuple[str, ...]]] = {
    "agent": ("agent", ()),
    "client": ("client", ()),
    "binding": ("client || '/' || agent", ()),
    "decision": (_DECISION, tuple(dict.fromkeys(DECISIONS.values()))),
    "action": ("raw_action", get_args(Action)),
    "severity": ("severity", tuple(name.lower() for name in SEVERITY_RANK)),
    "rule": ("rule_ids", ()),
    "surface": ("surface", get_args(Surface)),
    "method": ("method", ()),
    "profile": ("profile", ()),
    "mode": ("mode", get_args(Mode)),
    "direction": ("direction", get_args(Direction)),
    "kind": ("kind", get_args(EventKind)),
    "principal": ("principal", ()),
    "user": ("user", ()),
    "project": ("project", ()),
    "verb": ("verb", get_args(Verb)[1:]),
    "by": ("allowed_by", get_args(AllowedBy)[1:]),
    "ending": ("ending", ()),
    "secret": ("exposure", get_args(Exposure)[1:]),
    "finding": (f"iif({IS_FINDING}, 'true', 'false')", _YES_NO),
    "layer": (f"iif({IS_ACTION}, 'actions', 'frames')", ("actions", "frames")),
    "would_block": ("iif(raw_action = 'block' AND effective_action != 'block', 'true', 'false')", _YES_NO),
    "unmediated": ("iif(unmediated, 'true', 'false')", _YES_NO),
}
_IDS = {"session": "session_id", "turn": "turn_id"}
FIELDS = (*_SHAPE, *_IDS, "since", "until")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}


class FilterError(DefenseClawError):
    def __init__(self, text: str, start: int, end: int, problem: str) -> None:
        self.start, self.end, self.problem = start, end, problem
        before, wrong = inert(text[max(start - 60, 0) : start]), inert(text[start:end], 60)
        super().__init__(
            f"{problem}\n  {before}{wrong}{inert(text[end:], 30)}\n  {' ' * len(before)}{'^' * max(len(wrong), 1)}"
        )


def _joined(glue: str, conditions: Iterable[Selection]) -> Selection:
    parts = list(conditions)
    return Selection(f" {glue} ".join(f"({part.sql})" for part in parts), [v for part in parts for v in part.values])


def both(first: Selection, second: Selection) -> Selection:
    if EVERYTHING in (first, second):
        return second if first == EVERYTHING else first
    whole, indexes = _joined("AND", [first, second]), [first.index, second.index]
    # An id narrows the search more than a shape does.
    return Selection(
        whole.sql, whole.values, max(indexes, key=lambda name: (name != "events_by_shape") + 2 * bool(name))
    )


def quoted(value: str) -> str:
    """A value as it must be written in a filter."""
    return value if re.fullmatch(r'[^\s",*]+', value) else '"{}"'.format(value.replace('"', '""'))


def parse_filter(text: str) -> Selection:
    if len(text) > MAX_CHARACTERS:
        raise FilterError(text, MAX_CHARACTERS, len(text), f"a filter is at most {MAX_CHARACTERS} characters")
    text = text.encode(errors="replace").decode()
    on_shape: list[Selection] = []
    on_event: list[Selection] = []
    index, day = "", 0
    for number, term in enumerate(term for term in _TERM.finditer(text) if term[0]):
        if term["open"]:
            raise FilterError(text, term.start("open"), len(text), "this quote is never closed")
        if number >= MAX_TERMS:
            raise FilterError(text, *term.span(), f"a filter has at most {MAX_TERMS} terms")
        field = (term["field"] or "").lower()
        condition = _condition(text, term, field, day)
        if field == "since" and not term["no"]:
            day = int(condition.values[0])
        negated = Selection(f"NOT ({condition.sql})", condition.values)
        (on_shape if field in _SHAPE else on_event).append(negated if term["no"] else condition)
        if field in _IDS and not term["no"]:
            index = f"events_by_{field}"
    if on_shape:
        shapes = _joined("AND", on_shape)
        on_event.insert(0, Selection(f"shape IN (SELECT id FROM shapes WHERE {shapes.sql})", shapes.values))
    whole = _joined("AND", on_event)
    return Selection(whole.sql, whole.values, index or "events_by_shape" * bool(on_shape)) if on_event else EVERYTHING


def _condition(text: str, term: re.Match[str], field: str, day: int) -> Selection:
    if field and field not in FIELDS:
        nearest = difflib.get_close_matches(field, FIELDS, 1)
        hint = f"did you mean `{nearest[0]}`?" if nearest else "put it in quotes to search for the text"
        raise FilterError(text, *term.span("field"), f"there is no field `{field}`; {hint}")
    if not field:
        return _free_text(_unquoted(term["value"]))
    given = re.findall(r'(?:"(?:[^"]|"")*+"|[^",])+', term["value"])
    try:
        if len(given) > MAX_TERMS:
            raise DefenseClawError(f"a term has at most {MAX_TERMS} values")
        if not given:
            raise DefenseClawError(f"`{field}:` needs a value, with no space before it")
        return _joined("OR", (_field(field, value, day) for value in given))
    except DefenseClawError as error:
        raise FilterError(text, *term.span("value"), str(error)) from None


def _unquoted(value: str) -> str:
    return re.sub(r'"((?:[^"]|"")*+)"', lambda inside: inside[1].replace('""', '"'), value)


def _like(value: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", value)


def _free_text(words: str) -> Selection:
    names = "client || '/' || agent || ' ' || method || ' ' || rule_ids"
    in_shape = f"shape IN (SELECT id FROM shapes WHERE {names} LIKE ? ESCAPE '\\')"
    pattern = f"%{_like(words).replace('*', '%')}%"
    return Selection(
        " OR ".join([*(f"{name} LIKE ? ESCAPE '\\'" for name in ("reason", "evidence", "target")), in_shape]),
        [pattern] * 4,
    )


def _field(field: str, written: str, day: int) -> Selection:
    value = _unquoted(written)
    is_glob = "*" in value and written == value
    if field in ("since", "until"):
        return _time(field, moment_us(value, day if field == "until" else 0))
    if field in _IDS:
        return _id_starting(_IDS[field], value) if is_glob else Selection(f"{_IDS[field]} = ?", [value])
    column, allowed = _SHAPE[field]
    sign = next((sign for sign in _COMPARISONS if value.startswith(sign)), "") if field == "severity" else ""
    value = value.removeprefix(sign).lower()
    if allowed and value not in allowed and not (is_glob and not sign):
        raise DefenseClawError(f"`{field}` is one of {', '.join(allowed)}")
    if sign:
        ranks = [name for name, rank in SEVERITY_RANK.items() if _COMPARISONS[sign](rank, SEVERITY_RANK[value.upper()])]
        return Selection(f"severity IN ({', '.join('?' * len(ranks))})", ranks)
    pattern = _like(value).replace("*", "%") if is_glob else _like(value)
    if field == "rule":
        each_rule = """json_each('["' || replace(rule_ids, ' ', '","') || '"]')"""
        return Selection(
            f"EXISTS (SELECT 1 FROM {each_rule} WHERE value != '' AND value LIKE ? ESCAPE '\\')", [pattern]
        )
    return Selection(f"{column} LIKE ? ESCAPE '\\'", [pattern])


def _id_starting(column: str, glob: str) -> Selection:
    prefix = glob.removesuffix("*")
    if "*" in prefix:
        raise DefenseClawError("an id can only end in `*`")
    return Selection(f"{column} >= ? AND {column} < ?", [prefix, prefix + "\U0010ffff"])


def _time(field: str, moment: int) -> Selection:
    """The ids of each minute narrow the search. The time is compared too, since a clock can go back."""
    minute = moment // 60_000_000 * 60
    if field == "since":
        first = f"SELECT coalesce(min(first_id), {NEVER}) FROM minutes WHERE start >= ?"
        return Selection(f"time_us >= ? AND id >= ({first})", [moment, minute])
    last = "SELECT coalesce(max(last_id), 0) FROM minutes WHERE start <= ?"
    return Selection(f"time_us < ? AND id <= ({last})", [moment, minute])


def completions(reader: EventReader) -> dict[str, list[str]]:
    """Each field with the values worth offering: its closed set, or those in the store."""
    offered: dict[str, list[str]] = {field: [] for field in FIELDS} | {
        "since": ["15m", "1h", "today", "yesterday", "7d"]
    }
    for field, (column, allowed) in _SHAPE.items():
        seen = [] if allowed else reader.query(f"SELECT DISTINCT {column} FROM shapes LIMIT 500")
        offered[field] = list(allowed) or sorted({word for row in seen for word in str(row[0]).split() if word != "/"})
    return offered


def complete(text: str, offered: dict[str, list[str]]) -> str | None:
    """`text` with its last word finished."""
    typed = text.rpartition(" ")[2].removeprefix("-")
    field, colon, value = typed.partition(":")
    start = value.rpartition(",")[2].lstrip("<>=") if colon else field
    options = offered.get(field, []) if colon else [f"{name}:" for name in offered] * bool(field)
    return next((text + option[len(start) :] for option in options if option.lower().startswith(start.lower())), None)
