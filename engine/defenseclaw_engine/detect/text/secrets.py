"""Finds a rule's matches, and decides which are real secrets. A log can hold a million, so checks run on batches."""

import functools
import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import SecretRule, compiled

_BATCH = 256
_CONTEXT_BYTES = 80
_PLACEHOLDER = (
    r"(?i)example|placeholder|redacted|change[_-]?(?:me|it|this)|your[_-]|[_-]here\b|dummy|sample|replace|insert[_-]"
    r"|xxxxx|\*\*\*|\.\.\.|00000000|1234567|abcdefg|^<\w|<[\w -]+>|\$\{|\{\{|\$\([a-z_]{2}|%\(\w+\)|^[$%{<]\w+[%}>]?$"
)
_CODE = (
    r"^(?:[A-Za-z_]+(?:\.[A-Za-z_]+)+$|\w+://|\.{0,2}/[a-z]+/|~/|[A-Za-z]:\\|--\w|[$@&*!^\\]\*?[A-Za-z_({]+$|[\d.:_-]+$|arn:)"
    r"|(?:^\W?[a-z_]+|[a-z]{4}\d*|\.[a-z]+)\((?:[\w$.,*]*\)|[A-Za-z_.]*$|\w+[.,(\[])|\\[xudswn]|\[\^|\[\w-\w|\w\[-?\w*\]"
    r"|(?:^|[/:_=.-])%[sd]|%[sd](?:$|[\W_])|\{\w*\}"
    r"|^[\w.]*(?:Private|Public)Key[A-Za-z]*$|^(?i:[a-z_]*passphrase[a-z_]*)$"
)
# Digests, password hashes and the addresses of contracts are made to be seen.
_PUBLIC = (
    r"^(?:0x[0-9a-fA-F]{40}$|(?i:sha-?\d{1,3}|md5|blake\w+|h1)[:=$-]|\{[A-Z][A-Z0-9-]+\}|ssh-(?:rsa|ed25519)"
    r"|\$(?:2[abxy]?|argon2\w*|[156y]|apr1|scrypt|pbkdf2[\w-]*)\$|pbkdf2|scrypt:|SCRAM-SHA)"
)
_NAME = re.compile(rb"[\w.:/@|-]+[!?:]?")
_WORD = re.compile(rb"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_SYLLABLE = re.compile(rb"(?i)\A(?!.*[^aeiouy]{5})[a-z]*[aeiouy]")
# A label in any language: one capitalised word, letters that are not all ASCII, or a script that has no spaces.
_LABEL = (
    r"^(?:[A-Z][a-z]+[.:*]?|[A-Za-z_'/()-]*[\x80-\xff][A-Za-z\x80-\xff_'/()-]*[.:*!?]?)$"
    r"|(?:[\xe0\xe3-\xed][\x80-\xbf]{2}){3}"
)
_PUNCTUATION = string.punctuation.encode()


def find_secrets(rule: SecretRule, matches: Iterator[Any], data: bytes) -> Iterator[Finding]:
    return itertools.chain.from_iterable(_in_batches(rule, matches, data))


def _in_batches(rule: SecretRule, matches: Iterator[Any], data: bytes) -> Iterator[list[Finding]]:
    if rule.each:
        matches = _in_sections(rule, matches, data)
    while batch := list(itertools.islice(matches, _BATCH)):
        spans = _secret_spans(batch)
        values = [data[start:end] for start, end in spans]
        if not b"".join(values).isascii():
            spans = [_whole_characters(data, *span) for span in spans]
            values = [data[start:end] for start, end in spans]
        if not (real := {value: value.decode(errors="replace") for value in _real(rule, set(values) - {b""})}):
            continue
        if rule.unless and not rule.each:
            contexts = [context_of(data, *match.span()) for match in batch]
            if excused := _matching(rule.unless, set(contexts)):
                values = [b"" if context in excused else value for value, context in zip(values, contexts, strict=True)]
        yield [Finding(rule, real[value], *span) for value, span in zip(values, spans, strict=True) if value in real]


def _in_sections(rule: SecretRule, sections: Iterator[Any], data: bytes) -> Iterator[Any]:
    for section in sections:
        if not _matching(rule.unless, {context_of(data, *section.span())}):
            yield from compiled(rule.each).finditer(data, *_secret_spans([section])[0])


def _secret_spans(matches: list[Any]) -> list[tuple[int, int]]:
    """For each, the first group that took part, or else the whole match."""
    first, *others = *range(1, matches[0].re.groups + 1), 0
    spans = [match.span(first) for match in matches]
    for group in others:
        if (-1, -1) in spans:
            spans = [span if span[0] >= 0 else match.span(group) for span, match in zip(spans, matches, strict=True)]
    return spans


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
    values -= _matching([_CODE, _PUBLIC, _LABEL], values)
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
