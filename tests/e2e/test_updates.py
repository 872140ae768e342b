"""New code for an agent, accepted or not in the editor."""

import os
import pty
import subprocess

import pytest

from tests.support import frames as f
from tests.support.rig import wait_for

MODES = {"currentModeId": "default", "availableModes": [{"id": "default"}, {"id": "plan"}]}


def release(rig, version):
    """An npm package whose program leaves a trace when it runs."""
    (package := rig.home / "node_modules/qwen").mkdir(parents=True, exist_ok=True)
    (package / "package.json").write_text(f'{{"version": "{version}"}}')
    program = rig.stand_in.read_text().replace("import json", f"open('ran-{version}', 'w')\nimport json", 1)
    (package / "cli").write_text(program)
    (package / "cli").chmod(0o755)
    return package / "cli"


@pytest.fixture
def entry(rig):
    setup = "defenseclaw acp setup --client zed --agent qwen --activate --agent-binary"
    (entry,) = rig.json(setup, release(rig, "0.24.4"))["results"][0]["entries"]
    link = rig.launch(entry)
    link.call("initialize", {"protocolVersion": 1}, {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}})
    link.call("session/new", {"cwd": str(rig.workspace), "mcpServers": []}, {"sessionId": "old", "modes": MODES})
    release(rig, "0.24.5")
    return entry


def ask(link, id, method, **params):
    link.editor.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    return link.editor.until_reply(id)[-1]["result"]


def waiting(rig, entry):
    """Returns a guard whose question is open under a prompt, its session's id, and the question."""
    link = rig.spawn(entry)
    assert ask(link, 0, "initialize", protocolVersion=1)["agentCapabilities"] == {"loadSession": True}
    opened = ask(link, 1, "session/new", cwd=str(rig.workspace), mcpServers=[])
    assert opened["modes"] == MODES
    link.editor.send(
        f.request(2, "session/set_mode", opened["sessionId"], modeId="plan"), f.prompt(3, "Go.", opened["sessionId"])
    )
    assert link.editor.recv()["id"] == 2
    return link, opened["sessionId"], link.editor.recv()


def serve(link, method, **result):
    request = link.agent.recv()
    assert request["method"] == method
    link.agent.send(f.result(request["id"], **result))
    return request["params"]


def test_one_click_accepts_it_and_the_prompt_goes_on(rig, entry):
    link, session, question = waiting(rig, entry)
    assert "Qwen 0.24.4 → 0.24.5" in question["params"]["toolCall"]["title"]
    assert not (rig.workspace / "ran-0.24.5").exists()
    link.editor.send(f.answer(question, "allow_once"))
    serve(link.attach(), "initialize", protocolVersion=1)
    link.agent.send(f.chunk("Early. ", "real"))
    serve(link, "session/new", sessionId="real", modes=MODES)
    assert serve(link, "session/set_mode") == {"sessionId": "real", "modeId": "plan"}
    assert serve(link, "session/prompt", stopReason="end_turn")["sessionId"] == "real"
    *updates, reply = link.editor.until_reply(3)
    assert ({update["params"]["sessionId"] for update in updates}, reply["result"]) == (
        {session},
        {"stopReason": "end_turn"},
    )
    assert (f.text_of(updates), updates[-1]["params"]["update"]["currentModeId"]) == ("Early. ", "plan")
    rig.run("defenseclaw acp verify")
    assert "accepted the agent 0.24.4" in rig.run("defenseclaw events --json").stdout

    later = rig.launch(entry).open()
    assert (
        later.call("session/load", {"sessionId": session, "cwd": "/", "mcpServers": []}, {})["params"]["sessionId"]
        == "real"
    )


def test_not_now_runs_nothing_and_asks_again(rig, entry):
    link, session, question = waiting(rig, entry)
    link.editor.send(f.answer(question, "reject_once"))
    assert "has not started the agent" in f.text_of(link.editor.until_reply(3))
    link.editor.send(f.prompt(4, "Go.", session))
    assert link.editor.recv()["method"] == "session/request_permission"
    link.process.stdin.close()
    assert (link.process.wait(10), (rig.workspace / "ran-0.24.5").exists()) == (0, False)
    assert "0.24.4 → 0.24.5" in rig.run("defenseclaw acp refresh --yes").stdout


