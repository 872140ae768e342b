"""Sessions, turns and actions, as `defenseclaw sessions` tells them."""

import os
import signal

from tests.support import frames as f
from tests.support.incident import end_turn
from tests.support.rig import wait_for
from tests.support.samples import token


def report(link, id, command, **end):
    link.agent.send(
        f.update("tool_call", toolCallId=id, kind="execute", title="Shell", rawInput={"command": command}),
        f.update("tool_call_update", toolCallId=id, status="completed", **end),
    )
    link.editor.recv(), link.editor.recv()


def turns(rig, ending="done"):
    wait_for(lambda: rig.json("defenseclaw sessions")["sessions"])
    return wait_for(lambda: (found := rig.json("defenseclaw sessions s1")["turns"])[-1]["ending"] == ending and found)


def told(turn):
    return [(action["summary"], action["allowed_by"], action["outcome"]) for action in turn["actions"]]


def test_a_question_its_answer_and_the_report_are_one_action(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(f.may_run(1, "pytest -q"))
    link.editor.send(f.answer(link.editor.recv(), "allow_once"))
    link.agent.recv()
    report(link, "c1", "pytest -q", rawOutput={"exit_code": 1})
    link.agent.send(f.may_run(2, "make docs"))
    link.editor.send(f.answer(link.editor.recv(), "reject_once"))
    link.agent.recv()
    link.agent.send(f.may_run(3, "cat ~/.ssh/id_test"))
    link.agent.recv()
    end_turn(link)

    (turn,) = turns(rig)
    assert sorted(told(turn)) == [
        ("ran pytest -q, exit 1", "user", "allowed"),
        ("was not allowed to run cat ~/.ssh/id_test", "", "blocked"),
        ("was not allowed to run make docs", "", "declined"),
    ]
    (session,) = rig.json("defenseclaw sessions")["sessions"]
    assert [session[name] for name in ("project", "turns", "actions", "blocked")] == [str(rig.workspace), 1, 3, 1]


def test_a_long_command_is_kept_whole_without_its_secret_and_a_cut_is_marked(rig):
    link = rig.guarded("observe").begin_turn()
    report(link, "a", long := f"echo {'word ' * 2000}{token()}; rm -r build")
    report(link, "b", long * 3)
    end_turn(link)
    whole, cut = (action["target"] for action in turns(rig)[0]["actions"] if action["verb"] == "run")
    assert whole.startswith("echo word") and whole.endswith("; rm -r build") and len(whole) > 10_000
    assert len(cut.encode()) <= 16_500 and "cut" in cut[-60:]
    assert token() not in rig.run("defenseclaw events --json").stdout


def test_a_write_to_a_sensitive_file_has_its_path(rig):
    link = rig.guarded("observe").begin_turn()
    link.agent.send(f.request(1, "fs/write_text_file", path=f"{rig.workspace}/.env", content="A=1"))
    link.editor.send(f.result(link.editor.recv()["id"]))
    link.agent.recv()
    end_turn(link)
    assert [action["summary"] for action in turns(rig)[0]["actions"]] == ["edited .env"]


def test_stop_cancels_the_turn_and_nothing_more_starts_even_in_observe_mode(rig):
    link = rig.guarded("observe").begin_turn()
    turns(rig, "running")
    rig.run("defenseclaw sessions stop s1")
    assert link.agent.recv()["method"] == "session/cancel"
    link.agent.send(f.request(1, "terminal/create", command="make"))
    assert "error" in link.agent.recv()
    assert "An operator stopped it" in f.text_of(end_turn(link, reason="cancelled"))
    wait_for(lambda: not rig.json("defenseclaw sessions")["sessions"][0]["running"])
    assert "nothing to stop" in rig.run("defenseclaw sessions stop s1", status=1).stderr
    link.begin_turn("next").agent.send(f.request(2, "terminal/create", command="make"))
    assert link.editor.recv()["id"] == 2


def test_a_turn_whose_guard_was_killed_is_not_running(rig):
    link = rig.guarded().begin_turn()
    turns(rig, "running")
    os.killpg(link.process.pid, signal.SIGKILL)
    assert len(turns(rig, "interrupted")) == 1


def test_a_turn_can_be_stopped_after_the_gateway_restarts(rig):
    link = rig.guarded().begin_turn()
    turns(rig, "running")
    rig.run("defenseclaw-gateway restart")
    assert len(turns(rig, "running")) == 1
    rig.run("defenseclaw sessions stop s1")
    assert link.agent.recv()["method"] == "session/cancel"


def test_an_id_that_is_unknown_or_ambiguous_is_refused(rig):
    rig.guarded("action", "s1", "s2").begin_turn().begin_turn("other", "s2")
    wait_for(lambda: len(rig.json("defenseclaw sessions")["sessions"]) == 2)
    assert "several" in rig.run("defenseclaw sessions s", status=1).stderr
    assert "no session" in rig.run("defenseclaw sessions x", status=1).stderr


def test_exports_use_the_words_of_the_v8_schema(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(f.may_run(1, "git push --force"))
    link.editor.recv()
    records = wait_for(lambda: "confirm" in str(found := rig.records()) and found)
    assert {record["body"].get("defenseclaw.guardrail.mode") for record in records} - {None} == {"enforce"}
    assert "attempted" not in {record["outcome"] for record in records}
    assert all(all(record["correlation"].values()) for record in records)
