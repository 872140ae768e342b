"""The menu, the page tabs and the overall state."""

from textual.content import Content
from textual.widget import Widget

from defenseclaw_tui.commands import PAGES
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.widgets.tones import STYLES, SYMBOLS, link, plain

_LONGEST_STATE, _READ_ONLY = len(" ! Not protected yet "), " read-only "
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


class TopBar(Widget):
    def __init__(self, page: str, state: ConsoleState) -> None:
        super().__init__()
        self._page, self._state, self.auto_links = page, state, False

    def render(self) -> Content:
        """The roomiest form that leaves space for the state."""
        for has_room, in_words in (True, True), (False, True), (False, False):
            tabs, status = self._tabs(has_room=has_room), self._status(in_words=in_words)
            # Room for the longest state, so that the tabs do not move when it changes.
            needed = _LONGEST_STATE + len(_READ_ONLY) * self._state.read_only if has_room else status.cell_length
            if tabs.cell_length + needed <= self.size.width:
                break
        return tabs + " " * (self.size.width - tabs.cell_length - status.cell_length) + status

    def _tabs(self, *, has_room: bool) -> Content:
        pad = " " * has_room
        parts = [link(" ACP Guard ▾ " if pad else " ▾ ", "bold $background on $primary", "app.menu")]
        for number, (name, title) in enumerate(PAGES.items(), 1):
            style = "bold underline $text" if name == self._page else STYLES["quiet"]
            label = f"{number} {title}" if pad else f"{_SUPERSCRIPTS[number]}{title}"
            parts.append(Content(" " + pad) + link(label, style, f"app.page('{name}')") + pad)
        return Content().join(parts)

    def _status(self, *, in_words: bool) -> Content:
        status = plain((_READ_ONLY if in_words else " RO") * self._state.read_only, "quiet")
        if self._state.snapshot:
            tone, protection = self._state.snapshot.protection
            status += plain(f" {SYMBOLS[tone]} " + f"{protection} " * in_words, tone)
        return status
