"""What every page has around its body."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, Static

if TYPE_CHECKING:
    from defenseclaw_tui.app import Console


class Page(Screen[None]):
    @property
    def console(self) -> "Console":
        return cast("Console", self.app)

    def compose(self) -> ComposeResult:
        yield Static(" ACP Guard", id="top-bar")
        yield from self.body()
        yield Footer(compact=True)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def events_changed(self) -> None:
        """Called while the page is in view, when the store may have new events."""