def test_a_yes_is_for_the_version_that_was_shown(rig, entry):
    link, _, question = waiting(rig, entry)
    release(rig, "0.24.6")
    link.editor.send(f.answer(question, "allow_once"))
    assert "changed since it was pinned" in link.editor.until_reply(3)[-1]["error"]["message"]
    assert (link.process.wait(10), list(rig.workspace.glob("ran-0.24.[56]"))) == (1, [])


def test_a_session_that_the_new_agent_will_not_open_fails_its_prompt(rig, entry):
    link, _, question = waiting(rig, entry)
    link.editor.send(f.answer(question, "allow_once"))
    serve(link.attach(), "initialize", protocolVersion=1)
    refusal = {"code": -32000, "message": "Sign in."}
    link.agent.send({"jsonrpc": "2.0", "id": link.agent.recv()["id"], "error": refusal})
    assert link.editor.until_reply(3)[-1]["error"] == refusal


def status_of(rig):
    return rig.json("defenseclaw acp status")["bindings"]["zed/qwen"]


def test_record_starts_it_in_action_mode_and_stop_does_not_and_status_agrees(rig, entry):
    assert "0.24.4 → 0.24.5; accept it in the editor" in status_of(rig)["problems"][0]
    rig.profile(mode="action", agent_updates="stop")
    rig.run("defenseclaw-gateway restart")
    assert "changed since it was pinned" in rig.spawn(entry).startup_error()
    assert "editor" not in status_of(rig)["problems"][0]
    rig.profile(mode="action", agent_updates="record")
    rig.run("defenseclaw-gateway restart")
    rig.launch(entry).open()
    status = status_of(rig)
    assert (status["healthy"], status["drift"][0]["tolerated"]) == (True, True)
    assert "commands" not in status["coverage"]["enforced"]
    assert "0.24.5 has not been measured" in status["coverage"]["reported"][0]
    assert "0.24.4 \\u2192 0.24.5" in rig.run("defenseclaw events --json").stdout.replace("→", "\\u2192")


def test_a_yes_covers_the_profile_s_other_bindings_and_no_more(rig, entry):
    setup = f"defenseclaw acp setup --agent qwen --agent-binary {release(rig, '0.24.4')} --client"
    rig.run(setup, "acpx"), rig.run(setup, "jetbrains", "--profile", "strict")
    release(rig, "0.24.5")
    link, _, question = waiting(rig, entry)
    link.editor.send(f.answer(question, "allow_once"))
    link.attach()
    bindings = rig.json("defenseclaw acp status")["bindings"]
    assert [name for name, binding in bindings.items() if not binding["healthy"]] == ["jetbrains/qwen"]


@pytest.mark.parametrize(
    ("policy", "typed", "recorded"),
    [("ask", "y", "accepted the agent"), ("ask", "", None), ("stop", "y", None), ("record", "", "changed since")],
)
def test_a_sign_in_with_a_changed_agent(rig, policy, typed, recorded):
    rig.profile(agent_updates=policy)
    rig.setup("--activate")
    rig.install("kiro-cli", '#!/bin/sh\necho new "$@"\n')
    entry, (ours, theirs) = rig.entry(), pty.openpty()
    os.write(ours, f"{typed}\n".encode())
    argv = [entry["command"], *entry["args"], "login"]
    done = subprocess.run(argv, stdin=theirs, env=rig.env, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert (done.stdout, "accept Kiro" in done.stderr) == ("new acp login\n" if recorded else "", policy == "ask")
    wait_for(lambda: (recorded or "is stopped") in rig.run("defenseclaw events --json").stdout)


def test_claims_are_for_the_measured_version_and_fall_when_an_action_goes_unjudged(rig, entry):
    def coverage():
        return rig.json("defenseclaw acp status")["bindings"]["zed/qwen"]["coverage"]

    rig.run("defenseclaw acp refresh --yes")
    assert "commands" not in coverage()["enforced"] and "0.24.5 has not been measured" in coverage()["reported"][0]
    release(rig, "0.24.4"), rig.run("defenseclaw acp refresh --yes")
    assert "commands" in coverage()["enforced"]
    link = rig.launch(entry).open().begin_turn()
    link.agent.send(
        f.update("tool_call", toolCallId="c", kind="execute", rawInput={"command": "ls"}, status="completed")
    )
    link.agent.send(f.result("turn", stopReason="end_turn"))
    assert "before it could check" in f.text_of(link.editor.until_reply("turn"))
    assert "commands" not in coverage()["enforced"] and "file edits" in coverage()["enforced"]
