"""The menu, the page tabs and the overall state."""

from textual.content import Content
from textual.widget import Widget

from defenseclaw_tui.commands import PAGES
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.widgets.tones import STYLES, link, marked, plain

_ROOMY = 112
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


class TopBar(Widget):
    def __init__(self, page: str, state: ConsoleState) -> None:
        super().__init__()
        self._page, self._state, self.auto_links = page, state, False

    def render(self) -> Content:
        width = self.size.width
        pad = " " * (width >= _ROOMY)
        parts = [link(" ACP Guard ▾ " if pad else " ▾ ", "bold $background on $primary", "app.menu")]
        for number, (name, title) in enumerate(PAGES.items(), 1):
            style = "bold underline $text" if name == self._page else STYLES["quiet"]
            parts.append(
                Content(" " + pad)
                + link(f"{number} {title}" if pad else f"{_SUPERSCRIPTS[number]}{title}", style, f"app.page('{name}')")
                + pad
            )
        tabs = Content().join(parts)
        status = plain("read-only  " * self._state.read_only, "quiet")
        if self._state.snapshot:
            tone, protection = self._state.snapshot.protection
            status += marked(f"{protection} ", tone)
        room = width - tabs.cell_length - status.cell_length
        return tabs + " " * room + status if room > 0 else tabs
