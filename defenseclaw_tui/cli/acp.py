"""`defenseclaw acp`: bindings."""

import sys
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.data_dir import DataDir
from defenseclaw_gateway.click_kit import json_option, print_json, say

if TYPE_CHECKING:
    from defenseclaw_engine.bindings.status import Status


@click.group()
def acp() -> None:
    """Put agents behind the guard, and keep them there."""


@acp.command()
@click.option("--client", required=True, help="The editor.")
@click.option("--agent", required=True, help="The agent's id in the catalog.")
@click.option("--profile", help="The policy profile. A new name creates it.")
@click.option("--activate", is_flag=True, help="Block, ask and redact.")
@click.option("--observe", is_flag=True, help="Only record what action mode would do.")
@click.option("--agent-binary", metavar="FILE", help="The agent's executable, if it is not on PATH.")
@click.option("--guard-binary", metavar="FILE", help="The defenseclaw-acp to launch.")
def setup(
    client: str,
    agent: str,
    profile: str | None,
    activate: bool,
    observe: bool,
    agent_binary: str | None,
    guard_binary: str | None,
) -> None:
    """Add a guarded agent to an editor, or repair it."""
    from defenseclaw_engine.bindings.apply import apply
    from defenseclaw_engine.bindings.setup import SetupRequest, plan_setup

    if activate and observe:
        raise click.UsageError("choose --activate or --observe, not both")
    request = SetupRequest(
        client, agent, profile, "action" if activate else "observe" if observe else None, agent_binary, guard_binary
    )
    for bound in apply(DataDir.default(), lambda draft: [plan_setup(draft, request)]):
        say(bound.summary)


@acp.command()
@json_option
def status(as_json: bool) -> None:
    """Show the gateway and every binding. Prints JSON when piped."""
    from defenseclaw_engine.bindings.status import read_status

    found = read_status(DataDir.default())
    if as_json or not sys.stdout.isatty():
        print_json(found.to_json())
    else:
        _print_status(found)


def _print_status(found: "Status") -> None:
    for binding in found.bindings:
        say(f"{binding.pair} {binding.mode} {'; '.join(binding.problems) or 'healthy'}")
