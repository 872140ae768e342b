"""`defenseclaw acp`: the commands that change bindings."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.editors import CUSTOM
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_gateway.click_kit import print_json, say
from defenseclaw_tui.cli.acp_reports import agent_option, catalog, client_option, detect, status, verify
from defenseclaw_tui.cli.changes import change_options, run_plan, yes_option

if TYPE_CHECKING:
    from defenseclaw_engine.launch.lock import ContractLock

profile_option = click.option("--profile", help="The policy profile. A new name creates it.")
activate_option = click.option("--activate", is_flag=True, help="Action mode: block, ask and redact.")
bridge_option = click.option(
    "--allow-bridge", is_flag=True, help="Guard a third-party bridge, such as claude or codex."
)
guard_option = click.option("--guard-binary", metavar="FILE", help="The defenseclaw-acp for editors to launch.")


@click.group(commands=[catalog, detect, status, verify])
def acp() -> None:
    """Put agents behind the guard, and keep them there."""


@acp.command()
@client_option(required=True)
@agent_option(required=True)
@profile_option
@activate_option
@click.option("--observe", is_flag=True, help="Observe mode: only record what action mode would do.")
@click.option("--agent-binary", metavar="FILE", help="The agent's executable, if it is not on PATH.")
@bridge_option
@click.option("--custom-agent", is_flag=True, help="Guard an ACP program that is not in the catalog, as --agent NAME.")
@click.argument("agent_args", nargs=-1, metavar="[-- ARGS]")
@guard_option
@click.option("--managed", is_flag=True, help="Complete an enrollment that an administrator began.")
@click.option(
    "--runtime-data-dir", type=click.Path(path_type=Path), help="With --managed: your own folder for the lock."
)
@click.option("--token-file", type=click.Path(path_type=Path), help="With --managed: your copy of the credential.")
@click.option(
    "--print-entry", is_flag=True, help="Print the entry for device management, and leave the settings alone."
)
@change_options
def setup(
    client: str,
    agent: str,
    agent_args: tuple[str, ...],
    activate: bool,
    observe: bool,
    managed: bool,
    runtime_data_dir: Path | None,
    token_file: Path | None,
    print_entry: bool,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Add a guarded agent to an editor, change its mode, or repair it."""
    from defenseclaw_engine.operator.apply import apply
    from defenseclaw_engine.operator.entries import as_settings
    from defenseclaw_engine.operator.setup import SetupRequest, plan_setup

    if activate and observe:
        raise click.UsageError("choose --activate or --observe, not both")
    if managed != bool(token_file) or (runtime_data_dir and not managed):
        raise click.UsageError("--managed goes with --token-file and --runtime-data-dir, as enrollment printed them")
    if print_entry and (dry_run or client == CUSTOM):
        raise click.UsageError("--print-entry goes with neither --dry-run nor --client custom")
    if agent_args and not given["custom_agent"]:
        raise click.UsageError(f"unexpected argument '{agent_args[0]}'; an agent's arguments go with --custom-agent")
    if given["custom_agent"] and not given["agent_binary"]:
        raise click.UsageError("--custom-agent needs --agent-binary")
    if given["custom_agent"]:
        given["agent_args"] = agent_args
    if managed:
        from defenseclaw_engine.managed.enrollment import require_supported_system

        require_supported_system()
    mode: Mode | None = "action" if activate else "observe" if observe else None
    binding = BindingId(client, agent)
    request = SetupRequest(
        binding, mode=mode, token_file=token_file and token_file.absolute(), edits_settings=not print_entry, **given
    )
    data_dir = DataDir(runtime_data_dir) if runtime_data_dir else DataDir.default()
    plan = partial(plan_setup, requests=[request])
    done = apply(data_dir, plan) if print_entry else run_plan(plan, dry_run, as_json, data_dir=data_dir)
    for outcome in done:
        if outcome.lock and print_entry:
            print_json(as_settings(outcome.lock))
        elif outcome.lock and not as_json:
            _say_what_is_next(outcome.lock)


def _say_what_is_next(lock: "ContractLock") -> None:
    if lock.config_path:
        say(f"Choose '{lock.entries[0].pointer[-1]}' in your editor ({lock.config_path}).", err=True)
    else:
        say("Make this the agent's command in your editor:", err=True)
        say(shlex.join(lock.entries[0].argv))
    if lock.mode == "observe" and not lock.managed:
        say("It only records for now. Review `defenseclaw events`, then run this again with --activate.", err=True)


@acp.command()
@client_option()
@profile_option
@activate_option
@bridge_option
@click.option(
    "--custom-agent",
    "custom_entries",
    multiple=True,
    metavar="ENTRY",
    help="Guard this unknown entry as an ACP program.",
)
@yes_option
@change_options
def adopt(client: str | None, activate: bool, yes: bool, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Take over unguarded entries in place, keeping their names, arguments and environment. Repair synced ones."""
    from defenseclaw_engine.operator.adopt import plan_adopt

    mode: Mode | None = "action" if activate else None
    plan = partial(plan_adopt, chosen=lambda found: client in (None, found.client), mode=mode, **given)
    run_plan(plan, dry_run, as_json, ask=not yes, nothing="Nothing to adopt.")


@acp.command()
@client_option()
@agent_option()
@guard_option
@yes_option
@change_options
def refresh(yes: bool, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Show what has drifted, and pin it again. With --guard-binary, move all bindings to that guard."""
    from defenseclaw_engine.operator.refresh import plan_refresh, unbound_advice

    for advice in unbound_advice(given["client"], given["agent"]):
        say(advice, err=True)
    run_plan(partial(plan_refresh, **given), dry_run, as_json, ask=not yes, nothing="Nothing has drifted.")


@acp.command()
@client_option()
@agent_option()
@click.option("--all", "everything", is_flag=True, help="Every binding. Do this before uninstalling.")
@change_options
def remove(client: str | None, agent: str | None, everything: bool, dry_run: bool, as_json: bool) -> None:
    """Remove a binding. An adopted entry goes back to what it was."""
    from defenseclaw_engine.operator.remove import plan_remove

    if bool(client or agent) if everything else not (client and agent):
        raise click.UsageError("give --client and --agent, or --all")
    plan = partial(plan_remove, binding=BindingId(client, agent) if client and agent else None)
    run_plan(plan, dry_run, as_json, nothing="There are no bindings.")


@click.group("setup", commands={"acp": adopt})
def setup_alias() -> None:
    """`setup acp` is another name for `acp adopt`."""
