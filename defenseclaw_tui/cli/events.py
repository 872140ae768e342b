"""`defenseclaw events`: the audit trail."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_gateway.click_kit import json_option, print_json, say

if TYPE_CHECKING:
    from defenseclaw_engine.events.schema import Stored

_SHOWN_BY_DEFAULT = 50


@click.group(invoke_without_command=True)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new events.")
@click.option(
    "--filter", "expression", default="", metavar="EXPR", help="Such as 'decision:block rule:SEC-* -surface:output'."
)
@click.option("--since", metavar="TIME", help="Only events since 2h, 7d, 2027-01-31 and the like.")
@click.option(
    "--limit", type=click.IntRange(0, 1 << 62), help=f"Only the newest N. The plain list shows {_SHOWN_BY_DEFAULT}."
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, in which no cell can become a formula.")
@json_option
@click.pass_context
def events(
    context: click.Context,
    follow: bool,
    expression: str,
    since: str | None,
    limit: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List events, oldest first. --json prints every matching v8 record, one a line."""
    if context.invoked_subcommand:
        return
    from defenseclaw_engine.events import export
    from defenseclaw_engine.events import follow as tail
    from defenseclaw_engine.events.filter import FilterError, parse_filter, quoted
    from defenseclaw_engine.events.reader import EventReader

    if as_csv and as_json:
        raise click.UsageError("choose --csv or --json, not both")
    try:
        selection = parse_filter(expression if since is None else f"since:{quoted(since)} {expression}")
    except FilterError as error:
        say(f"Error: {error}", err=True)
        sys.exit(2)
    reader = EventReader(DataDir.default().events)
    last = reader.id_range().stop - 1
    if limit is None and not (as_json or as_csv or since):
        limit = _SHOWN_BY_DEFAULT
        if reader.newest_start(selection, limit, last):
            say(f"The newest {limit}; --limit or --since shows more.", err=True)
    found = itertools.chain(
        tail.history(reader, selection, limit, last), tail.follow(reader, selection, last) if follow else ()
    )
    for line in (export.as_jsonl if as_json else export.as_csv if as_csv else _as_text)(found):
        sys.stdout.buffer.write(line)
        if follow:
            sys.stdout.buffer.flush()
    sys.stdout.buffer.flush()


def _as_text(found: "Iterable[Stored]") -> Iterator[bytes]:
    from defenseclaw_engine.events import describe

    for event in (stored.event for stored in found):
        line = (
            f"{describe.local_time(event):%Y-%m-%d %H:%M:%S}  {describe.outcome(event):<12}  {describe.binding(event):<18}  "
            f"{event.method:<26}  {' '.join([*event.rule_ids[:1], describe.summary(event)])}"
        )
        yield inert(line.rstrip()).encode() + b"\n"


@events.command()
@click.option("--head", help="A head that an earlier run printed. The chain must pass through it.")
@json_option
def verify(head: str | None, as_json: bool) -> None:
    """Check the hash chain, and print its head to keep elsewhere. Exits 1 if it is broken."""
    from defenseclaw_engine.events import chain
    from defenseclaw_engine.events.reader import EventReader

    checked = chain.verify(EventReader(DataDir.default().events), head)
    if as_json:
        print_json(
            {
                "ok": not checked.problem,
                "records": checked.records,
                "head": checked.head,
                "error": checked.problem or None,
            }
        )
        sys.exit(1 if checked.problem else 0)
    if checked.problem:
        raise DefenseClawError(f"the event chain is broken: {checked.problem}")
    say(f"{checked.records:,} records verified. Keep this head elsewhere, and check it later with --head:", err=True)
    say(checked.head)
