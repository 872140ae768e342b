"""Loads rule packs, and holds the rules that one profile uses."""

from collections.abc import Sequence
from pathlib import Path

import re2

from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.files import read_bytes
from defenseclaw_engine.rules.commands import CommandRules
from defenseclaw_engine.rules.models import CommandRule, InjectionRule, Pack, PathRule, Rule, SecretRule, compiled
from defenseclaw_engine.rules.path_rules import PathRules
from defenseclaw_engine.rules.prefilter import BadPattern
from defenseclaw_engine.rules.text import CLEAN, Scan, TextScanner
from defenseclaw_engine.yaml_file import YamlFile

BUILT_IN_PACKS = sorted(Path(__file__).with_name("packs").glob("*.yaml"))


def read_pack(path: Path) -> tuple[YamlFile, tuple[Rule, ...]]:
    if (data := read_bytes(path)) is None:
        raise DefenseClawError(f"the rule pack {path} does not exist; fix `rule_packs` in config.yaml")
    file = YamlFile(data, path)
    return file, file.validate(Pack).rules


def _scanner(rules: Sequence[Rule], cache: Path | None) -> list[TextScanner]:
    text_rules = [rule for rule in rules if isinstance(rule, SecretRule | InjectionRule)]
    return [TextScanner(text_rules, cache)] if text_rules else []


class RuleBook:
    def __init__(self, rules: Sequence[Rule], scanners: list[TextScanner], cache: Path | None) -> None:
        self.rules = {rule.id: rule for rule in rules}
        self.commands = CommandRules([rule for rule in rules if isinstance(rule, CommandRule)])
        self.paths = PathRules([rule for rule in rules if isinstance(rule, PathRule)])
        self._scanners, self._cache = scanners, cache

    @classmethod
    def built_in(cls, cache: Path | None) -> "RuleBook":
        rules = [rule for path in BUILT_IN_PACKS for rule in read_pack(path)[1]]
        return cls(rules, _scanner(rules, cache), cache)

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
            scanners = _scanner(rules, self._cache)
        except BadPattern as error:
            owners = [i for i, r in enumerate(rules) if isinstance(r, SecretRule | InjectionRule) for _ in r.pattern]
            raise file.fault(["rules", owners[error.index], "pattern"], f"not a usable pattern: {error}") from None
        return RuleBook([*self.rules.values(), *rules], self._scanners + scanners, self._cache)

    def scan(self, data: bytes, injections: bool = True, look_behind: int = 0, carry: str = "") -> Scan:
        result = CLEAN
        for scanner in self._scanners:
            scan = scanner.scan(data, injections=injections, look_behind=look_behind, carry=carry)
            if scan is not CLEAN:
                result = Scan(result.findings + scan.findings, result.carry or scan.carry)
        return result


def _check_patterns(file: YamlFile, index: int, rule: Rule) -> None:
    for field in () if isinstance(rule, PathRule) else ("pattern", "unless", "beside", "until", "args", "input"):
        given = getattr(rule, field, ())
        for pattern in [given] if isinstance(given, str) else given:
            try:
                compiled(pattern)
            except re2.error as error:
                problem = error.args[0].decode(errors="replace")
                raise file.fault(["rules", index, field], f"not a valid RE2 pattern: {problem}") from None
