"""Previews an undo, asks, and does it."""

import asyncio
from collections.abc import Sequence

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_engine.operator.turn_files import checkpoint_of, undos_of
from defenseclaw_engine.operator.undo import FileChange, SavedTurn, UndoPlan, apply_undo, plan_undo
from defenseclaw_tui.screens.dialogs import Review
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.tones import Tone, marked, path_end, plain

_MAX_LISTED = 200
_EFFECTS: dict[str, tuple[str, Tone]] = {
    "added": ("bring back", "good"),
    "modified": ("revert", "warn"),
    "deleted": ("remove", "bad"),
}


def _facts_of(plan: UndoPlan) -> list[Fact]:
    when, where = describe.moment(plan.turn.started_ns // 1000), abbreviate_home(", ".join(plan.turn.folders))
    facts: list[Fact] = [plain(f"From {when}, in {where}", "quiet"), plain("")]
    if plan.turn.state == "running":
        return [*facts, marked(plan.refusal, "bad")]
    facts += [marked(plan.refusal, "bad"), plain("")] * bool(plan.refusal)
    for conflict in plan.conflicts[:_MAX_LISTED]:
        facts.append(plain(f"  {'leave':<11}", "info") + plain(conflict.name) + plain(f"  {conflict.why}", "quiet"))
    for file in plan.files[:_MAX_LISTED]:
        effect, tone = _EFFECTS[file.status]
        counts = file.note or f"+{file.added:,} −{file.removed:,}"
        facts.append(plain(f"  {effect:<11}", tone) + plain(file.name) + plain(f"  {counts}", "quiet"))
    if (more := max(len(plan.files) - _MAX_LISTED, 0) + max(len(plan.conflicts) - _MAX_LISTED, 0)) > 0:
        facts.append(plain(f"  … and {more:,} more", "quiet"))
    if plan.repositories_kept:
        facts += [plain(""), plain("Commits and branches that the turn made stay as they are.", "quiet")]
    return facts if plan.files or plan.conflicts or plan.refusal else [plain("These files are already as they were.")]


async def undo_turn(page: Page, session: Session, turn: Turn, file: FileChange | None) -> None:
    saved = await asyncio.to_thread(checkpoint_of, page.state.data_dir, session, turn)
    title = f"Undo turn {turn.number} of {session.agent}" + (f" in {path_end(file.name, 40)}?" if file else "?")
    await _undo(page, title, saved, [file.path] if file else [])


async def redo_turn(page: Page, session: Session, turn: Turn) -> None:
    data_dir = page.state.data_dir
    if undos := await asyncio.to_thread(lambda: undos_of(data_dir, checkpoint_of(data_dir, session, turn))):
        await _undo(page, f"Take back the last undo of turn {turn.number}?", undos[-1])


async def _undo(page: Page, title: str, turn: SavedTurn, paths: Sequence[str] = (), *, force: bool = False) -> None:
    data_dir = page.state.data_dir
    plan = await page.in_thread("Working out the undo", lambda: plan_undo(data_dir, turn, paths, force=force))
    can_force = not force and turn.state != "running" and bool(plan.refusal or any(c.can_force for c in plan.conflicts))
    can_apply, facts = bool(plan.files and not plan.refusal), _facts_of(plan)
    if not (can_apply or can_force):
        await page.inform("Nothing can be undone", facts)
        return
    if force:
        facts.insert(0, marked("This also takes back what changed in these files since, or meanwhile.", "warn"))
    verb = f"Change {counted(len(plan.files), 'file')}" if can_apply else ""
    other = "Take back what both did" if plan.refusal else "Overwrite later changes"
    answer = await page.app.push_screen_wait(Review(title, facts, verb, danger=force, other=other * can_force))
    if answer == "other":
        await _undo(page, title, turn, paths, force=True)
    elif answer:
        await page.in_thread("Undoing", lambda: apply_undo(data_dir, plan))
        page.say(f"Changed {counted(len(plan.files), 'file')}." + " R takes that back." * (not turn.undoes))
