"""A request's body as items: each message of its history, and each of its other fields."""

import re
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from defenseclaw_engine.providers import anthropic, gemini, openai_chat, openai_responses
from defenseclaw_engine.providers.format import Format

MAX_BODY_BYTES = 64 << 20
_MAX_TEXT_BYTES = 100_000
_MAX_CHANGED_ITEMS = 6
_FORMATS: tuple[Format, ...] = (openai_chat, openai_responses, anthropic, gemini)
_HISTORIES = ("messages", "input", "contents")
_ENVELOPES = ("request", "generateContentRequest")
_COUNTS_TOKENS = re.compile(r"(?i)(?:count[_-]?|input_)tokens")
_SIGNS_IN = re.compile(r"(?i)/(?:oauth2?|oidc|auth|login|signin|device\w*|token|refresh_?token)(?:/|\Z)")
# OAuth's own parameter, in a form or in a flat object.
_GRANTS = re.compile(rb'(?:[\w%.+~=-]*+&)*grant_type=|\s*\{(?:\s*"\w+"\s*:\s*"[^"\\]*"\s*,)*\s*"grant_type"\s*:')
_BEFORE_MEMBER = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*"\s*:\s*')
_BEFORE_ELEMENT = re.compile(rb"\s*[\[,]\s*")
_STREAMS_CALLS = re.compile(rb'("streamFunctionCallArguments": ?)true')
_SURROGATE = re.compile(rb"\\u[dD]")
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode


def format_of(path: str) -> Format | None:
    return next((known for known in _FORMATS if known.PATH.search(path.removesuffix("/"))), None)


def is_sign_in(path: str, body: bytes) -> bool:
    return not format_of(path) and bool(_SIGNS_IN.search(path) or (len(body) < 1 << 14 and _GRANTS.match(body)))


class Request:
    """A conversation repeats its items in each request, so only the new ones need to be read."""

    def __init__(self, path: str, body: bytes, earlier: Iterable["Request"] = ()) -> None:
        self.format, self.is_json = format_of(path), True
        # Gemini's calls then come whole.
        self.body = body = _STREAMS_CALLS.sub(rb"\1false", body) if self.format is gemini else body
        self.is_billed = bool(self.format) and not _COUNTS_TOKENS.search(path)
        self.model = found[1] if (found := re.search(r"/models/([^/:]+):", path)) else ""
        self.items: list[bytes] = []
        self._spans: list[tuple[int, int]] = []
        # The positions of the history's items.
        self._history = range(0)
        try:
            self._split(next(((other, shared) for other in earlier if (shared := other._shared_with(body))), None))
        except (ValueError, RecursionError):
            self.items, self._spans, self._history = [body], [(0, len(body))], range(0)
            self.format, self.is_json, self.is_billed = None, False, False

    def _shared_with(self, body: bytes) -> range:
        """The history up to the last item before which another body is the same. Agents change the last few."""
        for last in self._history[: -_MAX_CHANGED_ITEMS - 1 : -1]:
            if body.startswith(memoryview(self.body)[: self._spans[last][0]]):
                return range(self._history.start, last)
        return range(0)

    def _split(self, known: "tuple[Request, range] | None") -> None:
        """What an earlier request shares with this one is cut out, and not parsed again."""
        other, shared = known or (self, range(0))
        start, end = (other._spans[at][0] for at in (shared.start, shared.stop)) if shared else (0, 0)
        data = self.body[:start] + self.body[end:] if shared else self.body
        for span in self._spans_of(data):
            if shared and span[0] == start:
                self._spans += other._spans[shared.start : shared.stop]
                self.items += other.items[shared.start : shared.stop]
            shift = end - start if span[0] >= start else 0
            self._spans.append((span[0] + shift, span[1] + shift))
            self.items.append(data[span[0] : span[1]])
        if shared and self._spans[shared.start : shared.stop] != other._spans[shared.start : shared.stop]:
            self.items, self._spans = [], []
            self._split(None)

    @property
    def history(self) -> list[bytes]:
        return self.items[self._history.start : self._history.stop]

    @property
    def text_bytes(self) -> int:
        """An image is far fewer tokens than its size suggests, so a very large item counts only in part."""
        return sum(min(len(item), _MAX_TEXT_BYTES) for item in self.items)

    def with_items(self, changed: Mapping[int, bytes]) -> bytes:
        """By their positions. Every other byte stays."""
        pieces, done, body = [], 0, memoryview(self.body)
        for position in sorted(changed):
            start, end = self._spans[position]
            pieces += [body[done:start], memoryview(changed[position])]
            done = end
        return b"".join([*pieces, body[done:]]) if pieces else self.body

    def _spans_of(self, data: bytes, offset: int = 0) -> Iterator[tuple[int, int]]:
        try:
            members = _members(data)
        except msgspec.DecodeError:
            # JavaScript writes half of a character that it has cut in two, and msgspec refuses that.
            members = _members(data := _SURROGATE.sub(rb"\\u0", data))
        at = 0
        for name, value in members.items():
            start, at = _place(_BEFORE_MEMBER, data, at, value)
            first = data[start : start + 1]
            if name in _ENVELOPES and first == b"{":
                yield from self._spans_of(data[start:at], offset + start)
            elif name in _HISTORIES and first == b"[":
                end, first_item = start, len(self._spans)
                for element in _elements(value):
                    start, end = _place(_BEFORE_ELEMENT, data, end, element)
                    yield offset + start, offset + end
                self._history = range(first_item, len(self._spans))
            elif name == "model" and first == b'"':
                self.model = msgspec.json.decode(value)
            else:
                yield offset + start, offset + at


def _place(before: re.Pattern[bytes], data: bytes, at: int, value: msgspec.Raw) -> tuple[int, int]:
    if not ((found := before.match(data, at)) and data.startswith(value, found.end())):
        raise ValueError("a key is repeated")
    return found.end(), found.end() + len(value)
