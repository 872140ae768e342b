"""Follows a private key that runs over many lines, and tells its body from what follows a mention of its header."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import SecretRule, compiled

_TOKEN = re.compile(rb"\0|\\[nrt]|([A-Za-z0-9+/=]+(?:\\/[A-Za-z0-9+/=]*)*)")
_BODY_LINE = 40
_MAX_KEY_BYTES = 1 << 14
_LONG_RUN = re.compile(rb"[A-Za-z0-9+/=\\]{%d}" % _BODY_LINE)
# Headers, line numbers and string syntax may sit between a block's lines. With more such words, the block has ended.
_MAX_STRAY_WORDS = 16
# The widths at which PEM, OpenSSH and MIME wrap a key.
_KEY_WIDTHS = (64, 70, 76)
_NAME_PART = re.compile(
    rb"[0-9a-f]{8,}|[A-Z]?[a-z]{3,}|[A-Z][a-z](?=[A-Z][a-z]{2})"
    rb"|/[a-z0-9]{0,2}(?=/)|/|(?<![A-Z])[A-Z]{3,5}(?![a-z])"
)


def _is_name(word: bytes, *, is_first: bool) -> bool:
    """Whether this is a path or identifier and not key material. The bar is higher for a key-wide first line."""
    share = sum(map(len, _NAME_PART.findall(word))) / len(word)
    return share >= (0.95 if is_first and len(word) in _KEY_WIDTHS else 0.8)


def openings(rule: SecretRule, data: bytes, matches: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The headers. For a footer with none, as `tail` shows it, an empty one where the lines of its body start."""
    is_open, done = False, 0
    for start, end in sorted(set(matches)):
        is_footer = bool(compiled(rule.until).match(data[start:end]))
        if not is_footer:
            yield start, end
        elif not is_open:
            *lines, last = data[max(start - _MAX_KEY_BYTES, done) : start].splitlines(keepends=True) or [b""]
            lines, last = ([*lines, last], b"") if last.endswith(b"\n") else (lines, last)
            if body := list(takewhile(_LONG_RUN.search, reversed(lines[:-1]))):
                yield (at := start - sum(map(len, [*body, lines[-1], last]))), at
        is_open, done = not is_footer, end


class Block:
    """The body of a private key. Its state fits in a short string, so that a stream can carry it between questions."""

    def __init__(self, rule: SecretRule, state: str = "0,0") -> None:
        self.rule = rule
        strays, in_body = state.split(",")
        self._strays, self._in_body = int(strays), in_body == "1"

    @property
    def carry(self) -> str:
        return f"{self.rule.id} {self._strays},{self._in_body:d}" if self._strays <= _MAX_STRAY_WORDS else ""

    def lines(self, data: bytes, start: int, end: int) -> Iterator[Finding]:
        if end < len(data) and not (self._in_body or _LONG_RUN.search(data, start, end)):
            return
        for token in _TOKEN.finditer(data, start, end):
            word = token[1]
            if token[0] == b"\0":
                # Another string of the frame starts here, so a short word is no longer the key's last line.
                self._in_body = False
            if word is None or (word.isdigit() and len(word) < 8):
                continue
            is_long = len(word) >= _BODY_LINE
            if self._in_body or (
                is_long and not (word.islower() or word.isupper() or _is_name(word, is_first=not self._strays))
            ):
                yield Finding(self.rule, word.decode(), *token.span())
                self._strays = 0
                # A short line ends the key, unless the text stops in the middle of it.
                self._in_body = is_long or token.end() == len(data)
            else:
                self._strays += 1
                if self._strays > _MAX_STRAY_WORDS:
                    return
