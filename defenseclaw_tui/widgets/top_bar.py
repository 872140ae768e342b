"""The menu, the page tabs and the overall state."""

from typing import TYPE_CHECKING, cast

from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from defenseclaw_tui.commands import PAGES
from defenseclaw_tui.widgets.tones import STYLES, marked, plain

if TYPE_CHECKING:
    from defenseclaw_tui.app import Console

_ROOMY = 110


class TopBar(Widget):
    def __init__(self, page: str) -> None:
        super().__init__()
        self._page, self.auto_links = page, False

    def render(self) -> Content:
        console, width = cast("Console", self.app), self.size.width
        pad = " " * (width >= _ROOMY)
        parts = [_link(f" ACP Guard{' ▾' * bool(pad)} ", "bold $background on $primary", "app.menu")]
        for number, (name, title) in enumerate(PAGES.items(), 1):
            style = "bold underline $text" if name == self._page else STYLES["quiet"]
            parts.append(Content(" " + pad) + _link(f"{number} {title}", style, f"app.page('{name}')") + pad)
        tabs = Content().join(parts)
        state = plain("read-only  " * console.read_only, "quiet")
        if console.snapshot:
            tone, verdict = console.snapshot.verdict
            state += marked(f"{verdict} ", tone)
        room = width - tabs.cell_length - state.cell_length
        return tabs + " " * room + state if room > 0 else tabs


def _link(text: str, style: str, action: str) -> Content:
    return Content.styled(text, style).stylize(Style.from_meta({"@click": action}))
