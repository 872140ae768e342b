"""The ACP Guard menu, and help."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual import events, on
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widget import Widget

from defenseclaw_tui.commands import PAGES, Command, key_label
from defenseclaw_tui.screens.dialogs import Notice
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import plain

_EVERYWHERE = {
    "1 to 7": "Go to a page",
    "j k g G": "Down, up, first, last; the arrows and the mouse work too",
    "tab": "Next panel",
    "esc": "Back",
    "m": "The ACP Guard menu, with every action",
    "ctrl+p": "Search every action, or change the theme",
    "q": "Quit",
}


class Menu(ModalScreen[Command | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,m,f10,q", "dismiss")]

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__()
        self._commands, self._rows = commands, Rows[Command](title="ACP Guard")

    def compose(self) -> Iterable[Widget]:
        yield self._rows

    def on_mount(self) -> None:
        where = (f"{PAGES[c.page] if c.action else '':<9}{key_label(c.key):<6}" for c in self._commands)
        self._rows.show(
            [
                (c, [plain(c.title.ljust(41)) + plain(keys, "quiet")])
                for c, keys in zip(self._commands, where, strict=True)
            ]
        )

    @on(Rows.OptionSelected)
    def _choose(self) -> None:
        self.dismiss(self._rows.current)

    def on_click(self, click: events.Click) -> None:
        if click.widget is self:
            self.dismiss()


def help_for(page: Page, commands: Sequence[Command]) -> Notice:
    own: list[Fact] = [(key_label(c.key), c.title) for c in commands if c.page == page.NAME and c.action]
    return Notice(
        f"{PAGES[page.NAME]}: help",
        [
            plain(page.ABOUT, lines=True),
            plain(""),
            *own,
            plain("\nEverywhere", "strong", lines=True),
            *_EVERYWHERE.items(),
        ],
    )
