"""Scans text for secrets and injections: one pass to find which rules hit, then each of those for its spans."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, starmap
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import InjectionRule, SecretRule, TextRule, compiled
from defenseclaw_engine.detect.text import disguises
from defenseclaw_engine.detect.text.encodings import HINTS, Excerpt
from defenseclaw_engine.detect.text.injections import find_injection
from defenseclaw_engine.detect.text.key_blocks import Block, openings
from defenseclaw_engine.detect.text.prefilter import Compiling, Matched, Sought, prefilter_for, stretches_around
from defenseclaw_engine.detect.text.secrets import find_secrets
from defenseclaw_engine.detect.text.terms import outline_of

# Whose words a text holds. None where injections are not sought.
Author = Literal["user", "agent", "other"] | None
Rule = TypeVar("Rule", SecretRule, InjectionRule)
_BACKSLASH = ord("\\")


class Scan(NamedTuple):
    findings: list[Finding]
    carry: str = ""


CLEAN = Scan([])


class TextScanner:
    def __init__(self, rules: Sequence[TextRule], compiling: Compiling) -> None:
        self._patterns = [
            (rule, disguises.fold_pattern(pattern) if isinstance(rule, InjectionRule) else pattern)
            for rule in rules
            for pattern in rule.pattern
        ]
        self._blocks = [rule for rule in rules if isinstance(rule, SecretRule) and rule.until]
        # Without Hyperscan, each pattern costs a pass of its own.
        hints = [(hint, view) for view, own in HINTS for hint in (["|".join(own)] if compiling.is_foreign else own)]
        self._views = {index: view for index, (_, view) in enumerate(hints, len(self._patterns))}
        outlines = [(pattern, outline_of(pattern)) for _, pattern in self._patterns]
        self._sought = [Sought(outline or pattern, bool(outline)) for pattern, outline in outlines]
        self._matched = prefilter_for([*self._sought, *(Sought(hint, True, True) for hint, _ in hints)], compiling)

    def scan(
        self, data: bytes, author: Author, look_behind: int = 0, carry: str = "", *, is_glance: bool = False
    ) -> Scan:
        """The first `look_behind` bytes were judged before, so only findings that end after them count."""
        matched = self._matched(data)
        if not (matched or carry) and (data.isascii() or not author):
            return CLEAN
        findings, carry = self._as_written(data, matched, author, look_behind, carry, is_glance)
        if is_glance and any(finding.end > look_behind for finding in findings):
            matched = {}
        if encoded := list(self._encoded(data, matched, author)):
            findings = _joined(findings, encoded, data)
        return Scan([finding for finding in findings if finding.end > look_behind] if look_behind else findings, carry)

    def _as_written(
        self, data: bytes, matched: Matched, author: Author, behind: int, carry: str, is_glance: bool
    ) -> Scan:
        findings: list[Finding] = []
        if author:
            findings += self._injections(data, matched, author, behind)
            findings += [] if data.isascii() else self._in_disguise(data, author, behind)
        headers: dict[str, list[tuple[int, int]]] = {}
        for rule, matches in self._matches_of(SecretRule, data, matched):
            if rule.until:
                headers.setdefault(rule.id, []).extend(header.span() for header in matches)
            elif not is_glance:
                findings += find_secrets(rule, matches, data)
            elif not findings:
                findings += islice((found for found in find_secrets(rule, matches, data) if found.end > behind), 1)
        rule_id, _, state = carry.partition(" ")
        carry = ""
        for rule in self._blocks if headers or rule_id else ():
            opened = [(start, end, Block(rule)) for start, end in openings(rule, data, headers.get(rule.id, ()))]
            if rule.id == rule_id:
                opened = [(0, behind, Block(rule, state)), *(entry for entry in opened if entry[1] > behind)]
            carry = _follow_blocks(opened, data, findings) or carry
        return Scan(findings, carry)

    def _matches_of(self, family: type[Rule], data: bytes, matched: Matched) -> Iterator[tuple[Rule, Iterator[Any]]]:
        """For each pattern that the first pass reported, its matches, which are sought only as they are taken."""
        for index, blocks in matched.items():
            if index < len(self._patterns) and isinstance(rule := self._patterns[index][0], family):
                matches = compiled(self._patterns[index][1]).finditer
                stretches = stretches_around(blocks, data) if self._sought[index].is_located else [(0, len(data))]
                yield rule, chain.from_iterable(starmap(partial(matches, data), stretches))

    def _injections(self, data: bytes, matched: Matched, author: Author, look_behind: int) -> list[Finding]:
        found: dict[str, Finding | None] = {}
        for rule, matches in self._matches_of(InjectionRule, data, matched):
            if not found.get(rule.id) and (author == "other" or not rule.data_only):
                found[rule.id] = find_injection(rule, matches, data, look_behind, is_from_user=author == "user")
        return list(filter(None, found.values()))

    def _in_disguise(self, data: bytes, author: Author, look_behind: int) -> list[Finding]:
        if not (text := b"\n\0\n".join(disguises.unfolded(data))):
            return []
        found = [
            replace(each, start=0, end=len(data)) for each in self._injections(text, self._matched(text), author, 0)
        ]
        # Undoing a disguise loses positions, so the look-behind is scanned again to learn what was already reported.
        known = {old.rule.id for old in self.scan(data[:look_behind], author).findings} if found and look_behind else ()
        return [finding for finding in found if finding.rule.id not in known]

    def _encoded(self, data: bytes, matched: Matched, author: Author) -> Iterator[Finding]:
        """What the lines with a hint hold once they are decoded. A secret is its bytes as they are written."""
        for view_of in dict.fromkeys(self._views[index] for index in matched if index in self._views):
            blocks = set().union(*(found for index, found in matched.items() if self._views.get(index) is view_of))
            excerpt = Excerpt(data, stretches_around(blocks, data))
            view = view_of(excerpt.text)
            for found in self._as_written(view.plain, self._matched(view.plain), author, 0, "", False).findings:
                for span in view.written(found.start, found.end) if found.end > found.start else ():
                    start, end = excerpt.written(*span)
                    is_secret = found.rule.family == "secret"
                    target = data[start:end].decode(errors="replace") if is_secret else found.target
                    yield Finding(found.rule, target, start, end)


def _joined(plain: list[Finding], encoded: list[Finding], data: bytes) -> list[Finding]:
    """Read as written, a secret may run on into the escape that ends it."""
    ends = {found.start: found.end for found in encoded if found.rule.family == "secret"}
    kept = [
        found
        for found in plain
        if found.rule.family != "secret"
        or found.end <= (end := ends.get(found.start, found.end))
        or data[end] != _BACKSLASH
    ]
    seen = {(found.rule.id, found.start, found.end) for found in kept}
    return kept + [found for found in encoded if (found.rule.id, found.start, found.end) not in seen]


def _follow_blocks(opened: list[tuple[int, int, Block]], data: bytes, findings: list[Finding]) -> str:
    """Adds each private key's lines, up to its footer or the next header. Returns the state of a key left open."""
    carry, footer = "", -1
    limits = [start for start, _, _ in opened[1:]] + [len(data)]
    for (_, start, block), limit in zip(opened, limits, strict=False):
        if footer < start:
            footer = match.start() if (match := compiled(block.rule.until).search(data, start)) else len(data)
        findings += block.lines(data, start, min(footer, limit))
        carry = block.carry if footer == len(data) else ""
    return carry
