"""`defenseclaw sessions`: what each agent did."""

from typing import TYPE_CHECKING

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.text import inert
from defenseclaw_gateway.click_kit import json_option, print_json, print_table, say

if TYPE_CHECKING:
    from defenseclaw_engine.events.sessions import Session, Sessions

_SHOWN_BY_DEFAULT, _MAX_SHOWN = 30, 10_000


@click.command()
@click.argument("words", nargs=-1, metavar="[ID | stop ID]")
@click.option("--since", metavar="TIME", help="Only what has happened since 2h, yesterday, 10:00 and the like.")
@json_option
def sessions(words: tuple[str, ...], since: str | None, as_json: bool) -> None:
    """List sessions, or one session's turns and actions. `stop ID` cancels a running turn.

    The start of an ID will do.
    """
    from defenseclaw_engine.events.durations import moment_us
    from defenseclaw_engine.operator.sessions import sessions_in, stop_session

    is_stop = words[:1] == ("stop",)
    if len(words) > 1 + is_stop or words == ("stop",):
        raise click.UsageError("give one session's id, or `stop` and an id")
    known, since_us = sessions_in(data_dir := DataDir.default()), moment_us(since) if since else 0
    if is_stop:
        done = stop_session(data_dir, session := known.find(words[1]))
        print_json({"stopped": session.id}) if as_json else say(done)
    elif words:
        _show(known, known.find(words[0]), since_us, as_json)
    else:
        _list(known.newest(_MAX_SHOWN if since or as_json else _SHOWN_BY_DEFAULT, since_us=since_us), as_json)


def _list(found: "list[Session]", as_json: bool) -> None:
    from defenseclaw_engine.base.paths import abbreviate_home
    from defenseclaw_engine.events import describe

    if as_json:
        print_json({"sessions": [session.to_json() for session in found]})
        return
    rows = [
        (
            s.id[:40], "running" if s.is_running else describe.moment(s.totals.last_us), f"{s.client}/{s.agent}",
            abbreviate_home(s.project), str(s.turns), str(s.totals.actions), describe.cost(s.totals.cost),
            describe.findings(s.totals.findings, s.totals.blocked, s.totals.exposed),
        )
        for s in reversed(found)
    ]  # fmt: skip
    if rows:
        print_table(("ID", "LAST ACTIVE", "AGENT", "PROJECT", "TURNS", "ACTIONS", "COST", "FINDINGS"), rows)
    else:
        say("No sessions. One appears here with its first prompt to a guarded agent.", err=True)


def _show(known: "Sessions", session: "Session", since_us: int, as_json: bool) -> None:
    from defenseclaw_engine.events import describe
    from defenseclaw_engine.events.sessions import action_to_json

    turns = [
        (turn, [stored.event for stored in known.actions(session, turn)])
        for turn in known.turns(session)
        if turn.totals.last_us >= since_us
    ]
    if as_json:
        listed = [
            {"number": turn.number, "id": turn.id, "ending": turn.ending, **turn.totals.to_json()}
            | {"actions": list(map(action_to_json, actions))}
            for turn, actions in turns
        ]
        print_json(session.to_json() | {"turns": listed})
        return
    say(inert(f"{session.id}: {session.client}/{session.agent} in {session.project or 'an unknown folder'}"))
    for turn, actions in turns:
        facts = describe.moment(turn.totals.first_us), turn.ending, describe.cost(turn.totals.cost)
        say(inert(f"{f'Turn {turn.number}' if turn.number else 'Outside turns'}, {', '.join(filter(None, facts))}"))
        for event in actions:
            text = inert(describe.line(event), 1 << 15, keep_lines=True).replace("\n", "\n" + " " * 14)
            say(f"  {describe.local_time(event):%H:%M:%S}  {text}")
