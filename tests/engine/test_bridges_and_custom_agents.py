import json

import pytest

from defenseclaw_engine.agents.catalog import agent_for
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.launch.launchers import code_behind
from defenseclaw_engine.operator.status import read_status
from tests.support.bindings import npm_package


def test_a_bridge_needs_the_flag_once(operator):
    rig = operator.rig
    launcher = rig.install("claude-agent-acp")
    assert "--allow-bridge" in rig.run("defenseclaw acp setup --client zed --agent claude", status=1).stderr
    assert operator.problems() == {}
    assert "third party" in rig.setup("--allow-bridge", agent="claude").stdout
    operator.setup("claude", mode="action")
    launcher.write_text(launcher.read_text() + "# updated")
    assert operator.modes() == {}
    operator.refresh()
    assert operator.modes() == {"zed/claude": "action"}
    assert rig.launch(rig.entry("DefenseClaw · Claude Agent")).open().agent_args == []
    operator.remove("zed", "claude")
    with pytest.raises(DefenseClawError, match="--allow-bridge"):
        operator.setup("claude")


def test_adopting_a_bridge_needs_the_flag(operator):
    rig = operator.rig
    rig.install("codex-acp")
    operator.write_entries(Codex={"command": "npx", "args": ["@zed-industries/codex-acp", "-c", "x=1"]})
    assert "--allow-bridge" in rig.run("defenseclaw acp adopt --yes", status=1).stderr
    assert operator.classes() == {"Codex": ("bridge", "codex")}
    rig.run("defenseclaw acp adopt --yes --allow-bridge")
    assert operator.classes() == {"Codex": ("guarded", "codex")}
    assert rig.launch(rig.entry("Codex")).open().agent_args == ["-c", "x=1"]


@pytest.mark.parametrize(("changed", "is_drift"), [("sdk", True), ("@v/core", True), ("peer", True), ("other", False)])
def test_the_pin_covers_what_a_bridge_depends_on_and_no_more(operator, changed, is_drift):
    modules = operator.rig.home / "node_modules"
    launcher = npm_package(modules, "bridge", dependencies={"sdk": "1", "../..": "1"})
    npm_package(modules, "sdk", optionalDependencies={"@v/core": "1", "@v/mac": "1"}, peerDependencies={"peer": "1"})
    npm_package(modules, "@v/core", dependencies={"bridge": "1"})
    npm_package(modules, "peer", dependencies=["damaged"])
    npm_package(modules, "other")
    operator.setup("claude", allow_bridge=True, agent_binary=str(launcher))
    (modules / changed / "index.js").write_text("changed")
    assert (f"{changed}/index.js" in operator.problems()["zed/claude"]) == is_drift


def test_the_life_of_a_custom_agent(operator):
    rig, key = operator.rig, "DefenseClaw · my-agent"
    launcher = rig.install("homegrown")
    done = rig.setup("--custom-agent", "--agent-binary", launcher, "--", "serve", "--mode", "a b", agent="my-agent")
    assert "untested" in done.stdout
    launcher.write_text(launcher.read_text() + "# updated")
    assert "the agent changed" in operator.problems()["zed/my-agent"]
    operator.refresh()
    rig.settings.unlink()
    rig.setup(agent="my-agent")
    assert rig.launch(rig.entry(key)).open().agent_args == ["serve", "--mode", "a b"]
    assert operator.classes() == {key: ("guarded", "my-agent")}

    rig.setup("--activate", "--custom-agent", "--agent-binary", launcher, "--", "acp", agent="my-agent")
    assert rig.entry(key)["args"][-3:] == ["--", str(launcher), "acp"]
    status = json.loads(rig.run("defenseclaw acp status").stdout)["bindings"]["zed/my-agent"]
    assert (status["healthy"], status["kind"], status["mode"]) == (True, "custom", "action")
    assert "untested" in " ".join(status["notes"])

    launcher.unlink()
    assert "--agent-binary" in operator.refresh()[0].summary
    operator.remove("zed", "my-agent")
    assert operator.problems() == {}


@pytest.mark.parametrize(
    "name", ["", "My Agent", "../x", "a/b", "a.b", "-x", "9", "é", "x\n", "x" * 41, "x" * 300, "claude", "kiro"]
)
def test_a_bad_name_for_a_custom_agent_changes_nothing(operator, name):
    before = operator.files()
    with pytest.raises(DefenseClawError, match=r"cannot name an agent|is in the catalog"):
        operator.setup(name, custom_agent=True, agent_binary=str(operator.rig.stand_in))
    assert operator.files() == before


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [("mine", 1, "--custom-agent"), ("mine --custom-agent", 2, "--agent-binary"), ("kiro -- x", 2, "--custom-agent")],
)
def test_a_half_given_custom_agent_names_the_missing_flag(operator, words, status, says):
    assert says in operator.rig.run(f"defenseclaw acp setup --client zed --agent {words}", status=status).stderr


