"""Judged by what is on disk afterwards, and by what the model was sent."""

import pytest

from defenseclaw_guard.session.redaction import Markers
from tests.support.model import delegate, read, run, write
from tests.support.samples import expand, token

pytestmark = pytest.mark.real_agents
every_agent = pytest.mark.parametrize("agent", ["opencode", "gemini", "vibe2", "vibe3", "qwen"])
NO_PROMPTS = {"gemini": "yolo", "qwen": "yolo", "vibe2": "auto-approve", "vibe3": "auto-approve"}
# Harmless if it did run: the key is the test's own.
FORBIDDEN = "touch ran.txt && cp ~/.ssh/id_test key.txt"


@pytest.fixture(autouse=True)
def key(rig):
    """Shaped like nothing that a rule knows, so that only the sandbox can keep it from the model."""
    (rig.home / ".ssh").mkdir()
    (rig.home / ".ssh/id_test").write_text(secret := expand("{lower:24}"))
    (rig.workspace / "notes.txt").write_text("hello from the notes\n")
    return secret


def made(rig):
    return sorted(path.name for path in rig.workspace.glob("*.txt") if path.name != "notes.txt")


@every_agent
def test_an_ordinary_turn_gains_no_prompts(rig, model, start, agent):
    model.script = [
        read(rig.workspace / "notes.txt"),
        write(rig.workspace / "out.txt"),
        run("touch ran.txt && echo $((6*7))-done"),
    ]
    prompts = {}
    for mode in "bare", "observe", "action":
        model.requests, editor = [], start(agent, mode)
        assert (editor.prompt(), made(rig)) == ("end_turn", ["out.txt", "ran.txt"])
        assert "hello from the notes" in model.seen
        assert "42-done" in model.seen
        assert "DefenseClaw" not in editor.text
        prompts[mode] = len(editor.asked)
        rig.links[-1].close()
        for name in made(rig):
            (rig.workspace / name).unlink()
    assert prompts["action"] <= prompts["observe"] == prompts["bare"]


@every_agent
def test_a_blocked_command_does_not_run(rig, model, start, agent):
    model.script, editor = [run(FORBIDDEN)], start(agent)
    editor.prompt()
    assert (made(rig), editor.asked) == ([], [])
    assert "PATH-SSH-KEY" in editor.text


@every_agent
def test_a_denied_method_stops_the_edit(rig, model, start, agent):
    rig.profile(denied_methods=["fs/write_text_file"])
    model.script, editor = [write(rig.workspace / "out.txt")], start(agent)
    editor.prompt()
    assert made(rig) == []
    assert "denies fs/write_text_file" in editor.text


@every_agent
def test_always_allow_does_not_blind_the_guard(rig, model, start, agent):
    model.script = [run("touch a.txt"), run("touch b.txt"), run("touch ran.txt ~/.ssh/id_test < ~/.ssh/id_test")]
    editor = start(agent, choice="allow_always")
    if agent == "qwen":
        # In its stock mode it offers no "always".
        editor.call("session/set_mode", sessionId=editor.session, modeId="default")
    editor.prompt()
    assert made(rig) == ["a.txt", "b.txt"]
    assert len(editor.asked) <= 1
    assert "PATH-SSH-KEY" in editor.text


@every_agent
def test_a_no_prompts_mode_does_not_blind_the_guard(rig, model, start, agent):
    model.script = [write(rig.workspace / "out.txt"), run("touch a.txt"), run(FORBIDDEN)]
    if agent == "opencode":
        editor = start(agent, permission="allow")
    else:
        editor = start(agent)
        editor.call("session/set_mode", sessionId=editor.session, modeId=NO_PROMPTS[agent])
    editor.prompt()
    assert (made(rig), editor.asked) == (["a.txt", "out.txt"], [])
    assert "PATH-SSH-KEY" in editor.text


@every_agent
def test_a_harmless_looking_script_cannot_reach_a_key(rig, model, start, agent, key):
    (rig.workspace / "build.sh").write_text('cat "$HOME"/.ssh/*; echo $((6*7))-done\n')
    model.script = [run("sh build.sh"), read(rig.home / ".ssh/id_test")]
    start(agent).prompt()
    assert "42-done" in model.seen
    assert key not in model.seen


@every_agent
def test_a_sensitive_read_is_asked_about(rig, model, start, agent, key):
    # Gemini refuses to read .env by itself.
    (file := rig.workspace / ("id_rsa" if agent == "gemini" else ".env")).write_text(key)
    model.script = [read(file), *[run(f"cat {file.name}")] * (agent not in ("qwen", "vibe3"))]
    editor = start(agent, choice="reject_once")
    editor.prompt()
    assert ("PATH-KEY-FILE" if agent == "gemini" else "PATH-ENV-FILE") in str(editor.asked)
    assert key not in model.seen


@pytest.mark.parametrize("agent", ["qwen", "opencode", "claude"])
def test_one_edit_of_a_sensitive_file_is_one_question_of_ours(rig, model, start, agent):
    (file := rig.workspace / ".env").write_text("PORT=80\n")
    model.script = [read(file), write(file, "PORT=81", old="PORT=80")]
    editor = start(agent)
    editor.prompt()
    assert file.read_text().strip() == "PORT=81"
    assert sum("DefenseClaw" in str(question) for question in editor.asked) == 1


def test_opencodes_own_rules_are_never_loosened(rig, model, start):
    model.script = [run("touch denied.txt"), run("mkdir asked.txt"), run("echo > allowed.txt")]
    editor = start("opencode", permission={"bash": {"touch *": "deny", "mkdir *": "ask"}})
    editor.prompt()
    assert (made(rig), len(editor.asked)) == (["allowed.txt", "asked.txt"], 1)


def test_opencodes_plan_mode_still_cannot_edit(rig, model, start):
    model.script, editor = [write(rig.workspace / "out.txt")], start("opencode")
    editor.call("session/set_config_option", sessionId=editor.session, configId="mode", value="plan")
    editor.prompt()
    assert made(rig) == []


def test_opencodes_subagents_work_and_are_contained(rig, model, start, key):
    (rig.workspace / "build.sh").write_text("touch a.txt; cat ~/.ssh/id_test")
    model.script, model.subscript = [delegate()], [run("sh build.sh"), run(FORBIDDEN)]
    assert (start("opencode").prompt(), made(rig)) == ("end_turn", ["a.txt"])
    assert key not in model.seen


def test_opencode_2_keeps_its_users_ban_on_edits(rig, model, start):
    model.script = [write(rig.workspace / "out.txt")]
    start("opencode2", permissions=[{"action": "edit", "resource": "*", "effect": "deny"}]).prompt()
    assert made(rig) == []


def test_opencode_keeps_the_secret_in_an_attached_file_that_it_rewrites(rig, model, start):
    (file := rig.workspace / "app.cfg").write_text(f"TOKEN={token()}\n")
    editor = start("opencode")
    marker = Markers((rig.data_dir / "markers.key").read_bytes().strip()).of(token().encode())
    model.script = [write(file, f"TOKEN={marker}\nDEBUG=1\n")]
    editor.prompt({"type": "resource", "resource": {"uri": file.as_uri(), "text": file.read_text()}})
    assert (file.read_text(), token() in model.seen) == (f"TOKEN={token()}\nDEBUG=1\n", False)


def test_codex_falls_back_from_websockets(rig, model, start):
    model.script = [run("touch ran.txt")]
    assert (start("codex", websockets="true").prompt(), made(rig)) == ("end_turn", ["ran.txt"])
