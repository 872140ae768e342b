"""Bars drawn with block characters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content
from textual.widget import Widget

from defenseclaw_tui.widgets.tones import Tone, plain, stacked

_EIGHTHS = " ▁▂▃▄▅▆▇█"


class Series(NamedTuple):
    label: str
    tone: Tone
    values: Sequence[int]


def meter(width: int, limit: float, spent: float, held: float = 0, tone: Tone = "info") -> Content:
    """Held is drawn in another texture than spent."""
    full, both = (min(math.ceil(width * amount / (limit or 1)), width) for amount in (spent, spent + held))
    return plain("━" * full + "┅" * (both - full), tone) + plain("─" * (width - both), "quiet")


class Chart(Widget):
    """One strip of bars for each series, each to its own scale: a single block would vanish beside a thousand allows."""

    _series: Sequence[Series] = ()
    _axis = "", ""

    def show(self, series: Sequence[Series], first: str, last: str) -> None:
        self._series, self._axis = series, (first, last)
        self.refresh()

    def render(self) -> Content:
        if not self._series:
            return Content()
        margin = max(len(series.label) for series in self._series) + 1
        width, height = max(self.size.width - margin, 1), self.size.height
        has_axis = height > len(self._series)
        rows_each = max((height - has_axis) // len(self._series), 1)
        lines = [Content()] * (height - has_axis - rows_each * len(self._series))
        for series in self._series:
            for row, bars in enumerate(_strip(series.values, width, rows_each), 1):
                lines.append(
                    plain((series.label if row == rows_each else "").ljust(margin), series.tone)
                    + plain(bars, series.tone)
                )
        first, last = self._axis
        return stacked([*lines, plain(" " * margin + first + last.rjust(width - len(first)), "quiet")])


def _strip(values: Sequence[int], width: int, rows: int) -> list[str]:
    """Top row first. Where there are more values than columns, neighbours are added up."""
    count = min(len(values), width)
    sums = [sum(values[at * len(values) // count : (at + 1) * len(values) // count]) for at in range(count)]
    # A little headroom keeps one strip from touching the one above.
    levels = [math.ceil(value / (max(sums) or 1) * (rows * 8 - 2)) for value in sums]
    cells = [(at + 1) * width // count - at * width // count for at in range(count)]
    bar = max(min(cells) - 1, 1)
    return [
        "".join(
            (_EIGHTHS[min(max(level - 8 * row, 0), 8)] * bar if level or row else "·".ljust(bar)).ljust(room)
            for level, room in zip(levels, cells, strict=True)
        )
        for row in reversed(range(rows))
    ]
