import json
import shlex
import sys

import pytest

from defenseclaw_engine.agents.catalog import report
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import EDITORS
from tests.support.rig import wait_for

KIRO = ["agent_servers", "DefenseClaw · Kiro"]


def entry_of(line):
    command, *args = shlex.split(line)
    return {"command": command, "args": args}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gemini --experimental-acp", ("adoptable", "gemini")),
        ("npx -y @google/gemini-cli@latest --acp", ("adoptable", "gemini")),
        ("npx --package @github/copilot copilot --acp --stdio", ("adoptable", "copilot")),
        ("uvx --from 'hermes-agent[acp]==1' hermes-acp", ("adoptable", "hermes")),
        ("uvx --python 3.12 openhands acp", ("adoptable", "openhands")),
        ("node /lib/node_modules/@qwen-code/qwen-code/cli.js --acp", ("adoptable", "qwen")),
        ("/usr/bin/env -u X A=1 /opt/bin/opencode acp", ("adoptable", "opencode")),
        ("bash -lc '. ~/.nvm/nvm.sh && exec npx opencode-ai acp 2>/dev/null'", ("adoptable", "opencode")),
        ("fish -c 'set -x PATH (dirname x) $PATH; exec gemini --acp'", ("adoptable", "gemini")),
        ("sh -c 'if true; then gemini --acp; fi'", ("adoptable", "gemini")),
        ("sh -c '2>/dev/null'", ("foreign", None)),
        ("'junie --acp'", ("adoptable", "junie")),
        ("/opt/cursor/agent acp", ("adoptable", "cursor")),
        ("agent acp", ("foreign", None)),
        ("Gemini.CMD --acp", ("adoptable", "gemini")),
        ("gemini", ("foreign", None)),
        ("kiro-cli-chat acp", ("adoptable", "kiro")),
        ("npx -y @opencode/cli@2 acp", ("adoptable", "opencode")),
        ("npx @github/copilot-language-server@latest --acp", ("adoptable", "copilot")),
        ("npx @github/copilot-language-server --stdio", ("foreign", None)),
        ("sh -c 'echo \"gemini --acp\"'", ("foreign", None)),
        ("npx @zed-industries/claude-code-acp", ("bridge", "claude")),
        ("defenseclaw-acp --agent kiro -- kiro-cli acp", ("foreign", None)),
    ],
)
def test_classes(operator, line, expected):
    operator.write_entries(It=entry_of(line))
    assert operator.classes() == {"It": expected}


def test_a_file_named_like_the_guard_is_not_the_guard(operator):
    operator.setup()
    args = operator.rig.entry()["args"]
    operator.edit(
        ["agent_servers", "Fake"], {"command": str(operator.rig.install("defenseclaw-acp")), "args": args[2:]}
    )
    assert operator.classes() == {"Fake": ("unbound", "kiro"), KIRO[1]: ("guarded", "kiro")}


@pytest.mark.parametrize(
    "line",
    [
        "npx -y @google/gemini-cli --acp -m 'big one'",
        "env A=1 gemini --acp -m 'big one'",
        "sh -c 'A=1 exec gemini --acp -m \"big one\"'",
        "sh -c 'B=é; A=1 gemini --acp \\\n -m \"big one\" # a comment'",
        "sh -c 'export A=$((0+1)); cd . && ~/bin/gemini --acp -m big\\ one 2>/dev/null'",
    ],
)
def test_an_adopted_entry_launches_the_same_agent_through_the_guard(operator, line):
    rig = operator.rig
    operator.write_entries(Mine=entry_of(line) | {"env": {"KEY": "kept"}})
    operator.adopt()
    operator.setup("gemini", mode="action")
    assert operator.classes() == {"Mine": ("guarded", "gemini")}
    link = rig.launch(rig.entry("Mine")).open()
    assert link.agent_args == ["--acp", "-m", "big one"]
    assert (link.agent_env["KEY"], link.agent_env.get("A")) == ("kept", None if line.startswith("npx") else "1")
    wait_for(lambda: rig.events(agent="gemini", method="initialize"))


@pytest.mark.parametrize("word", ["a$", "a$; true", "$((1))", "<(x)", "--file=~/x", "$HOME/$X"])
def test_an_argument_that_cannot_be_written_back_is_not_adopted(operator, word):
    operator.write_entries(It={"command": "bash", "args": ["-c", f"gemini --acp {word}"]})
    assert "cannot be pinned" in operator.adopt()[0].summary


def test_what_cannot_be_adopted_says_why_and_does_not_stop_the_rest(operator):
    operator.write_entries(
        A=entry_of("npx opencode-ai acp"), B=entry_of("sh -c 'devin acp --model $M'"), C=entry_of("gemini --acp")
    )
    summaries = " ".join(outcome.summary for outcome in operator.adopt())
    assert "npm install -g opencode-ai" in summaries
    assert "cannot be pinned" in summaries
    assert operator.problems() == {"zed/gemini": ""}


