"""Text for widgets. A symbol goes with every colour, so that colour is never the only signal."""

from collections.abc import Iterable
from typing import Literal

from rich.cells import cell_len, set_cell_size
from textual.content import Content
from textual.style import Style

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event

Tone = Literal["plain", "strong", "quiet", "good", "warn", "bad", "info"]

STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "quiet": "$foreground 62%",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "$text-error",
    "info": "$text-primary",
}
SYMBOLS: dict[Tone, str] = {"good": "✓", "warn": "!", "bad": "✗", "info": "○", "quiet": "·"}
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
    "exposed": ("‼", "bad"),
    "approved": ("✓", "warn"),
    "declined": ("✗", "quiet"),
    "noticed": ("·", "quiet"),
    "turn": ("─", "quiet"),
    "refused": ("✗", "bad"),
    "changed": ("→", "good"),
    "retention": ("→", "quiet"),
    "posture": ("→", "quiet"),
    "gateway": ("!", "warn"),
}
_OUTCOMES = {"allow": "allowed", "alert": "flagged", "redact": "redacted", "confirm": "asked", "block": "blocked"}
ACTION_MARKS = {action: _MARKS[outcome] for action, outcome in _OUTCOMES.items()}


def mark_of(event: Event) -> tuple[str, Tone]:
    return _MARKS[describe.outcome(event)]


def plain(text: object, tone: Tone = "plain", *, limit: int = 2000, lines: bool = False) -> Content:
    """The one way in which text reaches a widget: never read as markup, and never acting on the terminal."""
    return Content.styled(inert(str(text), limit, keep_lines=lines), STYLES[tone])


def marked(text: str, tone: Tone) -> Content:
    return plain(f"{SYMBOLS[tone]} {abbreviate_home(text)}", tone)


def link(text: str, style: str, action: str) -> Content:
    return Content.styled(text, style).stylize(Style.from_meta({"@click": action}))


def fit(text: str, width: int) -> str:
    fitted = set_cell_size(text := inert(text, 400), width)
    return fitted if fitted.startswith(text) else set_cell_size(text, max(width - 1, 0)) + "…"


def ends_of(text: str, width: int) -> str:
    """On one line, and cut in the middle: the end of a command matters as much as its start."""
    if len(text) > 4 * width:
        text = text[: 2 * width] + text[-2 * width :]
    text = _one_line(text)
    if cell_len(text) <= width:
        return text
    start = width * 3 // 5
    return f"{set_cell_size(text, start)}…{_last_cells(text, width - start - 1)}"


def path_end(path: str, width: int) -> str:
    """Cut at the start, since a path's last names say the most."""
    path = _one_line(path)
    return path if cell_len(path) <= width else f"…{_last_cells(path, width - 1)}"


def _one_line(text: str) -> str:
    text = " ↵ ".join(text.replace("\t", " ").split("\n"))
    return inert(text, len(text))


def _last_cells(text: str, width: int) -> str:
    return set_cell_size(text[::-1], max(width, 0))[::-1]


def stacked(lines: Iterable[Content]) -> Content:
    return Content("\n").join(lines)
