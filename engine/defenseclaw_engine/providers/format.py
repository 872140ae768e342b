"""What the guard must know of a format to hide secrets in its requests and put them back in its tool calls."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from defenseclaw_engine.base.json_values import Json, dumps, loads
from defenseclaw_engine.model.metering import Tokens


class Call(NamedTuple):
    """A tool call. Its input is an object, or free text for a tool that takes that."""

    id: str
    name: str
    input: Any


class Slot(NamedTuple):
    """The place of a call's input, of a streamed fragment of it, or of its result."""

    holder: Json
    field: str
    # Ties a result to its call.
    id: str = ""
    name: str = ""
    # Ties a stream's events to one call.
    position: object = None
    is_fragment: bool = False

    @property
    def value(self) -> Any:
        return self.holder.get(self.field)


class Format(Protocol):
    """A module in this package. An event is one of a stream, or a whole response."""

    PATH: re.Pattern[str]
    # Keeps a silent stream open, where clients take that.
    KEEP_ALIVE: bytes

    def calls_in_item(self, item: Json) -> Iterable[Slot]: ...

    def results_in_item(self, item: Json) -> Iterable[Slot]: ...

    def calls_in_event(self, event: Json) -> Iterable[Slot]: ...

    def ends_calls(self, event: Json) -> bool:
        """After this event, the calls so far are whole."""

    def report_in(self, event: Json) -> tuple[object, object]:
        """The model's name and its usage so far, where the event has them."""

    def tokens_in(self, usage: Json) -> Tokens: ...


def input_of(value: Any) -> Any:
    """Most formats carry the object as JSON text."""
    try:
        return loads(value) if type(value) is str and value.lstrip()[:1] == "{" else value
    except ValueError:
        return value


def in_form_of(original: Any, new_input: Any) -> Any:
    return dumps(new_input) if type(original) is str and type(new_input) is not str else new_input
