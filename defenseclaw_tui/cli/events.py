"""`defenseclaw events`: the audit trail."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.inert import inert
from defenseclaw_gateway.click_kit import json_option

if TYPE_CHECKING:
    from defenseclaw_engine.events.schema import Stored

_SHOWN_BY_DEFAULT = 50


@click.group(invoke_without_command=True)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new events.")
@click.option("--since", metavar="TIME", help="Only events since 2h, 7d, 2027-01-31 and the like.")
@click.option(
    "--limit", type=click.IntRange(0, 1 << 62), help=f"Only the newest N. The plain list shows {_SHOWN_BY_DEFAULT}."
)
@json_option
@click.pass_context
def events(context: click.Context, follow: bool, since: str | None, limit: int | None, as_json: bool) -> None:
    """List events, oldest first. --json prints every matching v8 record, one a line."""
    if context.invoked_subcommand:
        return
    from defenseclaw_engine.events import follow as tail
    from defenseclaw_engine.events.durations import moment_us
    from defenseclaw_engine.events.reader import EVERYTHING, EventReader, Selection

    reader = EventReader(DataDir.default().events)
    selection = Selection("time_us >= ?", (moment_us(since),)) if since else EVERYTHING
    if limit is None and not (as_json or since):
        limit = _SHOWN_BY_DEFAULT
    last = reader.id_range().stop - 1
    _print(tail.history(reader, selection, limit, last), as_json)
    if follow:
        _print(tail.follow(reader, selection, last), as_json, flush=True)


def _print(found: "Iterable[Stored]", as_json: bool, *, flush: bool = False) -> None:
    import msgspec

    from defenseclaw_engine.events.record import to_record

    for stored in found:
        sys.stdout.buffer.write(
            (msgspec.json.encode(to_record(stored)) if as_json else line_of(stored).encode()) + b"\n"
        )
        if flush:
            sys.stdout.buffer.flush()
    sys.stdout.buffer.flush()


def line_of(stored: "Stored") -> str:
    from defenseclaw_engine.events import describe

    event = stored.event
    columns = (
        f"{describe.local_time(event):%Y-%m-%d %H:%M:%S}  {describe.outcome(event):<12}  {describe.binding(event):<14}  "
        f"{event.method:<26}  {' '.join([*event.rule_ids[:1], describe.summary(event)])}"
    )
    return inert(columns.rstrip())
