"""Checkpoints through the installed guard, and `diff` and `undo` as a user types them."""

import os
import signal
import subprocess

import pytest

from tests.support import frames
from tests.support.checkpoints import state_of, turn
from tests.support.rig import wait_for
from tests.support.samples import INJECTION


def test_turns_are_shown_and_undone_under_the_records_numbers(rig):
    (rig.workspace / "draft.txt").write_text("one\n")
    link = rig.guarded("action", "session-1")
    assert turn(link, "echo two >> draft.txt", "session-1") == ""
    assert link.run_as_agent(f"ls {rig.data_dir}/checkpoints/checkpoints.db")[0] != 0
    link.editor.send(frames.prompt("blocked", INJECTION, "session-1"))
    link.editor.until_reply("blocked")
    link.close()

    link = rig.launch()
    link.call("initialize", {"protocolVersion": 1}, {"protocolVersion": 1})
    link.call("session/load", {"sessionId": "session-1", "cwd": str(rig.workspace), "mcpServers": []}, {})
    before = state_of(rig.workspace)
    told = turn(link, r"rm draft.txt; printf '\033[2J' > $(printf 'odd\033\377'); echo : > .envrc", "session-1")
    assert "change what runs later" in told and ".envrc" in told
    after = state_of(rig.workspace)

    shown = rig.run("defenseclaw diff").stdout
    assert shown.startswith("Turn 2 of session session-1") and r"+\x1b[2J" in shown and "\x1b" not in shown
    gone, pipe = os.pipe()
    os.close(gone)
    piped = subprocess.run(["defenseclaw", "diff"], env=rig.env, cwd=rig.workspace, stdout=pipe, stderr=subprocess.PIPE)
    os.close(pipe)
    assert piped.stderr == b""
    first = rig.json("defenseclaw diff --session sess --turn 1")
    assert first["files"][0]["diff"][-2:] == [" one", "+two"]
    assert "nothing was changed" in rig.run("defenseclaw undo", stdin="n\n", status=1).stderr
    assert state_of(rig.workspace) == after
    rig.run("defenseclaw undo --yes")
    assert state_of(rig.workspace) == before
    rig.run("defenseclaw undo --yes")
    assert state_of(rig.workspace) == after

    outside, *turns = rig.json("defenseclaw sessions sess")["turns"]
    assert ([turn["number"] for turn in turns], turns[0]["id"]) == ([1, 2], first["turn_id"])
    assert [action["reason"][:12] for action in outside["actions"][-2:]] == ["Undid turn 2", "Undid the un"]


def test_observe_mode_saves_a_killed_turn_and_goes_on_without_a_store(rig):
    (rig.workspace / "draft.txt").write_text("one\n")
    (store := rig.data_dir / "checkpoints").touch()
    link = rig.guarded("observe")
    assert "could not save a checkpoint" in turn(link, "true")
    store.unlink()
    link.begin_turn().run_as_agent("rm draft.txt")
    os.killpg(link.process.pid, signal.SIGKILL)
    wait_for(lambda: not list(store.glob("locks/turn-*")))
    rig.run("defenseclaw undo --yes")
    assert (rig.workspace / "draft.txt").read_text() == "one\n"


@pytest.mark.parametrize("others", [0, 3100])
def test_a_file_that_only_a_script_changed_is_on_the_record_of_its_turn(rig, others):
    """A large project's changes are known only after the turn has ended."""
    for name in "gone.txt", *range(others):
        (rig.workspace / str(name)).touch()
    link = rig.guarded().begin_turn()
    link.agent.send(frames.request("write", "fs/write_text_file", path=f"{rig.workspace}/edited.txt", content=""))
    link.editor.send(frames.result(link.editor.recv()["id"]))
    link.agent.recv()
    link.run_as_agent("git init -q; rm gone.txt; mkdir -p new/empty; touch edited.txt new/made.txt")
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    link.editor.until_reply("turn")
    wait_for(lambda: rig.events(verb="change"))
    (found,) = rig.json("defenseclaw sessions s1")["turns"]
    assert [action["summary"] for action in found["actions"]] == [
        "edited edited.txt",
        "also changed gone.txt, new/made.txt",
    ]
    assert rig.json("defenseclaw sessions")["sessions"][0]["actions"] == 1
