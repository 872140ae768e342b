"""Every built-in rule's own examples."""

import pytest

from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.detect.book import BUILT_IN_PACKS, read_pack
from defenseclaw_engine.model.workspace import find_workspace
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.policy.judge import Judge
from tests.support.samples import expand

RULES = [rule for pack in BUILT_IN_PACKS for rule in read_pack(pack)[1]]


def matches(rules, home, rule, example):
    surface, text = "command" if rule.family in ("command", "path") else "content", expand(example)
    if rule.family == "path" and text.startswith(("read ", "write ")):
        surface, text = text.split(" ", 1)
    place = find_workspace([home / "project"], guard_files=[home / ".defenseclaw", home / ".config/zed/settings.json"])
    judge = Judge(Profile(denied_paths=["~/private"]), "action", rules)
    return rule.id in Trial(judge, place).verdict(surface, text, tainted=True).rule_ids


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_examples(rules, home, rule):
    assert rule.match
    assert rule.no_match
    assert [example for example in rule.match if not matches(rules, home, rule, example)] == []
    assert [example for example in rule.no_match if matches(rules, home, rule, example)] == []


def test_ids_are_unique():
    assert len({rule.id for rule in RULES}) == len(RULES)
