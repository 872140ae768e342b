"""Groups notices into few messages. It does no I/O, and is told the time."""

import math
from dataclasses import dataclass
from typing import NamedTuple, get_args

from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.model.deed import RUNNING
from defenseclaw_engine.model.vocabulary import Action
from defenseclaw_engine.notify.notices import Notice, Topic, notice_for

# A burst is over after this long without a notice, or at the latest after the longest wait.
QUIET_SECONDS, LONGEST_WAIT_SECONDS = 2, 30
# The pause after a message doubles for as long as each pause gathers more.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 60, 900
MAX_LINES = 5
_MAX_GROUPS, _MAX_REMEMBERED, _MAX_TEXT = 200, 10_000, 220
_DAY_US = 86_400_000_000
_WORST_FIRST: tuple[Topic, ...] = get_args(Topic)
# These wait no longer than the first pause.
_URGENT = ("secret", "unasked", "budget", "drift")
_HEADLINES: dict[Topic, tuple[str, str]] = {
    "secret": ("a secret reached a model", "{:,} secrets reached a model"),
    "unasked": ("1 not stopped", "{:,} not stopped"),
    "block": ("1 blocked", "{:,} blocked"),
    "budget": ("a budget is spent", "{:,} budgets are spent"),
    "drift": ("a binding has drifted", "{:,} bindings have drifted"),
    "would block": ("1 would be blocked", "{:,} would be blocked"),
    "finding": ("1 finding", "{:,} findings"),
}

Key = tuple[Topic, str, str]


class Message(NamedTuple):
    headline: str
    lines: list[str]
    worst: Topic


@dataclass
class _Group:
    first: Notice
    times: int = 0
    # The later ones named other files.
    has_others: bool = False

    @property
    def line(self) -> str:
        more = f", and {self.times - 1:,} more like it" if self.has_others else f", {self.times:,} times"
        times = more if self.times > 1 else ""
        return f"{inert(self.first.text, _MAX_TEXT)} — {inert(self.first.who, _MAX_TEXT)}{times}"


class Digest:
    def __init__(self, at: Action) -> None:
        self.at = at
        self._groups: dict[Key, _Group] = {}
        self._totals: dict[Topic, int] = {}
        # The day on which each daily notice was last taken.
        self._told: dict[Key, int] = {}
        self._first = self._last = self._sent = -math.inf
        self._pause = FIRST_PAUSE_SECONDS

    def add(self, event: Event, now: float) -> None:
        if not (notice := notice_for(event, self.at)):
            return
        key, day = (notice.topic, notice.who, notice.cause), event.time_us // _DAY_US
        is_repeat = notice.is_daily and self._told.get(key) == day
        # A long action is recorded when it starts and when it ends. A spent budget is one fact, however often it is met.
        is_counted = event.ending != RUNNING and notice.topic not in ("secret", "budget", "drift")
        if is_repeat and not (is_counted and key in self._groups):
            return
        if notice.is_daily:
            self._remember(key, day)
        self._first, self._last = self._first if self._totals else now, now
        group = self._groups.get(key) or _Group(notice)
        is_more = key not in self._groups or (is_counted and group.times > 0)
        self._totals[notice.topic] = self._totals.get(notice.topic, 0) + is_more
        group.times += is_counted
        group.has_others |= notice.text != group.first.text
        if len(self._groups) < _MAX_GROUPS or self._totals[notice.topic] <= MAX_LINES:
            self._groups[key] = group

    @property
    def due_at(self) -> float:
        """Infinity while there is nothing to tell."""
        if not self._totals:
            return math.inf
        pause = FIRST_PAUSE_SECONDS if self._totals.keys() & _URGENT else self._pause
        return max(min(self._last + QUIET_SECONDS, self._first + LONGEST_WAIT_SECONDS), self._sent + pause)

    def take(self, now: float, *, is_last: bool = False) -> Message | None:
        """The message that is due. The last one does not wait."""
        if not self._totals or (now < self.due_at and not is_last):
            return None
        message, is_still_busy = self._message(), self._first < self._sent + self._pause
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS) if is_still_busy else FIRST_PAUSE_SECONDS
        self._groups, self._totals, self._sent = {}, {}, now
        return message

    def _message(self) -> Message:
        topics = [topic for topic in _WORST_FIRST if topic in self._totals]
        headline = ", ".join(_HEADLINES[t][self._totals[t] > 1].format(self._totals[t]) for t in topics)
        groups = sorted(self._groups.values(), key=lambda group: (topics.index(group.first.topic), -group.times))
        # Each topic gets a line before any gets a second.
        firsts = [next(group for group in groups if group.first.topic == topic) for topic in topics]
        shown = (firsts + [group for group in groups if group not in firsts])[: max(MAX_LINES, len(firsts))]
        rest = sum(self._totals.values()) - sum(max(group.times, 1) for group in shown)
        lines = [group.line for group in groups if group in shown] + [f"And {rest:,} more."] * (rest > 0)
        return Message(headline, lines, topics[0])

    def _remember(self, key: Key, day: int) -> None:
        self._told[key] = day
        if len(self._told) > _MAX_REMEMBERED:
            del self._told[next(iter(self._told))]
