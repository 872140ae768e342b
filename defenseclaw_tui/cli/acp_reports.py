"""`defenseclaw acp`: the commands that only report."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.editors import CLIENTS, EDITORS
from defenseclaw_gateway.click_kit import json_option, print_json, print_table, say

if TYPE_CHECKING:
    from defenseclaw_engine.operator.found import ClientReport, FoundAgent
    from defenseclaw_engine.operator.status import Status


def _complete_agent(_context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    from defenseclaw_engine.agents.catalog import load_catalog

    return [name for name in load_catalog().agents if name.startswith(typed)]


client_option = partial(click.option, "--client", type=click.Choice(CLIENTS), help="The editor.")
agent_option = partial(click.option, "--agent", shell_complete=_complete_agent, help="An id from `acp catalog`.")


@click.command()
@click.option("--check", is_flag=True, help="Exit 1 if an agent is unguarded and not under acp.acknowledged.")
@json_option
def detect(check: bool, as_json: bool) -> None:
    """Classify every agent entry in every editor."""
    from defenseclaw_engine.config.load import load_config
    from defenseclaw_engine.operator import discover

    reports = discover.detect()
    acknowledged = load_config(DataDir.default()).acp.acknowledged if check or not as_json else ()
    exposed = [found for report in reports for found in report.found if found.is_exposed(acknowledged)]
    if as_json:
        print_json({"clients": [report.to_json() for report in reports]})
    else:
        present = [report for report in reports if report.is_present]
        for report in present:
            _print_client(report, acknowledged)
        if not present:
            say(f"No settings were found for {', '.join(editor.name for editor in EDITORS.values())}.")
        if exposed:
            _say_how_to_guard(exposed)
    # A file that cannot be read may hold anything.
    sys.exit(1 if check and (exposed or any(report.error for report in reports)) else 0)


def _say_how_to_guard(exposed: "list[FoundAgent]") -> None:
    flag = " --allow-bridge" * any(found.kind == "bridge" for found in exposed)
    say(f"To guard them, run `defenseclaw acp adopt{flag}`.", err=True)
    if any(found.can_be_custom for found in exposed):
        say("For one that is not in the catalog, add `--custom-agent ENTRY`.", err=True)
    if clients := sorted({f"{found.client}/defaults" for found in exposed if found.is_default}):
        say(
            f"To accept the default agents that you never use, list {', '.join(clients)} in acp.acknowledged.", err=True
        )


def _print_client(report: "ClientReport", acknowledged: tuple[str, ...]) -> None:
    click.secho(inert(f"  {report.editor.id} — {report.path}"), bold=True)
    if report.error:
        say(f"  unreadable {report.error}")
    for found in report.found:
        if found.is_exposed(acknowledged):
            state = "UNBOUND  " if found.kind == "unbound" else "UNGUARDED"
            click.secho(inert(f"  ⚠  {state}  {found.label} → {found.advice}"), fg="yellow")
        elif found.advice:
            click.echo(inert(f"  unguarded  {found.label} (acknowledged)"))
        elif found.kind != "installable":
            click.echo(
                inert(f"  {found.kind:<10} {found.label}{' (left untouched)' if found.kind == 'foreign' else ''}")
            )
    if installable := sorted(found.key for found in report.found if found.kind == "installable"):
        say(f"  installed but not configured here: {', '.join(installable)}")
    if report.remote_note:
        say(f"  {report.remote_note}")
    click.echo()


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the gateway and every binding. Prints JSON when piped."""
    from defenseclaw_engine.operator.status import read_status

    found = read_status(DataDir.default())
    if as_json or not sys.stdout.isatty():
        print_json(found.to_json())
    else:
        _print_status(found)


def _print_status(found: "Status") -> None:
    say("\n".join(found.headlines) + "\n")
    if not found.bindings:
        say("No agent is guarded yet. `defenseclaw acp detect` shows what there is to guard.")
    for binding in found.bindings:
        health = click.style(
            f"{'✓' if binding.healthy else '✗'} {binding.state}", fg="green" if binding.healthy else "red"
        )
        policy = inert(f"{binding.mode} mode, profile '{binding.profile}' ({binding.profile_source or 'pinned'})")
        click.echo(f"{click.style(inert(str(binding.id)), bold=True)}  {health}  {policy if binding.lock else ''}")
        for line in [*binding.problems, *(f"{name}: {text}" for name, text in binding.coverage.rows), *binding.notes]:
            say(f"  {line}")


@click.command()
@client_option()
@agent_option()
@json_option
def verify(client: str | None, agent: str | None, as_json: bool) -> None:
    """Check bindings against their locks and the config. Exits 1 on a problem."""
    from defenseclaw_engine.operator.status import read_status

    found = read_status(DataDir.default())
    found.bindings = found.select(client, agent)
    ok = all(binding.healthy for binding in found.bindings) and not found.config_error
    if as_json:
        print_json({"ok": ok, **found.to_json()})
    else:
        for binding in found.bindings:
            if binding.healthy:
                say(f"{binding.id} is healthy.")
            for problem in binding.problems:
                where = "" if str(binding.id) in problem else f"{binding.id}: "
                say(f"ACP binding verification failed: {where}{problem}", err=True)
        for mistake in found.policy_mistakes:
            say(f"Policy: {mistake}", err=True)
        if not found.bindings:
            say(found.config_error or "There are no bindings to verify.", err=True)
    sys.exit(0 if ok else 1)


@click.command()
@json_option
def catalog(as_json: bool) -> None:
    """List the agents that are known, and how far each has been tested."""
    from defenseclaw_engine.agents.catalog import report

    found = report()
    if as_json:
        print_json(found)
        return
    rows = [
        (a["id"], a["kind"], a["evidence"], a["registry_id"] or "-", " ".join(a["launches"][0]))
        for a in found["agents"]
    ]
    print_table(["AGENT", "KIND", "EVIDENCE", "REGISTRY ID", "LAUNCH"], rows)
    say("".join(f"\n{level}: {meaning}" for level, meaning in found["evidence_levels"].items()), err=True)
