"""Dialogs that tell and dialogs that ask. Esc always leaves without doing anything."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from textual import on
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.tones import Tone, marked, plain, stacked

if TYPE_CHECKING:
    from defenseclaw_engine.operator.apply import Outcome

Answer = TypeVar("Answer")
_MAX_DIFF_LINES = 400


class Dialog(ModalScreen[Answer | None]):
    BINDINGS = [Binding("escape", "dismiss", "Close")]
    LEAVE = "Cancel"

    def __init__(self, title: str, *content: Widget, buttons: Sequence[Button]) -> None:
        super().__init__()
        leave = Button(f"{self.LEAVE} (esc)", action="screen.dismiss", compact=True)
        self._frame = Vertical(*content, Horizontal(*buttons, leave, classes="buttons"), classes="frame")
        self._frame.border_title = plain(title, "strong", limit=70)

    def compose(self) -> Iterable[Widget]:
        yield self._frame


class Notice(Dialog[None]):
    BINDINGS = [Binding("enter,q", "dismiss"), Binding("c", "copy")]
    LEAVE = "Close"

    def __init__(self, title: str, facts: Sequence[Fact], copy: str = "") -> None:
        button = Button("Copy (c)", "primary", action="screen.copy", compact=True)
        super().__init__(title, Facts(facts), buttons=[button] * bool(copy))
        self._copy = copy

    def action_copy(self) -> None:
        if self._copy:
            self.app.copy_to_clipboard(self._copy)
            self.notify("Copied.")


class Review(Dialog[Literal["yes", "other"]]):
    """Only `y` or the button goes ahead, so that a second Enter cannot. `other` names a second way on."""

    BINDINGS = [Binding("y", "answer('yes')"), Binding("o", "answer('other')"), Binding("n", "dismiss")]

    def __init__(self, title: str, facts: Sequence[Fact], verb: str, *, danger: bool = False, other: str = "") -> None:
        self._offered = {"yes": verb, "other": other}
        buttons = [Button(f"{verb} (y)", "error" if danger else "primary", id="yes", compact=True)] * bool(verb)
        buttons += [Button(f"{other} (o)", id="other", compact=True)] * bool(other)
        super().__init__(title, Facts(facts), buttons=buttons)

    def action_answer(self, answer: Literal["yes", "other"]) -> None:
        if self._offered[answer]:
            self.dismiss(answer)

    @on(Button.Pressed, "#yes, #other")
    def _pressed(self, pressed: Button.Pressed) -> None:
        self.dismiss("yes" if pressed.button.id == "yes" else "other")


def describe_change(outcomes: "Sequence[Outcome]", diff: str) -> list[Fact]:
    from defenseclaw_engine.operator.consent import BRIDGE_CARE, CUSTOM_CARE

    # Once each and at the top, where a long list cannot push them out of sight.
    cares = [care for care in (BRIDGE_CARE, CUSTOM_CARE) if any(care in outcome.details for outcome in outcomes)]
    facts: list[Fact] = [*(marked(care, "warn") for care in cares), *[plain("")] * bool(cares)]
    facts += [plain("If you go ahead, the result will be:", "quiet")] if diff else []
    for outcome in outcomes:
        facts.append(marked(outcome.summary, "warn" if outcome.action == "skipped" else "good"))
        for detail in outcome.details:
            label, _, text = detail.partition(": ")
            is_labelled = text and len(label) < 14 and label[0].isupper()
            if detail in (BRIDGE_CARE, CUSTOM_CARE):
                continue
            facts.append((label, text) if is_labelled else plain(abbreviate_home(f"  {detail}")))
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    lines = [line for line in abbreviate_home(diff).splitlines() if not line.startswith(("--- ", "@@"))]
    shown = [
        plain(line[4:], "strong")
        if line.startswith("+++ ")
        else plain(line.expandtabs(2), tones.get(line[:1], "quiet"), limit=300)
        for line in lines[:_MAX_DIFF_LINES]
    ]
    more = [plain(f"… and {len(lines) - len(shown)} more lines", "quiet")] if len(lines) > len(shown) else []
    return [*facts, stacked([plain(""), *shown, *more])] if diff else facts
