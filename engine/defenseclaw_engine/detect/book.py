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
from defenseclaw_engine.detect.rules import MAX_PATTERN_BYTES, Rule, compiled
from defenseclaw_engine.detect.text.prefilter import BadPattern, Compiling
from defenseclaw_engine.detect.text.terms import with_terms_expanded
from defenseclaw_engine.model.subject import Subject

BUILT_IN_PACKS = sorted(Path(__file__).with_name("packs").glob("*.yaml"))
_DETECTORS: list[type[Detector]] = [
    importlib.import_module(f"{detectors.__name__}.{module.name}").Detector
    for module in pkgutil.iter_modules(detectors.__path__)
]
_AnyRule: Any = functools.reduce(operator.or_, (kind for detector in _DETECTORS for kind in detector.rule_types))
_FOREIGN_PATTERN_BYTES, _FOREIGN_PACK_STEPS = 1 << 18, 10_000


class Pack(Section):
    version: Literal[1] = 1
    rules: tuple[Annotated[_AnyRule, Field(discriminator="family")], ...]
    # For `policy check`.
    tests: Any = Field(default=None, exclude=True)


def pack_file(path: Path) -> YamlFile:
    if (data := read_bytes(path)) is None:
        raise DefenseClawError(f"the rule pack {path} does not exist; fix `rule_packs` in its profile")
    return YamlFile(data, path)


def read_pack(path: Path) -> tuple[YamlFile, tuple[Rule, ...]]:
    """A built-in one."""
    file = pack_file(path)
    file.value = with_terms_expanded(file.value)
    return file, file.validate(Pack).rules


def _detectors_for(rules: Sequence[Rule], compiling: Compiling) -> list[Detector]:
    shares = ((detector, [rule for rule in rules if type(rule) in detector.rule_types]) for detector in _DETECTORS)
    return [detector(share, compiling) for detector, share in shares if share]


class RuleBook:
    def __init__(self, packs: list[Sequence[Rule]], running: list[Detector], compiling: Compiling) -> None:
        self.rules, self._detectors, self._compiling = (
            {rule.id: rule for pack in packs for rule in pack},
            running,
            compiling,
        )
        self._packs = packs
        self._text_detectors = [detector for detector in running if not detector.needs_activity]

    @classmethod
    def built_in(cls, cache: Path | None, *, writes_cache: bool = True) -> "RuleBook":
        compiling = Compiling(cache, writes_cache)
        rules = [rule for path in BUILT_IN_PACKS for rule in read_pack(path)[1]]
        return cls([rules], _detectors_for(rules, compiling), compiling)

    @classmethod
    def of_packs(cls, dumped: list[object], cache: Path | None) -> "RuleBook":
        packs: list[Sequence[Rule]] = [Pack.model_validate(pack).rules for pack in dumped]
        compiling = Compiling(cache)
        return cls(packs, [detector for rules in packs for detector in _detectors_for(rules, compiling)], compiling)

    @functools.cached_property
    def packs(self) -> list[bytes]:
        """As JSON, without their examples."""
        examples = {"rules": {"__all__": {"match", "no_match"}}}
        packs = (Pack.model_construct(rules=tuple(rules)) for rules in self._packs)
        return [pack.model_dump_json(exclude=examples, exclude_unset=True).encode() for pack in packs]

    def extended(self, file: YamlFile, *, is_foreign: bool = False, may_repeat_ids: bool = False) -> "RuleBook":
        """With an operator's pack. It is compiled apart, so that editing it does not recompile ours."""
        rules, size = file.validate(Pack).rules, 0
        seen = {rule.id for pack in self._packs[: 1 if may_repeat_ids else None] for rule in pack}
        for index, rule in enumerate(rules):
            if rule.id in seen:
                raise file.fault(["rules", index, "id"], f"another rule is called {rule.id}")
            seen.add(rule.id)
            size += _check_patterns(file, index, rule, _FOREIGN_PATTERN_BYTES if is_foreign else MAX_PATTERN_BYTES)
            if is_foreign and size > _FOREIGN_PACK_STEPS:
                raise file.fault(["rules", index], "with this rule, the patterns are too slow for a project's pack")
        try:
            added = _detectors_for(rules, self._compiling._replace(is_foreign=is_foreign))
        except BadPattern as error:
            owners = [index for index, rule in enumerate(rules) for _ in getattr(rule, "pattern", ())]
            raise file.fault(["rules", owners[error.index], "pattern"], f"not a usable pattern: {error}") from None
        return RuleBook([*self._packs, rules], self._detectors + added, self._compiling)

    def inspect(self, inspection: Inspection) -> list[Hits]:
        found: list[Hits] = []
        for detector in self._detectors if inspection.subject.activity else self._text_detectors:
            found += detector.inspect(inspection)
        return found

    def secrets_in(self, data: bytes) -> list[Finding]:
        found = self.inspect(Inspection(Subject("protocol", [("verbatim", data)])))
        return [finding for hits in found for finding in hits.findings]


def _check_patterns(file: YamlFile, index: int, rule: Rule, max_bytes: int) -> int:
    """Returns the size of their programs."""
    size = 0
    for field in rule.pattern_fields:
        given = getattr(rule, field)
        for pattern in [given] if isinstance(given, str) else given:
            try:
                size += compiled(pattern, max_bytes).programsize
            except re2.error as error:
                problem = error.args[0].decode(errors="replace")
                raise file.fault(["rules", index, field], f"not a valid RE2 pattern: {problem[:200]}") from None
    return size


NO_RULES = RuleBook([], [], Compiling())
