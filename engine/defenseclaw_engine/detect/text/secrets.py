"""Finds a rule's matches, and decides which are real secrets. A log can hold a million, so checks run on batches."""

import functools
import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import SecretRule, compiled

_BATCH = 256
_CONTEXT_BYTES = 80
_PLACEHOLDER = (
    r"(?i)example|placeholder|redacted|change[_-]?(?:me|it|this)|your[_-]|[_-]here\b|dummy|sample|replace|insert[_-]"
    r"|xxxxx|\*\*\*|\.\.\.|00000000|1234567|abcdefg|<\w|\$\{|\{\{|\$\(|%\(|^[$%{<]\w+[%}>]?$"
)
_CODE = (
    r"^(?:[A-Za-z_]+(?:\.[A-Za-z_]+)+$|\w+://|\.{0,2}/[a-z]+/|~/|[$@&*!^\\][A-Za-z_({]+$|[\d.:_-]+$|arn:)"
    r"|\w\(|\\[xudswn]|\[[\^a-zA-Z0-9]-?|%[sd]|\{\w*\}"
)
_NAME = re.compile(rb"[\w.:/@|-]+[!?:]?")
_WORD = re.compile(rb"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_SYLLABLE = re.compile(rb"(?i)\A(?!.*[^aeiouy]{5})[a-z]*[aeiouy]")
_PUNCTUATION = string.punctuation.encode()


def find_secrets(rule: SecretRule, pattern: str, data: bytes) -> Iterator[Finding]:
    regex = compiled(pattern)
    matches, groups, is_ascii = regex.finditer(data), range(1, regex.groups + 1), data.isascii()
    while batch := list(itertools.islice(matches, _BATCH)):
        spans = whole = [match.span() for match in batch]
        for group in reversed(groups):
            spans = [
                s if (s := match.span(group))[0] >= 0 else other for match, other in zip(batch, spans, strict=True)
            ]
        if not is_ascii:
            spans = [_whole_characters(data, *span) for span in spans]
        values = [data[start:end] for start, end in spans]
        real = _real(rule, set(values) - {b""})
        contexts = [context_of(data, *span) for span in whole] if real and rule.unless else values
        excused = _matching(rule.unless, set(contexts)) if real else set()
        yield from [
            Finding(rule, value.decode(errors="replace"), start, end)
            for value, (start, end), context in zip(values, spans, contexts, strict=True)
            if value in real and context not in excused
        ]


def context_of(data: bytes, start: int, end: int) -> bytes:
    """The text that a rule's `unless` patterns are tried on: the match, with what comes before it on its line."""
    earliest = start - _CONTEXT_BYTES if start > _CONTEXT_BYTES else 0
    return data[data.rfind(b"\n", earliest, start) + 1 or earliest : end]


def _whole_characters(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Widens a span to whole UTF-8 characters, since a rule matches bytes."""
    while 0 < start < len(data) and data[start] & 0xC0 == 0x80:
        start -= 1
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    return start, end


def _matching(patterns: Sequence[str], texts: set[bytes]) -> set[bytes]:
    """The texts that match a pattern. One search of them all, joined as lines, usually shows that there is none."""
    found: set[bytes] = set()
    for pattern in patterns:
        if re.search(r"\\[Az]|\(\?\w*-", pattern) or compiled(f"(?m){pattern}").search(b"\n".join(texts)):
            found.update(filter(compiled(pattern).search, texts))
    return found


def _real(rule: SecretRule, values: set[bytes]) -> set[bytes]:
    values -= _matching([_PLACEHOLDER], values)
    if not rule.min_entropy:
        return values
    values -= _matching([_CODE], values)
    return {value for value in values if _has_entropy(value, rule.min_entropy) and not _is_words(value)}


def _has_entropy(value: bytes, bits: float) -> bool:
    return _least_entropy(len(value), len(set(value))) >= bits or _entropy(list(Counter(value).values())) >= bits


@functools.lru_cache(maxsize=4096)
def _least_entropy(length: int, distinct: int) -> float:
    return _entropy([length - distinct + 1, *[1] * (distinct - 1)])


def _entropy(counts: list[int]) -> float:
    """Shannon entropy, in bits for each byte."""
    length = sum(counts)
    return -sum(count / length * math.log2(count / length) for count in counts)


def _is_words(value: bytes) -> bool:
    """Whether the value is made of ordinary words, and so is no secret whatever its entropy."""
    start = value[:256]
    words, needed = _WORD.findall(start), 0.7 * len(start.translate(None, _PUNCTUATION))
    if len(b"".join(words)) < needed or not _NAME.fullmatch(value):
        return False
    # Words with a number in them make a fine password, but with a separator they are more often a name.
    return sum(map(len, filter(_SYLLABLE.search, words))) >= needed and (start.isalpha() or not value.isalnum())
