"""`defenseclaw doctor`."""

import shutil
import sys
import textwrap
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import inert
from defenseclaw_gateway.click_kit import json_option, print_json, say

if TYPE_CHECKING:
    from defenseclaw_engine.operator.doctor.results import Result

_MARKS = {"ok": ("✓", "green"), "note": ("!", "yellow"), "problem": ("✗", "red")}
_INDENT = 17


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Try everything that a guarded launch needs, and name each fix. Exits 1 on a problem."""
    from defenseclaw_engine.operator.doctor.examine import examine

    report = examine(DataDir.default())
    if as_json:
        print_json(report.to_json())
    else:
        for name, results in report.checks.items():
            for number, result in enumerate(results):
                _show("" if number else name.capitalize(), result)
        click.secho(f"\n{report.summary}", bold=True)
    sys.exit(1 if report.problems else 0)


def _show(name: str, result: "Result") -> None:
    symbol, colour = _MARKS[result.level]
    start = click.style(name.ljust(_INDENT - 2), bold=True) + click.style(symbol, fg=colour)
    click.echo(f"{start} {_wrapped(result.text)}")
    if result.fix:
        click.echo(" " * _INDENT + _wrapped(result.fix))
    if result.commands:
        # Several lines stay at the margin: pasted with an indent, a here-document would never end.
        say(f"\n{result.commands}\n" if "\n" in result.commands else " " * (_INDENT + 2) + result.commands)


def _wrapped(text: str) -> str:
    width = max(shutil.get_terminal_size().columns - _INDENT, 30) if sys.stdout.isatty() else 1 << 20
    lines = textwrap.wrap(inert(abbreviate_home(text)), width, break_long_words=False, break_on_hyphens=False)
    return ("\n" + " " * _INDENT).join(lines)
