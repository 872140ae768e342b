"""What a project's file can and cannot do to a profile."""

import os
import random
from itertools import pairwise

import pytest
import yaml

from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.model.workspace import find_workspace
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.layering import flat_settings, layer, with_modes
from defenseclaw_engine.policy.project_files import project_files, with_history
from defenseclaw_engine.policy.trust import Trust, Trusted, digest_of
from tests.support.policies import EVERY_LOOSENING, TIGHT
from tests.support.samples import token

BASE = with_modes(Profile(**TIGHT), "action")
PACK = "rules:\n  - {{id: P-ONE, family: secret, severity: high, title: Badge, reason: A badge., pattern: '{}'}}\n"


@pytest.fixture
def folder(home):
    (project := home / "project").mkdir()
    return project


def written(folder, text):
    (folder / ".defenseclaw.yaml").write_text(text if isinstance(text, str) else yaml.safe_dump(text))
    return project_files([folder])


def trusting(files, at=1):
    return Trust(files={file.path: Trusted(digest_of(file), at) for file in files})


def test_every_key_of_a_profile_is_tried_and_none_loosens_without_trust(rules, folder):
    tried = flat_settings(Profile(**EVERY_LOOSENING))
    only_tighten = {"denied_methods", "denied_paths", "network.deny", "rule_packs"}
    assert {key for key, value in flat_settings(BASE).items() if tried[key] == value} <= only_tighten
    files = written(folder, EVERY_LOOSENING)

    untrusted = layer(BASE, rules, files, Trust())
    assert (untrusted.profile.model_dump(), untrusted.problems) == (BASE.model_dump(), [])
    assert layer(BASE, rules, files, None).profile.model_dump() == BASE.model_dump()
    loosened = {wish.key for wish in layer(BASE, rules, files, trusting(files)).having("loosens")}
    assert loosened == tried.keys() - only_tighten - {"allowed_clients", "allowed_agents"}


def test_what_tightens_needs_no_trust(rules, folder):
    layered = layer(with_modes(Profile(), "observe"), rules, written(folder, TIGHT | {"mode": "action"}), None)
    admitted = {"allowed_clients": (), "allowed_agents": ()}
    assert layered.profile.model_dump() == BASE.model_dump() | admitted
    assert (layered.refusal("zed", "kiro"), "leaves out zed/qwen" in layered.refusal("zed", "qwen")) == ("", True)


def test_an_edit_takes_no_limit_from_a_running_session_until_the_user_trusts_it(rules, folder):
    texts, rng = ["denied_paths: [a]", "denied_paths: [b]\nallowed_paths: [/srv]", "[", ""], random.Random(1)
    for _ in range(30):
        known, seen, trust = [], set(), trusting(written(folder, texts[1]))
        for text in (rng.choice(texts) for _ in range(rng.randrange(2, 40))):
            known = with_history(
                known, written(folder, text) if text else (folder / ".defenseclaw.yaml").unlink(True) or []
            )
            seen.add(text)
            profile = layer(BASE, rules, known, trust).profile
            assert {"a", "b"} & set(profile.denied_paths) == {
                name for name in "ab" if any(f"[{name}]" in t for t in seen)
            }
            assert not profile.allowed_paths or seen <= {texts[1], ""}
    known = with_history(known, files := written(folder, texts[1]))
    profile = layer(BASE, rules, known, trusting(files, 1 << 60)).profile
    assert ("a" in profile.denied_paths, profile.allowed_paths) == (False, ("/srv",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("block_at: low\nnetwork: [", ":3: not valid YAML"),
        ("block_at: low\nx: " + "[" * 50 + "]" * 50, ":2: is nested deeper"),
        ("- " * 30_000, ":1: "),
        ("#" * 70_000, "larger than the limit of 64 KiB"),
        (
            "a: &a [x,x,x,x,x,x,x,x]\n" + "".join(f"{b}: &{b} [{f'*{a},' * 8}]\n" for a, b in pairwise("abcdefgh")),
            "expands",
        ),
        ("- block_at", ":1: should be `key: value` lines"),
        ("x: !!python/object/apply:os.getpid []", ":1: not valid YAML"),
        ("\nacp: {profiles: {}}", ":2: acp: a project's file holds only a profile's keys"),
        ("rule_packs: [../outside.yaml]", ":1: rule_packs: "),
        ("rule_packs: [slow.yaml]", "slow.yaml:2: rules.pattern: not a valid RE2 pattern"),
    ],
    ids=range(10),
)
def test_a_broken_or_hostile_file_is_named_and_changes_nothing(rules, folder, text, message):
    (folder.parent / "outside.yaml").write_text(PACK.format("x"))
    (folder / "slow.yaml").write_text(PACK.format(r"\w{1000}" * 200))
    layered = layer(BASE, rules, written(folder, text), Trust())
    assert message in layered.problems[0]
    assert (layered.profile, layered.rules) == (BASE, rules)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("/etc/hostname", path)])
def test_only_a_regular_file_inside_the_project_is_read(rules, folder, make):
    make(folder / ".defenseclaw.yaml")
    (file,) = project_files([folder])
    assert file.data == b"" and layer(BASE, rules, [file], trusting([file])).problems == [file.problem]


def test_one_mistake_leaves_the_other_limits_in_force(rules, folder):
    layered = layer(
        BASE, rules, written(folder, "denied_path: [x]\nnetwork:\n  deny: [a.example, 'no way', b.example]"), None
    )
    assert [problem.partition(".yaml:")[2][:2] for problem in layered.problems] == ["1:", "3:"]
    assert layered.profile.network.deny == ("a.example", "b.example")


def test_a_projects_pack_and_its_slow_globs_apply(rules, folder):
    (folder / "pack.yaml").write_text(PACK.format(r"badge (\d{4})"))
    layered = layer(
        BASE, rules, written(folder, {"rule_packs": ["pack.yaml"], "denied_paths": ["**a" * 30 + "b"]}), None
    )
    trial = Trial(Judge(layered.profile, "action", layered.rules), find_workspace([folder]))
    assert trial.verdict("content", "my badge 1234").rule_ids == ["P-ONE"]
    assert [trial.verdict("read", f"{folder}/{'a' * 200}{end}").action for end in "bc"] == ["block", "allow"]


def test_an_exception_by_path_holds_only_for_files_that_are_really_there(rules, folder):
    (fixtures := folder / "tests/fixtures").mkdir(parents=True)
    (fixtures / "link").symlink_to(folder / "prod.yaml")
    files = written(folder, {"exceptions": [{"rule": "SEC-*", "paths": ["tests/fixtures/**"]}]})
    trial = Trial(Judge(layer(BASE, rules, files, trusting(files)).profile, "action", rules), find_workspace([folder]))
    paths = "tests/fixtures/a.json", "tests/fixtures/link", "tests/fixtures/../a.py", "../other/tests/fixtures/a", ""
    assert [trial.verdict("content", token(), path=path).action for path in paths] == ["allow", *["redact"] * 4]
