"""Reads a model's response as it streams. Text passes at once, and a tool call is held until it is whole."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.json_values import Json, as_object, as_text, dumps, loads, objects_in
from defenseclaw_engine.model.metering import Tokens
from defenseclaw_engine.providers import anthropic
from defenseclaw_engine.providers.format import Call, Format, Slot, in_form_of, input_of
from defenseclaw_engine.providers.request import MAX_BODY_BYTES

_LINE_END = re.compile(rb"[\r\n]*\Z")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(slots=True)
class _Piece:
    """Some of the response's bytes: one event's data, or what lies between two."""

    raw: bytes
    parsed: Any = None
    is_changed: bool = False

    def to_bytes(self) -> bytes:
        if not self.is_changed:
            return self.raw
        ending = _LINE_END.search(self.raw[-4:])
        return b"data: " * self.raw.startswith(b"data:") + dumps(self.parsed).encode() + (ending[0] if ending else b"")


@dataclass
class _Input:
    """One copy of a call's input: whole, or in fragments."""

    id: str
    name: str
    slots: list[tuple[Slot, _Piece]] = field(default_factory=list)
    # Fragments that have gone to the agent empty.
    withheld: list[str] = field(default_factory=list)

    @property
    def value(self) -> Any:
        if self.slots[0][0].is_fragment:
            return "".join([*self.withheld, *(as_text(slot.value) for slot, _ in self.slots)])
        return self.slots[0][0].value

    def replace(self, value: Any) -> None:
        """It all goes in the last fragment."""
        for position, (slot, piece) in enumerate(self.slots, 1):
            slot.holder[slot.field], piece.is_changed = value if position == len(self.slots) else "", True


class HeldCalls:
    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self.size = 0
        self._inputs: list[_Input] = []
        self._open: dict[str, _Input] = {}

    def is_after_whole_calls(self, slots: list[Slot]) -> bool:
        """Some formats do not mark a call's end, but the next one's start shows it."""
        starts_another = any(slot.name and slot.id and slot.id not in self._ids for slot in slots)
        return starts_another and self.are_whole

    @property
    def are_whole(self) -> bool:
        return all(type(input_of(given.value)) is dict for given in self._open.values())

    @property
    def _ids(self) -> set[str]:
        return {given.id for given in self._inputs}

    def add(self, slot: Slot, piece: _Piece) -> None:
        given = self._open.get(position := repr(slot.position)) if slot.is_fragment else None
        if given is None or given.id != slot.id:
            self._inputs.append(given := _Input(slot.id, slot.name))
        if slot.is_fragment:
            self._open[position] = given
        given.name = given.name or slot.name
        given.slots.append((slot, piece))

    @property
    def calls(self) -> list[Call]:
        return [Call(given.id, given.name, input_of(given.value)) for given in self._inputs]

    def release(self, new_inputs: list[Any]) -> bytes:
        """With an input for each of `calls`, or None for one that stays."""
        for given, new in zip(self._inputs, new_inputs, strict=True):
            if new is not None or given.withheld:
                given.replace(given.value if new is None else in_form_of(given.value, new))
        return b"".join([piece.to_bytes() for piece in self.pieces])

    def release_emptied(self) -> bytes:
        """All before the latest fragment, without its text, so that an agent does not give up on a long call."""
        filled = [given for given in self._inputs if given.withheld or any(slot.value for slot, _ in given.slots)]
        if len(filled) != 1 or len((given := filled[0]).slots) < 2:
            return b""
        *early, (_, last) = given.slots
        if early[-1][1] is last:
            return b""
        for slot, piece in early:
            given.withheld.append(as_text(slot.value))
            slot.holder[slot.field], piece.is_changed = "", True
        cut = next(at for at, piece in enumerate(self.pieces) if piece is last)
        released, self.pieces, given.slots = self.pieces[:cut], self.pieces[cut:], given.slots[-1:]
        return b"".join([piece.to_bytes() for piece in released])


