"""`defenseclaw diff` and `defenseclaw undo`."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_gateway.click_kit import json_option, print_json, say
from defenseclaw_tui.cli.changes import DIFF_COLOURS, require_yes, yes_option

if TYPE_CHECKING:
    from defenseclaw_engine.checkpoints.changes import FileChange
    from defenseclaw_engine.checkpoints.turns import SavedTurn
    from defenseclaw_engine.checkpoints.undo import UndoPlan

_UNDO_VERBS = {"added": "restore", "modified": "revert", "deleted": "remove"}
_LEFT_OUT_SHOWN = 8


def _turn_options(command: Callable[..., Any]) -> Callable[..., Any]:
    session = click.option(
        "--session", metavar="ID", help="A session's id, or its start. Default: this project's last."
    )
    turn = click.option(
        "--turn", "number", type=click.IntRange(1), metavar="N", help="Its Nth turn. Default: the last."
    )
    return session(turn(click.argument("names", metavar="[PATH]...", nargs=-1)(json_option(command))))


@click.command()
@_turn_options
@click.option("--stat", is_flag=True, help="List the files and all that was left out, without the lines.")
def diff(session: str | None, number: int | None, names: tuple[str, ...], as_json: bool, stat: bool) -> None:
    """Show what a turn changed. By default, the last turn in the current project."""
    from defenseclaw_engine.checkpoints.changes import read_changes

    turn, paths = _chosen(session, number, names)
    with read_changes(DataDir.default(), turn) as changes:
        turn, files, left_out = changes.turn, changes.files(paths), [] if paths else changes.left_out()
        diffs = ([] if stat else changes.diff(file.path) for file in files)
        if as_json:
            listed = [file._asdict() | {"diff": lines} for file, lines in zip(files, diffs, strict=True)]
            print_json(_about(turn) | {"files": listed, "left_out": [each._asdict() for each in left_out]})
            return
        _print_heading(turn)
        _print_files(files, {}, nothing="It changed nothing there." if paths else "It changed no files.")
        for lines in filter(None, diffs):
            click.echo()
            for at, line in enumerate(lines):
                shown = "\t".join(inert(part, len(part)) for part in line.split("\t"))
                click.secho(shown, fg=None if at < 2 else DIFF_COLOURS.get(line[:1]), bold=at < 2)
    if left_out:
        some = left_out if stat else left_out[:_LEFT_OUT_SHOWN]
        say("\nLeft out of the checkpoint:", err=True)
        _print_lines((f"  {each.name}: {each.why}" for each in some), err=True)
        _print_lines([f"  and {len(left_out) - len(some):,} more; --stat lists them"] * (some != left_out), err=True)


@click.command()
@_turn_options
@yes_option
@click.option("--dry-run", is_flag=True, help="Show what would be put back, and change nothing.")
@click.option("--force", is_flag=True, help="Also put back files that changed since, or during another turn.")
def undo(
    session: str | None,
    number: int | None,
    names: tuple[str, ...],
    as_json: bool,
    yes: bool,
    dry_run: bool,
    force: bool,
) -> None:
    """Put back what a turn changed. By default, the last turn in the current project, or the last undo."""
    from defenseclaw_engine.checkpoints.undo import plan_undo
    from defenseclaw_engine.operator.undo import apply_undo

    turn, paths = _chosen(session, number, names, counts_undo=not force)
    plan, done = plan_undo(DataDir.default(), turn, paths, force=force), None
    if not as_json or not (yes or dry_run):
        _print_plan(plan, err=as_json)
    if plan.refusal:
        advice = ". Name other files, or pass --force to take back what both did there"
        raise DefenseClawError(plan.refusal + advice * (plan.turn.state != "running"))
    if plan.files and not dry_run:
        if not yes:
            require_yes("Put these back?")
        done = apply_undo(DataDir.default(), plan)
    if as_json:
        lists = {
            "files": [file._asdict() for file in plan.files],
            "conflicts": [each._asdict() for each in plan.conflicts],
        }
        print_json(
            _about(plan.turn) | lists | {"ok": not plan.conflicts, "dry_run": dry_run, "undo": done and done.session_id}
        )
    elif done:
        say(f"Undone. To take this back: defenseclaw undo --session {done.session_id}")
    elif dry_run:
        say("Dry run: nothing was changed.", err=True)
    if plan.conflicts:
        sys.exit(1)


def _chosen(
    session: str | None, number: int | None, names: Sequence[str], *, counts_undo: bool = True
) -> tuple["SavedTurn", list[str]]:
    from defenseclaw_engine.operator.turn_lookup import choose_turn

    try:
        folder = os.getcwd()
    except FileNotFoundError:
        # The turn may have deleted the very folder that the shell is in.
        folder = os.environ.get("PWD", "/")
    return choose_turn(DataDir.default(), folder, session, number, names, counts_undo=counts_undo)


def _about(turn: "SavedTurn") -> dict[str, Any]:
    names = "session_id", "turn_id", "number", "folders", "state", "problem"
    return {name: getattr(turn, name) for name in names}


def _print_heading(turn: "SavedTurn", verb: str = "", *, err: bool = False) -> None:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(turn.started_ns / 1e9))
    name = f"{verb} {turn.name}" if verb else turn.name[0].upper() + turn.name[1:]
    click.secho(inert(f"{name}, {when}, in {', '.join(turn.folders)}"), bold=True, err=err)
    notes = {
        "running": "it is still running",
        "interrupted": "its end was not saved, so later changes may show here too",
    }
    _print_lines((f"Note: {note}." for note in (turn.problem, notes.get(turn.state)) if note), err=err)


def _print_files(files: "list[FileChange]", verbs: dict[str, str], *, nothing: str, err: bool = False) -> None:
    width = min(max((len(inert(file.name)) for file in files), default=0), 60)
    lines = []
    for file in files:
        counts = f"+{file.added} -{file.removed}" if file.added or file.removed else ""
        about = "  ".join(filter(None, [counts, file.note]))
        lines.append(f"  {verbs.get(file.status, file.status):<9}{inert(file.name, 4096):<{width}}  {about}".rstrip())
    _print_lines(lines or [nothing], err=err)


def _print_plan(plan: "UndoPlan", *, err: bool) -> None:
    turn = plan.turn
    _print_heading(turn, "Undo of", err=err)
    _print_files(plan.files, _UNDO_VERBS, nothing="There is nothing to put back.", err=err)
    _print_lines((f"  {'leave':<9}{each.name}: {each.why}" for each in plan.conflicts), err=err)
    again = f"defenseclaw undo --session {shlex.quote(turn.session_id)} --turn {turn.number}"
    if any(each.can_force for each in plan.conflicts):
        _print_lines([f"To put those back too: {' '.join([again, '--force', *map(shlex.quote, plan.paths)])}"], err=err)
    kept = (
        f"Commits, branches and the index stay. To put them back too: {again} {shlex.quote(git)}"
        for git in plan.repositories_kept
    )
    _print_lines(kept, err=err)


def _print_lines(lines: Iterable[str], *, err: bool) -> None:
    for line in lines:
        click.echo(inert(line, len(line)), err=err)
