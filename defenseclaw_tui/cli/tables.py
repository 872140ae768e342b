"""Columns of text for the terminal."""

from collections.abc import Iterable, Sequence

import click

from defenseclaw_engine.inert import inert


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is cut or wrapped, so that a piped table stays one row a line."""
    cells = [list(header), *([inert(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)
