"""Dialogs that take input."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import on
from textual.binding import Binding
from textual.containers import Grid
from textual.widgets import Button, Input, Select, Static, TextArea

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_tui.screens.dialogs import Dialog
from defenseclaw_tui.widgets.tones import marked, plain


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    choices: Sequence[str] = ()
    hint: str = ""
    required: bool = True


def picker(choices: Sequence[str], value: str) -> Select[str]:
    value = value if value in choices else choices[0]
    return Select([(plain(choice), choice) for choice in choices], value=value, allow_blank=False, compact=True)


def _review_button() -> Button:
    return Button("Review (ctrl+s)", "primary", action="screen.submit", compact=True)


class Form(Dialog[dict[str, str]]):
    BINDINGS = [Binding("ctrl+s", "submit")]

    def __init__(self, title: str, fields: Sequence[Field]) -> None:
        self._fields, self._problem = fields, Static(classes="remark")
        self._inputs: dict[str, Input | Select[str]] = {
            f.name: picker(f.choices, f.value) if f.choices else Input(inert(f.value), f.hint, compact=True)
            for f in fields
        }
        self._labels = {f.name: Static(plain(f.label, "quiet")) for f in fields}
        cells = (cell for f in fields for cell in (self._labels[f.name], self._inputs[f.name]))
        super().__init__(title, Grid(*cells, classes="fields"), self._problem, buttons=[_review_button()])

    @property
    def values(self) -> dict[str, str]:
        return {name: str(widget.value).strip() for name, widget in self._inputs.items()}

    def show_field(self, name: str, is_shown: bool) -> None:
        self._labels[name].display = self._inputs[name].display = is_shown

    def fault(self) -> tuple[str, str] | None:
        """The first field that is wrong, and why."""
        missing = (f for f in self._fields if f.required and self._inputs[f.name].display and not self.values[f.name])
        return next(((field.name, f"{field.label} is needed.") for field in missing), None)

    @on(Input.Submitted)
    def action_submit(self) -> None:
        if fault := self.fault():
            self._problem.update(marked(fault[1], "bad"))
            self._inputs[fault[0]].focus()
        else:
            self.dismiss(self.values)


class TextEditor(Dialog[str]):
    """Checks the text as it is typed, and will not hand back text that fails."""

    BINDINGS = [Binding("ctrl+s", "submit")]

    def __init__(self, title: str, text: str, check: Callable[[str], object]) -> None:
        self._check, self._validity = check, Static()
        self._area = TextArea(inert(text, 1 << 22, keep_lines=True), show_line_numbers=True, compact=True)
        super().__init__(title, self._area, self._validity, buttons=[_review_button()])

    @on(TextArea.Changed)
    def _is_valid(self) -> bool:
        try:
            self._check(self._area.text)
        except DefenseClawError as error:
            self._validity.update(marked(str(error).replace(":", " ", 1), "bad"))
            return False
        self._validity.update(marked("Valid", "good"))
        return True

    def action_submit(self) -> None:
        if self._is_valid():
            self.dismiss(self._area.text)
