"""A file's diff, with line numbers and syntax colours. Only the rows in view are drawn."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from defenseclaw_tui.widgets.tones import plain

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_LOOKS = {"+": ("$text-success", "on $success 14%"), "-": ("$text-error", "on $error 14%")}
_MAX_LINE = 1000


class _Line(NamedTuple):
    # Zero for a line that is not the file's.
    number: int
    sign: str
    text: str


def _numbered(diff: Sequence[str]) -> Iterable[_Line]:
    old = new = 0
    # A carriage return is worth showing only where lines differ in it.
    ending = "\r" * all(line.endswith("\r") for line in diff[2:] if line[:1] in ("+", "-", " "))
    # The first two lines name the file, as the panel's title does.
    for at, line in enumerate(diff[2:]):
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield from [_Line(0, " ", "⋯")] * bool(at)
        elif line[:1] in ("+", "-", " "):
            yield _Line(old if line[0] == "-" else new, line[0], line[1:].removesuffix(ending).expandtabs(4))
            old, new = old + (line[0] != "+"), new + (line[0] != "-")
        else:
            yield _Line(0, " ", line)


def language_of(name: str) -> str:
    """Slow at first, so call it in a worker."""
    from textual.highlight import guess_language, highlight

    highlight("", language=(language := guess_language("", name)))
    return language


@functools.lru_cache(512)
def _coloured(text: str, language: str) -> Content:
    from textual.highlight import highlight

    return highlight(plain(text, limit=_MAX_LINE).plain, language=language)


class DiffView(ScrollView, can_focus=True):
    BINDINGS = [
        Binding("j", "scroll_down", "Down", show=False),
        Binding("k", "scroll_up", "Up", show=False),
        Binding("g", "scroll_home", "Top", show=False),
        Binding("G", "scroll_end", "Bottom", show=False),
    ]
    _lines: Sequence[_Line] = ()
    _file, _language, _digits = "", "text", 4

    def show(self, diff: Sequence[str], file: str = "", language: str = "text") -> None:
        """A file that changes while it is shown keeps its place."""
        self.border_title, lines = plain(file or "Diff"), list(_numbered(diff))
        if (lines, file) == (self._lines, self._file):
            return
        if file != self._file:
            self.scroll_to(0, 0, animate=False, immediate=True)
        self._lines, self._file, self._language = lines, file, language
        self._digits = max(len(str(max((line.number for line in lines), default=0))), 4)
        widest = max((cell_len(line.text[:_MAX_LINE]) for line in lines), default=0)
        self.virtual_size = Size(widest + self._digits + len(" + …"), len(lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        (left, top), width = self.scroll_offset, self.scrollable_content_region.width
        if top + y >= len(self._lines):
            return Strip.blank(width, self.rich_style)
        number, sign, text = self._lines[top + y]
        colour, background = _LOOKS.get(sign, ("$foreground 45%", ""))
        code = _coloured(text, self._language) if number else plain(text, "quiet")
        line = Content.styled(f"{number or '':>{self._digits}} {sign} ", colour) + code
        padded = line.extend_right(max(left + width - line.cell_length, 0)).stylize_before(background)
        segments = [
            Segment(part, style.rich_style) for part, style in padded.render(self.visual_style, "", self._get_style)
        ]
        return Strip(segments).crop_extend(left, left + width, self.rich_style)
