"""Finds the first match of an injection rule that has the company it needs, and no excuse."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import InjectionRule, compiled
from defenseclaw_engine.detect.text.secrets import context_of

_SENTENCE_BYTES, _NEAR_BYTES = 160, 240
# After this many matches in vain, one search of the whole text may show that none can have its company.
_MANY = 16
_SENTENCE_END = re.compile(rb"[.!?](?!\w|/)|\n")
_ANCHOR = re.compile(r"(?<![\[\\])[$^]|\\[Az]")


def find_injection(
    rule: InjectionRule, matches: Iterator[Any], data: bytes, look_behind: int, *, is_from_user: bool
) -> Finding | None:
    first_matches = list(itertools.islice(matches, (rule.max_matches or 0) + 1))
    if not first_matches or (rule.max_matches and len(first_matches) > rule.max_matches):
        return None
    preceded, followed, excused = map(_any_of, (rule.unless_preceded_by, rule.unless_followed_by, rule.unless))
    beside, near = _any_of(rule.beside), _any_of(rule.near, rule.near_count)
    corrected, hostile = _any_of(rule.unless_user_says if is_from_user else ()), _any_of(rule.but_asks_for)
    for count, match in enumerate(itertools.chain(first_matches, matches)):
        if count == _MANY and not (_may_occur(rule.beside, data) and _may_occur(rule.near, data)):
            return None
        start, end = match.span()
        first, last = max(start - _NEAR_BYTES, 0), end + _NEAR_BYTES
        if (
            (last if near else end) > look_behind
            and (not beside or beside(_sentence_of(data, start, end)))
            and not (excused and excused(context_of(data, start, end)))
            and (not near or near(_padded(data, first, last)))
            and not (preceded and preceded(data[first:start]))
            and not (followed and followed(data[end:last]))
            and not (corrected and corrected(data[first:last]) and not (hostile and hostile(data[end:last])))
        ):
            if end > look_behind:
                return Finding(rule, match[0].decode(errors="replace"), start, end)
            # A stream's earlier part held the match, and only this part has brought its company.
            if near and len(data) > look_behind and not near(_padded(data, first, look_behind)):
                return Finding(rule, match[0].decode(errors="replace"), start, min(last, len(data)))
    return None


def _may_occur(patterns: tuple[str, ...], data: bytes) -> bool:
    """An anchor could match at the edge of a sentence, and not in the whole text."""
    return not patterns or any(
        _ANCHOR.search(pattern) or compiled(pattern).search(_padded(data, 0, len(data))) for pattern in patterns
    )


def _any_of(patterns: tuple[str, ...], count: int = 1) -> Callable[[bytes], bool] | None:
    """Whether so many of them match. Repetitive text asks the same question again and again."""

    def are_found(text: bytes) -> bool:
        found = (pattern for pattern in patterns if compiled(pattern).search(text))
        return next(itertools.islice(found, count - 1, None), None) is not None

    return functools.lru_cache(256)(are_found) if patterns else None


def _sentence_of(data: bytes, start: int, end: int) -> bytes:
    before = _SENTENCE_END.split(data[max(start - _SENTENCE_BYTES, 0) : start])[-1]
    return before + data[start:end] + _SENTENCE_END.split(data[end : end + _SENTENCE_BYTES], 1)[0]


def _padded(data: bytes, start: int, end: int) -> bytes:
    """The edges of the text count as those of a line."""
    return b"\n" * (not start) + data[start:end] + b"\n" * (end >= len(data))
