"""How every command that changes files previews, asks and reports."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_gateway.click_kit import json_option, print_json, say

if TYPE_CHECKING:
    from defenseclaw_engine.operator.apply import Outcome, Plan

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def change_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return json_option(click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")(command))


def run_plan(
    plan: "Plan", dry_run: bool, as_json: bool, *, ask: bool = False, nothing: str = "", data_dir: DataDir | None = None
) -> "list[Outcome]":
    """Returns what was really done. Exits 1 if there was work and all of it had to be skipped."""
    from defenseclaw_engine.base import transaction
    from defenseclaw_engine.operator.apply import SKIPPED, apply

    data_dir, diff = data_dir or DataDir.default(), ""
    if dry_run or ask:
        outcomes, diff = transaction.preview(data_dir, plan)
        if ask and diff and not dry_run:
            _confirm(outcomes, diff)
    if not dry_run:
        outcomes = apply(data_dir, plan)
    done = [outcome for outcome in outcomes if outcome.action != SKIPPED]
    if as_json:
        report = {"ok": bool(done or not outcomes), "dry_run": dry_run, "results": [o.to_json() for o in outcomes]}
        print_json(report | ({"diff": diff} if dry_run else {}))
    else:
        for outcome in outcomes:
            say("\n  ".join([outcome.summary, *outcome.details]), err=outcome.action == SKIPPED)
        if not outcomes:
            say(nothing)
        if dry_run:
            _print_diff(diff, err=False)
            say("Dry run: nothing was changed.", err=True)
    if outcomes and not done:
        sys.exit(1)
    return [] if dry_run else done


def _confirm(outcomes: "list[Outcome]", diff: str) -> None:
    for outcome in outcomes:
        for detail in outcome.details:
            say(f"{outcome.binding}: {detail}", err=True)
    _print_diff(diff, err=True)
    require_yes("Make these changes?")


def require_yes(question: str) -> None:
    try:
        click.confirm(question, abort=True, err=True)
    except click.Abort:
        click.echo(err=True)
        raise DefenseClawError("nothing was changed; answer y, or pass --yes") from None


def _print_diff(diff: str, *, err: bool) -> None:
    for line in diff.splitlines():
        click.secho(inert(line.expandtabs(4)), fg=DIFF_COLOURS.get(line[:1]), err=err)
