"""The markers that stand in for secrets."""

import hmac
import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from defenseclaw_engine.acp.texts import SEPARATOR
from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.model.secrets import is_distinctive
from defenseclaw_engine.model.verdict import Span
from defenseclaw_guard.session.known_values import KnownValues

_MARKER = re.compile(r"\[REDACTED:([0-9a-f]{16})([0-9a-f]{6})\]")
# A marker, or what is left of one that a model has miscopied or shortened, or whose key has been lost.
_WITH_DIGEST = r"""\[(?i:redact\w*):[^\]\s"']{0,40}\]?|REDACTED:[0-9a-f]{4,}\]?|\[[0-9a-f]{22}\]"""
DAMAGED = re.compile(_WITH_DIGEST)
# People write this one on purpose too.
DAMAGED_OR_BARE = re.compile(rf"{_WITH_DIGEST}|\[REDACTED\]")
_MAX_VALUES = 1 << 16
_SHORTEST_RESTORED = 6


class Markers:
    """A marker is a keyed digest of its value, so it means the same after a restart and reveals nothing."""

    def __init__(self, token: bytes) -> None:
        # Copying this is quicker than keying anew, and a log may need a marker for each line.
        self._keyed = hmac.new(hmac.digest(token, b"redaction markers", "sha256"), digestmod="sha256")
        # The value behind each marker that has been made.
        self.values: dict[str, str] = {}
        self._known = KnownValues()
        self.set_configured, self.known_in = self._known.set_configured, self._known.found_in

    def keep_hidden(self, values: Iterable[str]) -> None:
        """The agent will send these back to the model, perhaps with nothing around them that a rule would know."""
        self._known.add(value for value in values if len(value) >= _SHORTEST_RESTORED)

    @property
    def seen(self) -> Iterable[str]:
        return self._known.seen

    def hide(self, text: str, only: Container[str] | None = None) -> str:
        for value in map(from_utf8, sorted(self.known_in([to_utf8(text)]), key=len, reverse=True)):
            text = text.replace(value, self.of(to_utf8(value))) if only is None or value in only else text
        return text

    def of(self, value: bytes) -> str:
        digest = self._sign(b"value", value)[:16]
        return f"[REDACTED:{digest}{self._check(digest)}]"

    def ours_in(self, text: str) -> set[str]:
        """Text that only looks like a marker, as in documentation, fails the check digits."""
        return {match[0] for match in _MARKER.finditer(text) if match[2] == self._check(match[1])}

    def redact(self, data: bytes, spans: Iterable[Span], offset: int = 0) -> tuple[str, dict[str, str]]:
        """`data` with markers in place, and the value behind each. `offset` is where it starts in the judged text."""
        pieces: list[bytes] = []
        done, size = 0, len(data)
        for span in spans:
            start, end = span.start - offset, span.end - offset
            start, end = start if start > done else done, end if end < size else size
            if start < end:
                pieces += data[done:start], data[start:end]
                done = end
        markers = {value: self.of(value) for value in dict.fromkeys(pieces[1::2])}
        values = {marker: from_utf8(value) for value, marker in markers.items()}
        pieces[1::2] = [markers[value].encode() for value in pieces[1::2]]
        if len(self.values) > _MAX_VALUES:
            self.values = dict(islice(self.values.items(), len(self.values) - _MAX_VALUES // 2, None))
        self.values |= values
        self._known.add(filter(is_distinctive, values.values()))
        return from_utf8(b"".join([*pieces, data[done:]])), values

    def _check(self, digest: str) -> str:
        return self._sign(b"check", digest.encode())[:6]

    def _sign(self, purpose: bytes, data: bytes) -> str:
        signed = self._keyed.copy()
        signed.update(purpose + data)
        return signed.hexdigest()


def may_be_in(text: str) -> bool:
    return bool(DAMAGED_OR_BARE.search(text))


def restore(text: str, values: dict[str, str]) -> str:
    return _MARKER.sub(lambda match: values.get(match[0], match[0]), text)


def spans_by_string(strings: list[str], spans: list[Span], offset: int) -> Iterator[tuple[str, list[Span], int]]:
    """Each of the joined strings that holds a secret, with its spans and where it starts."""
    first = 0
    for string in strings:
        end = offset + len(to_utf8(string))
        while first < len(spans) and spans[first].end <= offset:
            first += 1
        last = first
        while last < len(spans) and spans[last].start < end:
            last += 1
        if last > first:
            yield string, spans[first:last], offset
        offset = end + len(SEPARATOR)
