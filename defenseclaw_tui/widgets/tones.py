"""A symbol goes with every colour, so that colour is never the only signal."""

from typing import Literal

from textual.content import Content

from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.inert import inert

Tone = Literal["plain", "strong", "quiet", "good", "warn", "bad", "info"]

STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "quiet": "$text-muted",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "$text-error",
    "info": "$text-primary",
}
_MARKS: dict[str, tuple[str, Tone]] = {
    "allowed": ("·", "quiet"),
    "flagged": ("!", "warn"),
    "redacted": ("▪", "info"),
    "asked": ("?", "warn"),
    "blocked": ("✗", "bad"),
    "would redact": ("▫", "info"),
    "would ask": ("?", "warn"),
    "would block": ("○", "bad"),
    "unasked": ("‼", "bad"),
    "refused": ("✗", "bad"),
    "changed": ("→", "good"),
    "retention": ("→", "quiet"),
    "posture": ("→", "quiet"),
    "gateway": ("!", "warn"),
}


def mark_of(event: Event) -> tuple[str, Tone]:
    return _MARKS[describe.outcome(event)]


def plain(text: object, tone: Tone = "plain", *, limit: int = 2000, lines: bool = False) -> Content:
    """The one way in which text reaches a widget: never read as markup, and never acting on the terminal."""
    return Content.styled(inert(str(text), limit, keep_lines=lines), STYLES[tone])
