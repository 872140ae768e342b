"""Includes, and what `policy check` finds."""

import pytest

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.operator.apply import apply
from defenseclaw_engine.operator.in_force import policy_in
from defenseclaw_engine.operator.policy_check import check_config, check_files, check_here, require_loadable
from defenseclaw_engine.operator.profiles import plan_allow
from defenseclaw_engine.operator.trusting import plan_distrust, plan_trust
from defenseclaw_engine.policy.trust import read_trust

TEAM = """\
acp:
  default_profile: team
  profiles:
    team:
      mode: action
      block_at: high
      rule_packs: [packs/acme.yaml]
      network: {allow: [a.example]}
tests:
  - {surface: command, text: shipit, action: block, rule: ACME-SHIP}
  - {surface: content, text: "ghp_{alnum:36}", action: redact}
"""
PACK = """\
rules:
  - id: ACME-SHIP
    family: command
    severity: high
    title: Deploy
    reason: This deploys.
    programs: [shipit]
    match: [sudo shipit]
    no_match: [echo shipit]
"""


@pytest.fixture
def team(rig):
    (packs := rig.home / "policy/packs").mkdir(parents=True)
    (packs / "acme.yaml").write_text(PACK)
    (file := rig.home / "policy/team.yaml").write_text(TEAM)
    rig.configure("include: [~/policy/team.yaml]\n")
    return file


def test_our_own_changes_go_to_config_yaml_and_add_to_what_is_included(rig, operator, team):
    operator.setup()
    apply(data_dir := DataDir(rig.data_dir), lambda draft: plan_allow(draft, "team", "host", "b.example"))
    assert (team.read_text(), operator.modes()) == (TEAM, {"zed/kiro": "action"})
    assert "a.example" not in rig.config.read_text() and "mode" not in rig.config.read_text()
    sources = {(each.key, str(each.value)): each.source for each in policy_in(data_dir, None).values()}
    assert sources["network.allow", "a.example"] == f"{team}:8"
    assert sources["network.allow", "b.example"].startswith(f"{rig.config}:")
    assert (sources["block_at", "high"], sources["confirm_at", "high"]) == (f"{team}:6", "default")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "config.yaml:4: include: .*team.yaml does not exist"),
        ("\n", "config.yaml:4: include: .*team.yaml is empty"),
        ("\ninclude: ../.defenseclaw/config.yaml", "team.yaml:2: include: .* leads back to itself"),
        ("acp:\n\tmode: action", "team.yaml:2: not valid YAML: it is indented with a tab"),
        ("profiles: {}", "team.yaml:1: profiles: this key belongs under `acp`"),
        ("deployment_mode: user", "team.yaml:1: deployment_mode: only config.yaml"),
        (
            "acp:\n  profiles:\n    a:\n      network:\n        deny: [ok.example,\n          no way]",
            "team.yaml:6: acp.profiles.a.network.deny",
        ),
    ],
)
def test_a_bad_include_is_refused_with_its_line(rig, team, text, message):
    team.unlink() if text is None else team.write_text(text)
    with pytest.raises(DefenseClawError, match=message):
        load_config(DataDir(rig.data_dir))


