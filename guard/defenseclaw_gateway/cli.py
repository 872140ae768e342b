"""The `defenseclaw-gateway` command."""

import os
import sys

import click

from defenseclaw_engine import __version__
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.launch import daemon
from defenseclaw_gateway.click_kit import HELP_OPTIONS, Commands, data_dir_option, json_option, print_json, say
from defenseclaw_gateway.enterprise import enterprise


@click.group(cls=Commands, commands=[enterprise], context_settings=HELP_OPTIONS)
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
    from defenseclaw_gateway.service import run as serve

    serve(data_dir, lambda state: click.echo(daemon.describe(state), err=True))


@main.command()
@data_dir_option
@click.option("--format", "style", type=click.Choice(["systemd", "launchd"]), help="Default: this system's.")
def service(data_dir: DataDir, style: str | None) -> None:
    """Print a systemd unit or a launchd plist that runs the gateway."""
    from defenseclaw_engine.config.load import load_config
    from defenseclaw_gateway import unit_files

    argv = [sys.executable, "-I", os.path.abspath(sys.argv[0]), "run", "--data-dir", str(data_dir.root)]
    if style == "launchd" or (style is None and sys.platform == "darwin"):
        click.echo(unit_files.launchd(argv, data_dir), nl=False)
    else:
        click.echo(unit_files.systemd(argv, system_wide=load_config(data_dir).is_managed), nl=False)
