"""The `defenseclaw-gateway` command."""

import sys

import click

from defenseclaw_engine import __version__, daemon
from defenseclaw_engine.data_dir import DataDir
from defenseclaw_gateway.click_kit import HELP_OPTIONS, Commands, data_dir_option, json_option, print_json, say


@click.group(cls=Commands, context_settings=HELP_OPTIONS)
@click.version_option(__version__)
def main() -> None:
    """The local service that judges ACP traffic and keeps the record."""


def _show(state: daemon.GatewayState | None, as_json: bool) -> None:
    if as_json:
        print_json(daemon.report(state))
        return
    click.echo(daemon.describe(state))
    for problem in state.problems if state else []:
        say(problem, err=True)


@main.command()
@data_dir_option
@json_option
def start(data_dir: DataDir, as_json: bool) -> None:
    """Start the gateway in the background, and return when it is ready."""
    _show(daemon.start(data_dir), as_json)


@main.command()
@data_dir_option
@json_option
def stop(data_dir: DataDir, as_json: bool) -> None:
    """Stop the gateway."""
    daemon.stop(data_dir)
    _show(None, as_json)


@main.command()
@data_dir_option
@json_option
def restart(data_dir: DataDir, as_json: bool) -> None:
    """Stop and start the gateway. Open sessions wait, and go on."""
    _show(daemon.restart(data_dir), as_json)


@main.command()
@data_dir_option
@json_option
def status(data_dir: DataDir, as_json: bool) -> None:
    """Show whether the gateway is running. Exits 1 if it is not."""
    _show(state := daemon.state(data_dir), as_json)
    sys.exit(0 if state else 1)


@main.command()
@data_dir_option
def run(data_dir: DataDir) -> None:
    """Run the gateway in the foreground."""
    from defenseclaw_gateway import service

    service.run(data_dir, lambda state: click.echo(daemon.describe(state), err=True))
