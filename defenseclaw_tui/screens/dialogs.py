"""Dialogs that tell and dialogs that ask. Esc always leaves without doing anything."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual import on
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button

from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.tones import Tone, homely, marked, plain, stacked

if TYPE_CHECKING:
    from defenseclaw_engine.operator.apply import Outcome

Answer = TypeVar("Answer")
_MAX_DIFF_LINES = 400


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title

    def compose(self) -> Iterable[Widget]:
        frame = Vertical(*self.content(), Horizontal(*self.buttons(), classes="buttons"), classes="frame")
        frame.border_title = plain(self._title, "strong", limit=70)
        yield frame

    def content(self) -> Iterable[Widget]:
        raise NotImplementedError

    def buttons(self) -> Iterable[Button]:
        yield Button("Close (esc)", action="screen.dismiss", compact=True)


class Notice(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q", "dismiss"), Binding("c", "copy")]

    def __init__(self, title: str, facts: Sequence[Fact], copy: str = "") -> None:
        super().__init__(title)
        self._facts, self._copy = facts, copy

    def content(self) -> Iterable[Widget]:
        yield Facts(self._facts)

    def buttons(self) -> Iterable[Button]:
        if self._copy:
            yield Button("Copy (c)", "primary", action="screen.copy", compact=True)
        yield from super().buttons()

    def action_copy(self) -> None:
        if self._copy:
            self.app.copy_to_clipboard(self._copy)
            self.notify("Copied.")


class Review(Dialog[bool]):
    """Only `y` or the button goes ahead, so that a second Enter cannot."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, title: str, facts: Sequence[Fact], verb: str, *, danger: bool = False) -> None:
        super().__init__(title)
        self._facts, self._verb, self._danger = facts, verb, danger

    def content(self) -> Iterable[Widget]:
        yield Facts(self._facts)

    def buttons(self) -> Iterable[Button]:
        yield Button(f"{self._verb} (y)", "error" if self._danger else "primary", id="yes", compact=True)
        yield Button("Cancel (esc)", action="screen.dismiss", compact=True)

    @on(Button.Pressed, "#yes")
    def _go_ahead(self) -> None:
        self.dismiss(True)


def describe_change(outcomes: "Sequence[Outcome]", diff: str) -> list[Fact]:
    facts: list[Fact] = [plain("If you go ahead, the result will be:", "quiet")] if diff else []
    for outcome in outcomes:
        facts.append(marked(outcome.summary, "warn" if outcome.action == "skipped" else "good"))
        for label, _, text in (detail.partition(": ") for detail in outcome.details):
            facts.append(
                (label, text)
                if text and len(label) < 14 and label[0].isupper()
                else plain(homely(f"  {label}{_}{text}"))
            )
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    lines = [line for line in homely(diff).splitlines() if not line.startswith(("--- ", "@@"))]
    shown = [
        plain(line[4:], "strong")
        if line.startswith("+++ ")
        else plain(line.expandtabs(2), tones.get(line[:1], "quiet"), limit=300)
        for line in lines[:_MAX_DIFF_LINES]
    ]
    more = [plain(f"… and {len(lines) - len(shown)} more lines", "quiet")] if len(lines) > len(shown) else []
    return [*facts, stacked([plain(""), *shown, *more])] if diff else facts
