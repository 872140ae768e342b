"""Loads rule packs, and holds the rules that one profile uses."""

import functools
import importlib
import operator
import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import re2
from pydantic import Field

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.yaml_file import Section, YamlFile
from defenseclaw_engine.detect import detectors
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Detector, Hits, Inspection
from defenseclaw_engine.detect.rules import Rule, compiled
from defenseclaw_engine.detect.text.prefilter import BadPattern
from defenseclaw_engine.model.subject import Subject

BUILT_IN_PACKS = sorted(Path(__file__).with_name("packs").glob("*.yaml"))
_DETECTORS: list[type[Detector]] = [
    importlib.import_module(f"{detectors.__name__}.{module.name}").Detector
    for module in pkgutil.iter_modules(detectors.__path__)
]
_AnyRule: Any = functools.reduce(operator.or_, (kind for detector in _DETECTORS for kind in detector.rule_types))


class Pack(Section):
    version: Literal[1] = 1
    rules: tuple[Annotated[_AnyRule, Field(discriminator="family")], ...]


def read_pack(path: Path) -> tuple[YamlFile, tuple[Rule, ...]]:
    if (data := read_bytes(path)) is None:
        raise DefenseClawError(f"the rule pack {path} does not exist; fix `rule_packs` in config.yaml")
    file = YamlFile(data, path)
    return file, file.validate(Pack).rules


def _detectors_for(rules: Sequence[Rule], cache: Path | None) -> list[Detector]:
    shares = ((detector, [rule for rule in rules if type(rule) in detector.rule_types]) for detector in _DETECTORS)
    return [detector(share, cache) for detector, share in shares if share]


class RuleBook:
    def __init__(self, packs: list[Sequence[Rule]], running: list[Detector], cache: Path | None) -> None:
        self.rules, self._detectors, self._cache = {rule.id: rule for pack in packs for rule in pack}, running, cache
        self._packs = packs
        self._text_detectors = [detector for detector in running if not detector.needs_activity]

    @classmethod
    def built_in(cls, cache: Path | None) -> "RuleBook":
        rules = [rule for path in BUILT_IN_PACKS for rule in read_pack(path)[1]]
        return cls([rules], _detectors_for(rules, cache), cache)

    @classmethod
    def of_packs(cls, dumped: list[object], cache: Path | None) -> "RuleBook":
        packs: list[Sequence[Rule]] = [Pack.model_validate(pack).rules for pack in dumped]
        return cls(packs, [detector for rules in packs for detector in _detectors_for(rules, cache)], cache)

    @functools.cached_property
    def packs(self) -> list[bytes]:
        """As JSON, without their examples."""
        examples = {"rules": {"__all__": {"match", "no_match"}}}
        packs = (Pack.model_construct(rules=tuple(rules)) for rules in self._packs)
        return [pack.model_dump_json(exclude=examples, exclude_unset=True).encode() for pack in packs]

    def extended(self, path: Path) -> "RuleBook":
        """With an operator's pack. It is compiled apart, so that editing it does not recompile ours."""
        file, rules = read_pack(path)
        seen = set(self.rules)
        for index, rule in enumerate(rules):
            if rule.id in seen:
                raise file.fault(["rules", index, "id"], f"another rule is called {rule.id}")
            seen.add(rule.id)
            _check_patterns(file, index, rule)
        try:
            added = _detectors_for(rules, self._cache)
        except BadPattern as error:
            owners = [index for index, rule in enumerate(rules) for _ in getattr(rule, "pattern", ())]
            raise file.fault(["rules", owners[error.index], "pattern"], f"not a usable pattern: {error}") from None
        return RuleBook([*self._packs, rules], self._detectors + added, self._cache)

    def inspect(self, inspection: Inspection) -> list[Hits]:
        found: list[Hits] = []
        for detector in self._detectors if inspection.subject.activity else self._text_detectors:
            found += detector.inspect(inspection)
        return found

    def secrets_in(self, data: bytes) -> list[Finding]:
        found = self.inspect(Inspection(Subject("protocol", [("verbatim", data)])))
        return [finding for hits in found for finding in hits.findings]


def _check_patterns(file: YamlFile, index: int, rule: Rule) -> None:
    for field in rule.pattern_fields:
        given = getattr(rule, field)
        for pattern in [given] if isinstance(given, str) else given:
            try:
                compiled(pattern)
            except re2.error as error:
                problem = error.args[0].decode(errors="replace")
                raise file.fault(["rules", index, field], f"not a valid RE2 pattern: {problem}") from None