def test_a_sound_policy_passes_and_nothing_is_written(rig, team):
    before = sorted(rig.home.rglob("*"))
    for report in check_here(DataDir(rig.data_dir)), check_files(DataDir(rig.data_dir), [team]):
        assert (report.problems, report.tests, report.examples) == ([], 2, 2)
    assert sorted(rig.home.rglob("*")) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("block_at: high", "block_at: critical", "team.yaml:10: tests: expected block from ACME-SHIP, and got confirm"),
        (
            "block_at: high",
            "block_at: high\n      exceptions: [{rule: CMD-GIT-FORCEPUSH}]",
            ":7: acp.profiles.team.exceptions.rule: there is no rule CMD-GIT-FORCEPUSH; did you mean `CMD-GIT-FORCE-PUSH`?",
        ),
        (
            "block_at: high",
            "block_at: high\n      confirm_at: critical",
            ":7: acp.profiles.team.confirm_at: has no effect",
        ),
        ("block_at: high", "block_at: high\n      allowed_agents: [opencod]", "did you mean `opencode`?"),
        ("{allow:", "{mode: open, allow:", ":8: acp.profiles.team.network.allow: has no effect"),
        ("  profiles:", "  block_at: low\n  profiles:", ":3: acp.block_at: this key belongs in a profile"),
        ("default_profile: team", "default_profile: teams", ":2: acp.default_profile: there is no profile 'teams'"),
        ("action: redact", "action: hide", ":11: tests.action: "),
        ("[sudo shipit]", "[shipit2]", "acme.yaml:8: rules.match: ACME-SHIP does not match this example"),
    ],
    ids=range(9),
)
def test_a_mistake_is_found_with_its_line(rig, team, old, new, message):
    for file in team, team.parent / "packs/acme.yaml":
        file.write_text(file.read_text().replace(old, new))
    assert message in check_files(DataDir(rig.data_dir), [team]).problems[0]


def test_status_shares_the_check(rig, operator, team):
    operator.setup()
    rig.config.write_text(rig.config.read_text() + "denied_paths: [~/finance]\n")
    assert "denied_paths: this key belongs in a profile" in check_config(DataDir(rig.data_dir)).mistakes[0]
    assert operator.problems() == {"zed/kiro": ""}
    (team.parent / "packs/acme.yaml").write_text(PACK.replace("high", "huge"))
    assert "acme.yaml:4" in operator.problems()["zed/kiro"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (".defenseclaw.yaml", "denied_path:", ":1: denied_path: unknown key"),
        (".defenseclaw.yaml", "network: {alow: []}", ":1: network.alow: unknown key"),
        (".defenseclaw.yaml", "block_at: []", ":1: block_at: Input should be"),
        (".defenseclaw.yaml", "denied_paths: [a, null]", ":1: denied_paths: Input should be"),
        (".defenseclaw.yaml", "version: 2", ":1: version: this release reads version 1"),
        (".defenseclaw.yml", "denied_paths: [a]", "is never read; rename it"),
        (
            "../.defenseclaw/config.yaml",
            "gateway:\n  notify: {urls: ['slak://a/b']}",
            ":2: gateway.notify.urls: no service",
        ),
    ],
    ids=range(7),
)
def test_a_slip_is_found_here_and_by_the_files_name(rig, monkeypatch, name, text, message):
    (file := rig.workspace / name).write_text(text)
    monkeypatch.chdir(rig.workspace)
    for report in check_here(DataDir(rig.data_dir)), check_files(DataDir(rig.data_dir), [file]):
        assert message in report.problems[0]


def test_an_emptied_include_fails_its_own_check(rig, team):
    team.write_text("\n")
    assert "team.yaml is empty" in check_files(DataDir(rig.data_dir), [team]).problems[0]


@pytest.mark.parametrize(
    ("family", "message"), [("", "is missing"), ("family: comand", "should be one of .*'command'")]
)
def test_a_policy_with_a_broken_pack_is_not_shown_as_in_force(rig, team, family, message):
    (team.parent / "packs/acme.yaml").write_text(PACK.replace("family: command", family))
    with pytest.raises(DefenseClawError, match=rf"acme.yaml:\d: rules.family: {message}"):
        require_loadable(DataDir(rig.data_dir))


def test_trust_can_be_revoked_while_the_file_is_gone(rig):
    (file := rig.workspace / ".defenseclaw.yaml").write_text("block_at: critical")
    data_dir, folder = DataDir(rig.data_dir), str(rig.workspace)
    apply(data_dir, lambda draft: plan_trust(draft, policy_in(data_dir, folder)))
    file.unlink()
    apply(data_dir, lambda draft: plan_distrust(draft, policy_in(data_dir, folder)))
    assert read_trust(data_dir).files == {}
