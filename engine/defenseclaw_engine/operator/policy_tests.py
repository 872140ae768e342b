"""Runs a file's `tests:`, and the examples of a pack's rules."""

from collections.abc import Callable, Iterator

from pydantic import ConfigDict

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.yaml_file import Section, YamlFile
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.detect.book import Pack, RuleBook
from defenseclaw_engine.detect.examples import case_of, expand
from defenseclaw_engine.model.vocabulary import Action, ScanSurface
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.operator.policy_lint import unknown_rule
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.secrets import KNOWN_VALUE

_DENIED_IN_EXAMPLES = ("~/private",)


class Case(Section):
    surface: ScanSurface
    text: str
    action: Action
    # One of the rules that must match.
    rule: str = ""
    # The file that the text comes from.
    path: str = ""
    profile: str = ""
    name: str = ""


class _Cases(Section):
    model_config = ConfigDict(extra="ignore")

    tests: tuple[Case, ...] = ()


def run_tests(file: YamlFile, trial_for: Callable[[str], Trial]) -> Iterator[str]:
    """For each, what is wrong, or nothing. `trial_for` takes a case's profile."""
    for at, case in enumerate(file.validate(_Cases).tests):
        try:
            trial = trial_for(case.profile)
            verdict = trial.verdict(case.surface, expand(case.text), path=case.path)
        except DefenseClawError as error:
            yield str(file.fault(["tests", at], str(error)))
            continue
        got, why = verdict.action + f" from {', '.join(verdict.rule_ids)}" * bool(verdict.rule_ids), ""
        if case.rule and case.rule not in (known := [*trial.judge.rules.rules, KNOWN_VALUE.id]):
            why = unknown_rule(case.rule, known)
        elif verdict.action != case.action or (case.rule and case.rule not in verdict.rule_ids):
            expected = case.action + f" from {case.rule}" * bool(case.rule)
            why = f"{case.name}: " * bool(case.name) + f"expected {expected}, and got {got}"
        yield why and str(file.fault(["tests", at], why))


def run_examples(file: YamlFile, rules: RuleBook, workspace: Workspace) -> Iterator[str]:
    """For each, what is wrong, or nothing. `rules` hold the pack's."""
    trial = Trial(Judge(Profile(denied_paths=_DENIED_IN_EXAMPLES), "action", rules), workspace)
    for index, rule in enumerate(file.validate(Pack).rules):
        for key, examples, wrong in ("match", rule.match, "does not match"), ("no_match", rule.no_match, "matches"):
            for at, example in enumerate(examples):
                matches = rule.id in trial.matching_rules(*case_of(rule, example))
                is_right = matches == (key == "match")
                yield "" if is_right else str(file.fault(["rules", index, key, at], f"{rule.id} {wrong} this example"))
