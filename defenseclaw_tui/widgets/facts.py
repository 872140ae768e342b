"""Labelled facts, each wrapping beside its label."""

from collections.abc import Iterable, Sequence

from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_tui.widgets.tones import plain, stacked

# A label with its text, or a line that spans both columns.
Fact = tuple[str, str | Content] | Content


_LABEL_WIDTH = 15


class _Sheet(Widget):
    DEFAULT_CSS = "_Sheet { height: auto; }"
    facts: Sequence[Fact] = ()

    def _lines(self, width: int) -> Iterable[Content]:
        for fact in self.facts:
            if isinstance(fact, Content):
                yield from fact.wrap(max(width, 10)) or [fact]
            elif fact[1]:
                label, text = fact
                if len(label) >= _LABEL_WIDTH:
                    yield plain(label, "quiet", limit=width)
                    label = ""
                body = plain(abbreviate_home(text)) if isinstance(text, str) else text
                for line in body.wrap(max(width - _LABEL_WIDTH, 10)):
                    yield plain(label.ljust(_LABEL_WIDTH), "quiet") + line
                    label = ""

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(list(self._lines(width)))

    def render(self) -> Content:
        return stacked(self._lines(self.size.width))


class Facts(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down", "Down", show=False),
        Binding("k", "scroll_up", "Up", show=False),
        Binding("g", "scroll_home", "Top", show=False),
        Binding("G", "scroll_end", "Bottom", show=False),
    ]

    def __init__(self, facts: Iterable[Fact] = (), *, title: str = "", classes: str = "") -> None:
        super().__init__(classes=classes)
        self._sheet, self.border_title = _Sheet(), title or None
        self._sheet.facts = list(facts)

    def compose(self) -> Iterable[Widget]:
        yield self._sheet

    def show(self, facts: Iterable[Fact]) -> None:
        self._sheet.facts = list(facts)
        self._sheet.refresh(layout=True)
