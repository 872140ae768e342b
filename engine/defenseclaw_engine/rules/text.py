"""Scans text for secrets and injections: one pass to find which rules hit, then each of those for its spans."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from defenseclaw_engine.rules import disguises
from defenseclaw_engine.rules.finding import Finding
from defenseclaw_engine.rules.models import InjectionRule, SecretRule, TextRule, compile_pattern
from defenseclaw_engine.rules.prefilter import Prefilter
from defenseclaw_engine.rules.secrets import Block, is_real

compiled = functools.cache(compile_pattern)

_CONTEXT_BYTES = 80
_SENTENCE_BYTES = 160
_SENTENCE_END = re.compile(rb"[.!?\n]")


class Scan(NamedTuple):
    findings: list[Finding]
    carry: str = ""


CLEAN = Scan([])


class TextScanner:
    def __init__(self, rules: Sequence[TextRule], cache: Path | None) -> None:
        self._patterns = [
            (rule, disguises.fold_pattern(pattern) if isinstance(rule, InjectionRule) else pattern)
            for rule in rules
            for pattern in rule.pattern
        ]
        self._blocks = {rule.id: rule for rule in rules if isinstance(rule, SecretRule) and rule.until}
        self._prefilter = Prefilter([*(pattern for _, pattern in self._patterns), disguises.encoding_hints()], cache)

    def scan(self, data: bytes, *, injections: bool = True, look_behind: int = 0, carry: str = "") -> Scan:
        """Only findings that end after the first `look_behind` bytes count; those were judged before."""
        hits = self._prefilter.hits(data)
        disguised = injections and not data.isascii()
        if not (hits or carry or disguised):
            return CLEAN
        findings: list[Finding] = []
        if encoded := len(self._patterns) in hits:
            hits.remove(len(self._patterns))
        if disguised or (encoded and injections):
            findings += self._in_disguise(data, look_behind, encoded)
        rule_id, _, state = carry.partition(" ")
        carry, resumed_to = "", 0
        if rule := self._blocks.get(rule_id):
            carry = self._follow(block := Block(rule, state), data, look_behind, findings)
            resumed_to = block.end
        for index in hits:
            hit, pattern = self._patterns[index]
            if isinstance(hit, InjectionRule):
                findings += _injection(hit, pattern, data, look_behind) if injections else []
            elif hit.until:
                carry = self._open_blocks(hit, pattern, data, resumed_to, findings) or carry
            else:
                findings += _secrets(hit, pattern, data)
        return Scan([finding for finding in findings if finding.end > look_behind], carry)

    def _in_disguise(self, data: bytes, look_behind: int, encoded: bool) -> list[Finding]:
        plain = [*disguises.unfolded(data), *(disguises.decoded(data) if encoded else ())]
        text = b"\n\0\n".join(plain)
        found = [
            finding._replace(start=0, end=len(data))
            for rule, pattern in (self._patterns[at] for at in self._prefilter.hits(text) if at < len(self._patterns))
            if isinstance(rule, InjectionRule)
            for finding in _injection(rule, pattern, text, 0)
        ]
        # Positions do not survive unmasking, so what was reported before is found by looking again.
        known = {old.rule.id for old in self.scan(data[:look_behind]).findings} if found and look_behind else ()
        return [finding for finding in found if finding.rule.id not in known]

    def _open_blocks(self, rule: SecretRule, pattern: str, data: bytes, done: int, findings: list[Finding]) -> str:
        carry = ""
        for header in compiled(pattern).finditer(data):
            if header.end() > done:
                carry = self._follow(block := Block(rule), data, header.end(), findings)
                done = block.end
        return carry

    @staticmethod
    def _follow(block: Block, data: bytes, start: int, findings: list[Finding]) -> str:
        # No key is longer than this, and a bounded search keeps many unclosed headers linear.
        footer = compiled(block.rule.until).search(data, start, start + (1 << 16))
        findings += block.lines(data, start, footer.start() if footer else len(data))
        return "" if footer else block.carry


def _excused(rule: TextRule, data: bytes, match: Any) -> bool:
    """`unless` sees the match with what comes before it on its line."""
    if not rule.unless:
        return False
    start = max(match.start() - _CONTEXT_BYTES, 0)
    context = data[max(data.rfind(b"\n", start, match.start()) + 1, start) : match.end()]
    return any(compiled(pattern).search(context) for pattern in rule.unless)


def _secrets(rule: SecretRule, pattern: str, data: bytes) -> Iterator[Finding]:
    regex = compiled(pattern)
    for match in regex.finditer(data):
        start, end = next((span for n in range(regex.groups) if (span := match.span(n + 1))[0] >= 0), match.span())
        # A rule that matches bytes must not cut a character in two.
        while start and data[start] & 0xC0 == 0x80:
            start -= 1
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end += 1
        value = data[start:end]
        if value and is_real(rule, value) and not _excused(rule, data, match):
            yield Finding(rule, value.decode(errors="replace"), start, end)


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