def test_entries_in_zeds_overlays_share_one_binding(operator):
    direct = {"agent_servers": {"G": entry_of("gemini --acp")}}
    operator.rig.settings.write_text(json.dumps({**direct, "linux": direct, "profiles": {"work": direct}}))
    assert len(operator.adopt()) == 3
    assert operator.rig.settings.read_text().count("--contract-lock") == 3
    assert operator.problems() == {"zed/gemini": ""}


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("jetbrains", entry_of("gemini --acp")),
        ("vscode", entry_of("npx @google/gemini-cli --acp")),
        ("acpx", {"argv": ["env", "A=1", "gemini", "--acp"]}),
        ("acpx", {"command": "gemini --acp"}),
    ],
)
def test_every_editor(operator, client, entry):
    editor = EDITORS[client]
    file, original = editor.settings_path(), json.dumps({editor.section: {"g": entry}}, indent=4)
    file.parent.mkdir(parents=True)
    file.write_text(original)
    operator.adopt(), operator.setup(client=client)
    for written in json.loads(file.read_text())[editor.section].values():
        assert "type" not in written
        assert not ("argv" in written and "command" in written)
        command, *args = written.get("argv") or [written["command"], *written["args"]]
        assert command.startswith("/")
        operator.rig.launch({"command": command, "args": args}).open()
    operator.remove()
    assert file.read_text() == original


def test_jetbrains_own_registry_is_reported(operator):
    listing = {
        "agents": {"acp.registry.gemini": {}, "acp.registry.junie": {}},
        "disabledAgents": ["acp.registry.junie"],
    }
    file = EDITORS["jetbrains"].registry_file()
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(listing))
    assert operator.classes() == {"gemini": ("client_registry", "gemini")}


def test_promoting_one_agent_never_moves_another(operator):
    operator.setup("kiro"), operator.setup("devin"), operator.setup("kiro", mode="action")
    assert operator.modes() == {"zed/kiro": "action", "zed/devin": "observe"}
    (
        operator.remove("zed", "devin"),
        operator.setup("kiro", mode="action"),
        operator.setup("gemini"),
        operator.setup("kiro"),
    )
    assert operator.modes() == {"zed/kiro": "action", "zed/gemini": "observe"}


def test_setup_never_widens_an_allow_list(operator):
    operator.rig.profile(allowed_agents=["kiro"])
    with pytest.raises(DefenseClawError, match="does not admit zed/devin"):
        operator.setup("devin")


def test_the_editors_own_changes_are_not_drift(operator):
    operator.setup()
    operator.edit(["theme"], "Ayu"), operator.edit([*KIRO, "default_mode"], "plan"), operator.setup("devin")
    value = json.loads(operator.rig.settings.read_text())
    del value[KIRO[0]][KIRO[1]]["env"]
    operator.rig.settings.write_text(json.dumps(value))
    assert operator.problems() == {"zed/devin": "", "zed/kiro": ""}
    operator.rig.launch().open()


def node_package(home):
    package = home / "lib/node_modules/@scope/agent"
    package.mkdir(parents=True)
    (package / "cli.js").write_text("#!/usr/bin/env node\n")
    (package / "cli.js").chmod(0o755)
    (home / "launcher").symlink_to(package / "cli.js")
    return package / "core.js"


def python_package(home):
    package = home / "venv/lib/python3.11/site-packages/agent"
    package.mkdir(parents=True)
    (home / "launcher").write_text(f"#!{home}/venv/bin/python\nfrom agent.cli import main\n")
    return package / "core.py"


def shell_wrapper(home):
    (home / "launcher").write_text('#!/bin/sh\nbasedir=$(dirname "$0")\nexec node "$basedir/core.js" "$@"\n')
    return home / "core.js"


@pytest.mark.parametrize("install", [node_package, python_package, shell_wrapper])
def test_a_change_behind_the_launcher_stops_that_binding_alone(operator, home, install):
    operator.rig.profile(agent_updates="stop")
    code = install(home)
    code.write_text("one")
    (home / "launcher").chmod(0o755)
    operator.setup(agent_binary=str(home / "launcher")), operator.setup("devin")
    assert operator.rig.entry()["args"][-2] == str(home / "launcher")
    code.write_text("two")
    problems = operator.problems()
    assert problems["zed/devin"] == ""
    assert str(code) in problems["zed/kiro"]
    assert "defenseclaw acp refresh --client zed --agent kiro" in operator.rig.spawn().startup_error()
    operator.refresh()
    assert operator.problems()["zed/kiro"] == ""


@pytest.mark.parametrize(
    ("field", "value"), [("env", {"LD_PRELOAD": "x"}), ("type", "registry"), ("command", sys.executable + "3")]
)
def test_a_changed_entry_stops_that_binding_alone_and_setup_repairs_it(operator, field, value):
    operator.setup(), operator.setup("devin")
    before = operator.rig.entry()
    operator.edit([*KIRO, field], value)
    assert [pair for pair, problem in operator.problems().items() if problem] == ["zed/kiro"]
    assert "has a different" in operator.rig.spawn(before).startup_error()
    operator.setup()
    assert operator.problems()["zed/kiro"] == ""


def test_a_launch_that_differs_from_its_lock_is_refused(operator):
    operator.setup(mode="action")
    entry = operator.rig.entry()
    for args in (
        [*entry["args"], "--trust-all"],
        [arg.replace("action", "observe") if arg == "action" else arg for arg in entry["args"]],
    ):
        assert "does not match the contract lock" in operator.rig.spawn(entry | {"args": args}).startup_error()


def test_an_observing_profile_can_record_an_update_and_go_on(operator):
    rig = operator.rig
    rig.profile(agent_updates="record")
    operator.setup()
    rig.install("kiro-cli", rig.stand_in.read_text() + "# v2\n")
    rig.launch().open()
    assert "the agent changed" in rig.events(raw_action="alert")[0]["reason"]


def test_the_catalog_is_complete():
    agents = report()["agents"]
    assert (len(agents), sum(agent["kind"] == "bridge" for agent in agents)) == (21, 4)
    assert all(agent["source"].startswith("https://") and agent["reviewed"] and agent["evidence"] for agent in agents)
