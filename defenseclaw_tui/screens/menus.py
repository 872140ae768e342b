"""The ACP Guard menu, and help."""

from collections.abc import Iterable, Sequence

from textual import events, on
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widget import Widget

from defenseclaw_tui.commands import PAGES, Command, key_label
from defenseclaw_tui.screens.dialogs import Notice
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import plain

_EVERYWHERE = {
    "1 to 8": "Go to a page",
    "j k g G": "Down, up, first, last; the arrows and the mouse work too",
    "tab": "Next panel",
    "esc": "Back",
    "m": "The ACP Guard menu, with every action",
    "ctrl+p": "Search every action, or change the theme",
    "q": "Quit",
}


def _cells(command: Command) -> Cells:
    where = f"{PAGES[command.page] if command.action else '':<9}{key_label(command.key):<6}"
    return [plain(command.title.ljust(48)) + plain(where, "quiet")]


class Menu(ModalScreen[Command | None]):
    BINDINGS = [Binding("escape,m,f10,q", "dismiss")]

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__()
        self._commands, self._rows = commands, Rows[Command](title="ACP Guard")

    def compose(self) -> Iterable[Widget]:
        yield self._rows

    def on_mount(self) -> None:
        self._rows.show(self._commands, _cells)

    @on(Rows.OptionSelected)
    def _choose(self) -> None:
        self.dismiss(self._rows.current)

    def on_click(self, click: events.Click) -> None:
        if click.widget is self:
            self.dismiss()


def help_for(page: Page, commands: Sequence[Command]) -> Notice:
    own: list[Fact] = [(key_label(c.key), c.title) for c in commands if c.page == page.NAME and c.action]
    about, heading = plain(page.ABOUT, lines=True), plain("\nEverywhere", "strong", lines=True)
    return Notice(f"{PAGES[page.NAME]}: help", [about, plain(""), *own, heading, *_EVERYWHERE.items()])
