"""Decides whether a match is a real secret, and follows a key that runs over many lines."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from defenseclaw_engine.rules.finding import Finding
from defenseclaw_engine.rules.models import SecretRule

_PLACEHOLDER = re.compile(
    rb"(?i)example|placeholder|redacted|change[_-]?(?:me|it|this)|your[_-]|[_-]here\b|dummy|sample|replace|insert[_-]"
    rb"|xxxxx|\*\*\*|\.\.\.|00000000|1234567|abcdefg|<\w|\$\{|\{\{|\$\(|%\(|\A[$%{<]\w+[%}>]?\Z"
)
_CODE = re.compile(
    rb"\A(?:[A-Za-z_]+(?:\.[A-Za-z_]+)+\Z|\w+://|\.{0,2}/[a-z]+/|~/|[$@&*!^\\][A-Za-z_({]+\Z|[\d.:_-]+\Z|arn:)|\w\(|\\[xudswn]|\[[\^a-zA-Z0-9]-?|%[sd]|\{\w*\}"
)
_NAME = re.compile(rb"[\w.:/@|-]+[!?:]?")
_NAME_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYLLABLE = re.compile(rb"(?i)\A(?!.*[^aeiouy]{5})[a-z]*[aeiouy]")
_BLOCK_TOKEN = re.compile(rb"\0|\\[nrt]|([A-Za-z0-9+/=]+(?:\\/[A-Za-z0-9+/=]*)*)")
_BODY_LINE = 40
# Headers, line numbers and string syntax may sit between a block's lines. More than this is prose.
_MAX_STRAY_WORDS = 16


def entropy(value: bytes) -> float:
    """Bits for each byte."""
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())


def is_real(rule: SecretRule, value: bytes) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    return not rule.min_entropy or (entropy(value) >= rule.min_entropy and not _is_name(value))


def _is_name(value: bytes) -> bool:
    """Code, a path or words, none of which is random whatever its entropy."""
    if _CODE.search(value):
        return True
    if not _NAME.fullmatch(value):
        return False
    pieces = _NAME_PIECE.findall(value[:256])
    wordy = sum(len(piece) for piece in pieces if len(piece) > 2 and _SYLLABLE.search(piece))
    digits = sum(len(piece) for piece in pieces if piece.isdigit())
    # Words with a number in them make a fine password, but with a separator they are more often a name.
    return wordy >= 0.7 * sum(map(len, pieces)) and (not digits or not value.isalnum())


class Block:
    """The body of a private key. Its state fits in a short string, so that a stream can carry it between questions."""

    def __init__(self, rule: SecretRule, state: str = "0,0") -> None:
        self.rule = rule
        strays, in_body = state.split(",")
        self._strays, self._in_body = int(strays), in_body == "1"
        self.end = 0

    @property
    def carry(self) -> str:
        return f"{self.rule.id} {self._strays},{self._in_body:d}" if self._strays <= _MAX_STRAY_WORDS else ""

    def lines(self, data: bytes, start: int, end: int) -> Iterator[Finding]:
        self.end = end
        for token in _BLOCK_TOKEN.finditer(data, start, end):
            word = token[1]
            if token[0] == b"\0":
                # Another string of the frame starts here, so a short word is no longer the key's last line.
                self._in_body = False
            if word is None or (word.isdigit() and len(word) < 8):
                continue
            full = len(word) >= _BODY_LINE and not (word.islower() or word.isupper())
            if full or self._in_body:
                yield Finding(self.rule, word.decode(), *token.span())
                self._strays = 0
                # A short line is the last, unless the text stops in the middle of it.
                self._in_body = full or len(word) >= _BODY_LINE or token.end() == len(data)
            else:
                self._strays += 1
                if self._strays > _MAX_STRAY_WORDS:
                    self.end = token.end()
                    return
