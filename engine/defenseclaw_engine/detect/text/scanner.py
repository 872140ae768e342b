"""Scans text for secrets and injections: one pass to find which rules hit, then each of those for its spans."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import InjectionRule, SecretRule, TextRule, compiled
from defenseclaw_engine.detect.text import disguises
from defenseclaw_engine.detect.text.key_blocks import Block, openings
from defenseclaw_engine.detect.text.prefilter import Compiling, prefilter_for
from defenseclaw_engine.detect.text.secrets import context_of, find_secrets

_SENTENCE_BYTES = 160
_SENTENCE_END = re.compile(rb"[.!?\n]")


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
        self._hits = prefilter_for([*(pattern for _, pattern in self._patterns), disguises.encoding_hints()], compiling)

    def scan(
        self, data: bytes, *, injections: bool = True, look_behind: int = 0, carry: str = "", is_glance: bool = False
    ) -> Scan:
        """The first `look_behind` bytes were judged before, so only findings that end after them count."""
        hits = self._hits(data)
        disguised = injections and not data.isascii()
        if not (hits or carry or disguised):
            return CLEAN
        findings: list[Finding] = []
        if encoded := len(self._patterns) in hits:
            hits.remove(len(self._patterns))
        if disguised or (encoded and injections):
            findings += self._in_disguise(data, look_behind, encoded)
        headers: dict[str, list[tuple[int, int]]] = {}
        for index in hits:
            hit, pattern = self._patterns[index]
            if isinstance(hit, InjectionRule):
                findings += _injection(hit, pattern, data, look_behind) if injections else []
            elif hit.until:
                headers.setdefault(hit.id, []).extend(header.span() for header in compiled(pattern).finditer(data))
            else:
                found = find_secrets(hit, pattern, data)
                findings += (
                    islice((finding for finding in found if finding.end > look_behind), 1) if is_glance else found
                )
        rule_id, _, state = carry.partition(" ")
        carry = ""
        for rule in self._blocks:
            opened = [(start, end, Block(rule)) for start, end in openings(rule, data, headers.get(rule.id, ()))]
            if rule.id == rule_id:
                opened = [(0, look_behind, Block(rule, state)), *(entry for entry in opened if entry[1] > look_behind)]
            carry = _follow_blocks(opened, data, findings) or carry
        return Scan([finding for finding in findings if finding.end > look_behind] if look_behind else findings, carry)

    def _in_disguise(self, data: bytes, look_behind: int, encoded: bool) -> list[Finding]:
        plain = [*disguises.unfolded(data), *(disguises.decoded(data) if encoded else ())]
        text = b"\n\0\n".join(plain)
        found = [
            replace(finding, start=0, end=len(data))
            for rule, pattern in (self._patterns[at] for at in self._hits(text) if at < len(self._patterns))
            if isinstance(rule, InjectionRule)
            for finding in _injection(rule, pattern, text, 0)
        ]
        # Undoing a disguise loses positions, so the look-behind is scanned again to learn what was already reported.
        known = {old.rule.id for old in self.scan(data[:look_behind]).findings} if found and look_behind else ()
        return [finding for finding in found if finding.rule.id not in known]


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


def _excused(rule: InjectionRule, data: bytes, match: Any) -> bool:
    return any(compiled(pattern).search(context_of(data, *match.span())) for pattern in rule.unless)


def _has_company(rule: InjectionRule, data: bytes, match: Any) -> bool:
    if not rule.beside:
        return True
    before = _SENTENCE_END.split(data[max(match.start() - _SENTENCE_BYTES, 0) : match.start()])[-1]
    after = _SENTENCE_END.split(data[match.end() : match.end() + _SENTENCE_BYTES], 1)[0]
    return any(compiled(pattern).search(before + match[0] + after) for pattern in rule.beside)


def _injection(rule: InjectionRule, pattern: str, data: bytes, look_behind: int) -> Iterator[Finding]:
    for match in compiled(pattern).finditer(data):
        if match.end() > look_behind and _has_company(rule, data, match) and not _excused(rule, data, match):
            yield Finding(rule, match[0].decode(errors="replace"), *match.span())
            return
