"""The options and error handling that both command lines share."""

import json
from pathlib import Path
from typing import Any

import click

from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.inert import inert

HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    callback=lambda _context, _option, path: DataDir(path) if path else DataDir.default(),
    help="The data folder. Default: $DEFENSECLAW_HOME, or ~/.defenseclaw.",
)
json_option = click.option("--json", "--json-output", "as_json", is_flag=True, help="Print JSON.")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DefenseClawError as error:
            raise click.ClickException(inert(str(error), keep_lines=True)) from None


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str, *, err: bool = False) -> None:
    click.echo(inert(text, 1 << 20, keep_lines=True), err=err)
