"""The `defenseclaw` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import gc
import sys

import click

from defenseclaw_engine import __version__
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_gateway.click_kit import HELP_OPTIONS, Commands
from defenseclaw_tui.cli.acp import acp, setup_alias
from defenseclaw_tui.cli.budget import budget
from defenseclaw_tui.cli.checkpoints import diff, undo
from defenseclaw_tui.cli.demo import demo
from defenseclaw_tui.cli.doctor import doctor
from defenseclaw_tui.cli.events import events
from defenseclaw_tui.cli.policy import policy
from defenseclaw_tui.cli.scan import scan
from defenseclaw_tui.cli.sessions import sessions

read_only_option = click.option(
    "--read-only", is_flag=True, help="Open the console without the actions that change anything."
)


@click.group(cls=Commands, invoke_without_command=True, context_settings=HELP_OPTIONS)
@click.version_option(__version__)
@read_only_option
@click.pass_context
def main(context: click.Context, read_only: bool) -> None:
    """Guards the traffic between editors and coding agents. With no command, opens the console."""
    # Loading and drawing make many objects, and the default collects after every 700.
    gc.set_threshold(20_000)
    if context.invoked_subcommand is None:
        context.invoke(tui, read_only=read_only)


@main.command()
@read_only_option
def tui(read_only: bool) -> None:
    """Open the console."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("the console needs a terminal; for scripts there are `acp status` and `events`")
    from defenseclaw_tui.app import Console

    Console(DataDir.default(), read_only=read_only).run()


for command in acp, budget, demo, diff, doctor, events, policy, scan, sessions, setup_alias, undo:
    main.add_command(command)
