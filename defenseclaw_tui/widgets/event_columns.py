"""The ways to lay out a list of events. The last column takes the room that is left."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event
from defenseclaw_tui.widgets.tones import mark_of

_WIDE = 110


class Column(NamedTuple):
    title: str
    width: int
    text: Callable[[Event], str]
    # `tone` is the colour of the event's outcome.
    look: Literal["quiet", "tone", "body"]


Layout = Callable[[int], list[Column]]


def _when(width: int) -> Column:
    form = "%b %d %H:%M:%S" if width >= _WIDE else "%b %d %H:%M"
    return Column("WHEN", len(form) + 1, lambda event: describe.local_time(event).strftime(form), "quiet")


def _outcome(event: Event) -> str:
    return f"{mark_of(event)[0]} {describe.outcome(event)}"


_TIME = Column("TIME", 8, lambda event: f"{describe.local_time(event):%H:%M:%S}", "quiet")
_MARK = Column("", 1, lambda event: mark_of(event)[0], "tone")
_OUTCOME = Column("OUTCOME", 14, _outcome, "tone")
_LINE = Column("WHAT", 0, lambda event: abbreviate_home(describe.line(event)), "body")


def actions(width: int) -> list[Column]:
    if width < _WIDE:
        return [_when(width), Column("AGENT", 8, lambda event: event.agent, "quiet"), _MARK, _LINE]
    project = Column("PROJECT", 14, lambda event: os.path.basename(event.project), "quiet")
    return [_when(width), Column("AGENT", 14, describe.binding, "quiet"), project, _OUTCOME, _LINE]


def actions_of_one(width: int) -> list[Column]:
    """Of one turn, whose day and agent are shown elsewhere."""
    return [_TIME, _OUTCOME if width >= 90 else _MARK, _LINE]


def frames(width: int) -> list[Column]:
    if width < _WIDE:
        what = Column("WHAT", 0, lambda event: f"{event.method} {abbreviate_home(describe.summary(event))}", "body")
        return [_when(width), Column("AGENT", 8, lambda event: event.agent, "quiet"), _MARK, what]
    return [
        _when(width),
        _OUTCOME,
        Column("AGENT", 14, describe.binding, "quiet"),
        Column("METHOD", 22, lambda event: event.method, "body"),
        Column("RULE", 22, lambda event: "".join(event.rule_ids[:1]), "tone"),
        Column("WHAT", 0, lambda event: abbreviate_home(describe.summary(event)), "body"),
    ]