class Response:
    def __init__(self, format: Format) -> None:
        self._format = format
        self._unread: list[bytes] = []
        self._unread_bytes = self._data_bytes = 0
        self._data: list[bytes] = []
        self._named: dict[str, tuple[str, str]] = {}
        self._usage: Json = {}
        self.held = HeldCalls()
        self.model, self.size, self.events = "", 0, 0
        self.is_finished = False
        # Known from its first byte, since not every server labels a stream.
        self.is_stream: bool | None = None

    @property
    def tokens(self) -> Tokens:
        return self._format.tokens_in(self._usage)

    @property
    def extras(self) -> dict[str, float]:
        return anthropic.extras_in(self._usage)

    @property
    def keep_alive(self) -> bytes:
        return self._format.KEEP_ALIVE if self.is_stream else b""

    def feed(self, data: bytes) -> list[bytes | HeldCalls]:
        if self.is_stream is None and (first := (data := data.removeprefix(_BYTE_ORDER_MARK)).lstrip()[:1]):
            self.is_stream = first not in b"{["
        self._unread.append(data)
        self.size, self._unread_bytes = self.size + len(data), self._unread_bytes + len(data)
        if self._unread_bytes + self._data_bytes + self.held.size > MAX_BODY_BYTES:
            raise DefenseClawError(f"the model's answer is larger than the limit of {MAX_BODY_BYTES >> 20} MiB")
        if not (self.is_stream and (b"\n" in data or b"\r" in data)):
            return []
        lines = b"".join(self._unread).splitlines(keepends=True)
        self._unread = [] if lines[-1].endswith((b"\n", b"\r")) else [lines.pop()]
        self._unread_bytes = sum(map(len, self._unread))
        pieces: list[bytes | HeldCalls] = []
        for line in lines:
            is_between_events = not (self._data or self.held.pieces or line.startswith(b"data:"))
            pieces += [line] if is_between_events else self._line(line)
        return pieces

    def finish(self) -> list[bytes | HeldCalls]:
        rest, self.is_finished = b"".join(self._unread), True
        pieces = list(self._line(rest) if self.is_stream else self._take(_Piece(rest, _parsed(rest))))
        return [*pieces, *(self._line(b"") if self._data else ()), *self._release()]

    def _line(self, line: bytes) -> Iterator[bytes | HeldCalls]:
        """An event's data may span lines, and some servers leave out the blank line after it."""
        if not (self._data or line.startswith(b"data:")):
            yield from self._take(_Piece(line))
            return
        self._data.append(line)
        self._data_bytes += len(line)
        is_done = not line.strip()
        if is_done or len(self._data) == 1:
            text = b"".join([part[5:] for part in self._data if part.startswith(b"data:")]).strip()
            if (parsed := _parsed(text)) is not None or is_done or not text.startswith(b"{"):
                raw, self._data, self._data_bytes = b"".join(self._data), [], 0
                yield from self._take(_Piece(raw, parsed))
                yield from self._release() if text == b"[DONE]" else ()

    def _take(self, piece: _Piece) -> Iterator[bytes | HeldCalls]:
        events = [piece.parsed] if type(piece.parsed) is dict else objects_in(piece.parsed)
        slots = [slot for event in events for slot in self._read(event)]
        if not (slots or self.held.pieces):
            yield piece.raw
            return
        if slots and self.held.pieces and self.held.is_after_whole_calls(slots):
            yield from self._release()
        self.held.pieces.append(piece)
        self.held.size += len(piece.raw)
        for slot in slots:
            self.held.add(slot, piece)
        if any(map(self._format.ends_calls, events)):
            yield from self._release()

    def _read(self, event: Json) -> Iterator[Slot]:
        model, usage = self._format.report_in(event)
        self.model, self.events = as_text(model) or self.model, self.events + 1
        if usage:
            self._usage |= {name: value for name, value in as_object(usage).items() if value}
        for slot in self._format.calls_in_event(event):
            # Only a call's first event names it.
            id, name = self._named.get(position := repr(slot.position), ("", ""))
            self._named[position] = id, name = (slot.id or id, slot.name) if slot.name else (id or slot.id, name)
            yield slot._replace(id=id, name=name)

    def _release(self) -> Iterator[HeldCalls]:
        if self.held.pieces:
            held, self.held = self.held, HeldCalls()
            yield held


def _parsed(text: bytes) -> Any:
    with suppress(ValueError):
        return loads(text.decode(errors="replace"))
    return None
