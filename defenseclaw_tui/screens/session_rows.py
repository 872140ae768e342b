"""How a session, a turn and a changed file look in a list."""

from typing import TYPE_CHECKING

from textual.content import Content

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.sessions import Session, Totals, Turn
from defenseclaw_tui.widgets.rows import Cells
from defenseclaw_tui.widgets.tones import Tone, path_end, plain

if TYPE_CHECKING:
    from defenseclaw_engine.checkpoints.changes import FileChange

# The width at which the stylesheet puts panels side by side.
WIDE = 110
SESSION_HEADER = "LAST ACTIVE", "PROJECT", "AGENT", "TURNS", "ACTIONS", "COST", "FINDINGS"
BRIEF_SESSION_HEADER = "LAST ACTIVE", "PROJECT", "AGENT", "TURNS", "COST", "FINDINGS"
_STATUSES: dict[str, tuple[str, Tone]] = {"added": ("A", "good"), "modified": ("M", "warn"), "deleted": ("D", "bad")}


def _findings(totals: Totals) -> Content:
    mark = "‼" if totals.exposed else "✗" if totals.blocked else "!"
    text = describe.findings(totals.findings, totals.blocked, totals.exposed)
    return plain(text and f"{mark} {text}", "warn" if mark == "!" else "bad")


def session_cells(session: Session, *, is_brief: bool, has_units: bool = False) -> Cells:
    totals = session.totals
    when = plain("● running", "good") if session.is_running else plain(describe.moment(totals.last_us), "quiet")
    project = plain(path_end(abbreviate_home(session.project), 16 if is_brief else 34) or "?", "strong")
    cost = describe.cost(totals.cost)
    if is_brief:
        return [when, project, session.agent, f"{session.turns:>5,}", cost, _findings(totals)]
    agent = plain(f"{session.client}/{session.agent}") + plain(" observed" * (session.mode == "observe"), "quiet")
    counts = f"{session.turns:>5,}", f"{totals.actions:>7,}"
    if has_units:
        counts = counted(session.turns, "turn"), counted(totals.actions, "action")
    return [when, project, agent, *counts, cost, _findings(totals)]


def turn_cells(turn: Turn) -> Cells:
    totals, ending = turn.totals, "" if turn.ending in ("done", "") else f"{turn.ending} "
    state = plain("● running ", "good") if turn.ending == "running" else plain(ending, "warn")
    when = plain(describe.moment(totals.first_us), "quiet")
    return [
        plain(f"{turn.number or '–':>2}", "strong"),
        when,
        counted(totals.actions, "action"),
        state + _findings(totals),
    ]


def file_cells(file: "FileChange", width: int, *, is_undone: bool = False) -> Cells:
    (letter, tone), name = _STATUSES[file.status], path_end(abbreviate_home(file.name), width - 2)
    if is_undone:
        return [plain(f"↶ {name}", "quiet"), plain("undone", "info")]
    counts = [plain(f"{sign}{n:,}", t) for sign, n, t in _counts(file) if n]
    return [plain(f"{letter} ", tone) + plain(name), Content(" ").join([*counts, plain(file.note, "quiet")])]


def _counts(file: "FileChange") -> list[tuple[str, int | None, Tone]]:
    return [("+", file.added, "good"), ("−", file.removed, "bad")]
