"""The options and error handling that both command lines share."""

import atexit
import gc
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import not_utf8
from defenseclaw_engine.base.text import inert

HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}


def _folder_option(default: Callable[[], DataDir], usual: str) -> Callable[[Any], Any]:
    return click.option(
        "--data-dir",
        type=click.Path(file_okay=False, readable=False, path_type=Path),
        callback=lambda _context, _option, path: DataDir(path) if path else default(),
        help=f"The data folder. Default: $DEFENSECLAW_HOME, or {usual}.",
    )


data_dir_option = _folder_option(DataDir.default, "~/.defenseclaw")
machine_dir_option = _folder_option(DataDir.machine, "the machine's, such as /var/lib/defenseclaw")
json_option = click.option("--json", "--json-output", "as_json", is_flag=True, help="Print JSON.")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # The last collection would go through every loaded module, which takes a tenth of a short command's time.
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except DefenseClawError as error:
            raise click.ClickException(inert(str(error), keep_lines=True)) from None
        except UnicodeEncodeError as error:
            raise click.ClickException(inert(str(not_utf8(error)))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(inert(str(error))) from None


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str, *, err: bool = False) -> None:
    click.echo(inert(text, 1 << 20, keep_lines=True), err=err)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is cut or wrapped, so that a piped table stays one row a line."""
    cells = [list(header), *([inert(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)
