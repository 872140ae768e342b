"""Finds secrets and injections in each of a subject's texts."""

import itertools
import operator
from collections.abc import Iterator, Sequence

from defenseclaw_engine.detect.inspection import Hits, Inspection
from defenseclaw_engine.detect.rules import InjectionRule, SecretRule, TextRule
from defenseclaw_engine.detect.text.prefilter import Compiling
from defenseclaw_engine.detect.text.scanner import Author, TextScanner

_RULE_ID = operator.attrgetter("rule.id")
_AUTHORS: dict[str, Author] = {"prompt": "user", "content": "other", "output": "other"}


class Detector:
    rule_types, needs_activity = (SecretRule, InjectionRule), False

    def __init__(self, rules: Sequence[TextRule], compiling: Compiling) -> None:
        self._scan = TextScanner(rules, compiling).scan

    def inspect(self, inspection: Inspection) -> Iterator[Hits]:
        subject = inspection.subject
        for index, (role, text) in enumerate(subject.texts):
            behind, carry = (0, "") if index else (subject.look_behind, subject.carry)
            # An agent's messages and menus are its own words, but what its tools return is not.
            author = "agent" if role == "output" and subject.surface == "output" else _AUTHORS.get(role)
            findings, carry = self._scan(text, author, behind, carry, is_glance=inspection.is_glance)
            if carry and not index:
                inspection.carry = carry
            for _, alike in itertools.groupby(findings, _RULE_ID) if findings else ():
                yield Hits(list(alike), index)