@pytest.mark.parametrize(
    ("key", "command", "says"),
    [
        ("Gemini", "kiro-cli", "zed/custom-gemini"),
        ("3 Wise Bots!", "kiro-cli", "zed/custom-3-wise-bots"),
        ("助手", "kiro-cli", "zed/custom,"),
        ("Script", "node", "Only node itself is pinned"),
        ("Local", "./kiro-cli", "another file in each project"),
        ("Gone", "gone", "no local `gone`"),
    ],
)
def test_an_unknown_entry_is_adopted_only_when_named(operator, key, command, says):
    operator.rig.install("node")
    operator.write_entries(**{key: {"command": command, "args": ["serve"]}})
    assert operator.adopt() == []
    with pytest.raises(DefenseClawError, match="there is no entry 'Typo'"):
        operator.adopt(custom_entries=["Typo"])
    (outcome,) = operator.adopt(custom_entries=[key])
    assert says in " ".join([outcome.summary, *outcome.details])


@pytest.mark.parametrize(
    ("name", "program", "own"),
    [("mine", "bot2-acp", ["~/.mine", "~/.bot2"]), ("config", "bot2", ["~/.bot2"]), ("git", "cargo", [])]
    + [("mine", program, ["~/.mine"]) for program in ("docker", "uv", "ssh", "aws", "python3.12", "bash")],
)
def test_a_custom_agent_does_not_get_another_program_s_folders(name, program, own):
    assert agent_for(name, f"/usr/bin/{program}").state_folders[::4] == own


@pytest.mark.parametrize("how", ["env", "shell"])
def test_a_core_that_the_entry_names_is_pinned_and_nothing_is_claimed_for_it(operator, how):
    rig = operator.rig
    bridge = npm_package(rig.home / "node_modules", "@agentclientprotocol/codex-acp", version="2.14.1")
    (rig.home / "bin/codex-acp").symlink_to(bridge)
    core = rig.install("codex")
    entries = {
        "env": {"command": "codex-acp", "env": {"CODEX_PATH": str(core)}},
        "shell": {"command": "sh", "args": ["-c", f"CODEX_PATH={core} codex-acp"]},
    }
    operator.write_entries(Codex=entries[how])
    operator.adopt(allow_bridge=True, mode="action")
    (status,) = read_status(operator.data_dir).bindings
    assert (status.healthy, "commands" in status.coverage.enforced) == (True, False)
    assert "CODEX_PATH has not been measured" in status.coverage.reported[0]
    core.write_text("changed")
    assert str(core) in operator.problems()["zed/codex"]


def test_a_core_that_is_looked_up_on_path_is_said_to_be_unpinned(operator):
    operator.rig.install("codex-acp")
    operator.write_entries(Codex={"command": "codex-acp", "env": {"CODEX_PATH": "codex"}})
    assert "CODEX_PATH names is not pinned" in operator.adopt(allow_bridge=True)[0].details[-1]


def test_an_interpreter_s_script_is_pinned_and_removal_forgets_the_memo(operator):
    node, script = operator.rig.install("node"), operator.rig.install("bot.js", "1")
    operator.setup("mine", custom_agent=True, agent_binary=str(node), agent_args=("--no-warnings", str(script)))
    script.write_text("2")
    assert "bot.js" in operator.rig.spawn(operator.rig.entry("DefenseClaw · mine")).update_question()
    operator.refresh()
    operator.rig.launch(operator.rig.entry("DefenseClaw · mine")).open()
    assert (memo := operator.data_dir.acp / "zed-mine.memo.json").exists()
    operator.remove("zed", "mine")
    assert not memo.exists()


@pytest.mark.parametrize(
    ("name", "place", "version"),
    [
        ("opencode", "Cellar/opencode/1.19.5_1/bin/opencode", "1.19.5"),
        ("opencode", "external_agents/registry/opencode/v_1.19.5_0a_1b/opencode", "1.19.5"),
        ("claude", "share/claude/versions/2.1.3", "2.1.3"),
        ("goose", "versions/node/v22.1.0/bin/goose", ""),
        ("node", "versions/node/v22.1.0/bin/node", ""),
    ],
)
def test_a_native_program_has_the_version_that_its_folder_names(tmp_path, name, place, version):
    (tmp_path / name).symlink_to(tmp_path / place)
    assert code_behind(tmp_path / name).version == version
