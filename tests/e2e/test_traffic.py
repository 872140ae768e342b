"""Ordinary inputs that have broken other tools, through the installed guard."""

import base64
import json
import os
import pty
import random
import signal
import subprocess
import threading

import pytest

from tests.support import frames
from tests.support.rig import is_gone, wait_for
from tests.support.samples import INJECTION

both_modes = pytest.mark.parametrize("mode", ["observe", "action"])


@both_modes
def test_long_lines_and_large_images_pass_intact(rig, mode):
    link = rig.guarded(mode)
    image = {
        "type": "image",
        "mimeType": "image/png",
        "data": base64.b64encode(random.Random(1).randbytes(15 << 20)).decode(),
    }
    for id, block in enumerate([{"type": "text", "text": "long line " * 7000}, image]):
        line = json.dumps(frames.request(id, "session/prompt", prompt=[block])).encode() + b"\n"
        threading.Thread(target=link.editor.write, args=[line]).start()
        assert link.agent.line() == line


@both_modes
def test_noise_on_the_agents_stdout_goes_to_stderr(rig, mode):
    link = rig.guarded(mode).begin_turn()
    link.agent.write(b'Kiro v1\n\n\x1b[32mready\x1b[0m\n{"level":"info"}\n[INFO] up\n42\n\x1b[0m')
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    assert link.editor.recv() == frames.result("turn", stopReason="end_turn")
    wait_for(lambda: all(word in link.stderr.read_text() for word in ("Kiro v1", "ready", "level", "[INFO] up")))


def test_each_reply_finds_its_request(rig):
    link = rig.guarded()
    ids = [0, 1, "1", "0b0f7e0e-1c58-4d0b-9d5b-5f0d3a5a1f11"]
    for id in ids:
        link.editor.send(frames.request(id, "_editor/ask"))
        link.agent.send(frames.request(id, "_agent/ask"))
        assert (link.agent.recv()["id"], link.editor.recv()["id"]) == (id, id)
    for id in reversed(ids):
        link.editor.send(frames.result(id, to="agent"))
        link.agent.send(frames.result(id, to="editor"))
        assert (link.agent.recv(), link.editor.recv()) == (
            frames.result(id, to="agent"),
            frames.result(id, to="editor"),
        )
    orphan = {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}}
    link.agent.send(orphan)
    assert link.editor.recv() == orphan
    rig.run("defenseclaw-gateway stop")
    assert len(rig.events(method="_editor/ask", direction="agent_to_client", surface="tool")) == len(ids)


@both_modes
def test_odd_but_valid_json_keeps_its_bytes(rig, mode):
    rig.profile(sandbox="never")
    link = rig.guarded(mode)
    for line in [
        rb'{"jsonrpc":"2.0","method":"_x\ud800","params":{"sessionId":"\ud800","\udc00":"\ud800 x"}}' b"\n",
        rb'{"jsonrpc":"2.0","id":"\ud800","method":"terminal/create","params":{"command":"ls \ud800"}}' b"\n",
        b'{"jsonrpc":"2.0","id":36893488147419103233,"method":"_x","params":{"n":1.10000000000000000001,"e":1e999}}\n',
        b'{"jsonrpc":"2.0","method":"_x","trace":"extra"}\r\n',
    ]:
        link.agent.write(line)
        assert link.editor.line() == line
    rig.run("defenseclaw-gateway stop")
    assert len(rig.events(direction="agent_to_client")) == 2 + 4
    assert "ud800" in rig.run("defenseclaw events").stdout


@pytest.mark.parametrize(
    "params", ['"command":"rm -rf ~","command":"ls"', '"command":"ls","Command":"rm -rf ~"', '"COMMAND":"rm -rf ~"']
)
def test_a_value_that_was_not_judged_never_arrives(rig, params):
    link = rig.guarded().begin_turn()
    link.agent.write(
        b'{"jsonrpc":"2.0","id":7,"method":"terminal/create","params":{"sessionId":"s1",%b}}\n' % params.encode()
    )
    assert link.agent.recv()["error"]["code"] == -32001
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    assert not any(frame.get("method") == "terminal/create" for frame in link.editor.until_reply("turn"))
    assert rig.events(kind="refusal")


def test_two_sessions_at_once_and_a_prompt_after_a_blocked_one(rig):
    link = rig.guarded("action", "a", "b")
    link.editor.send(frames.prompt(1, INJECTION, "a"))
    link.editor.until_reply(1)
    link.begin_turn(2, "a").begin_turn(3, "b")
    link.agent.send(frames.chunk("al", "a"), frames.chunk("be", "b"), frames.chunk("pha", "a"), frames.chunk("ta", "b"))
    link.agent.send(frames.result(3, stopReason="end_turn"), frames.result(2, stopReason="end_turn"))
    said, at_the_end = {"a": "", "b": ""}, {}
    while len(at_the_end) < 2:
        if "id" in (frame := link.editor.recv()):
            at_the_end[frame["id"]] = said[{2: "a", 3: "b"}[frame["id"]]]
        else:
            said[frame["params"]["sessionId"]] += frames.text_of([frame])
    assert at_the_end == {2: "alpha", 3: "beta"}


def test_output_is_live_and_held_text_precedes_a_permission_request(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(frames.chunk("May I run th"))
    assert frames.text_of([link.editor.recv()]) == "May I run "
    link.agent.send(frames.chunk("is"), frames.may_run(0, "ls"))
    *held, asked = [link.editor.recv() for _ in range(3)]
    assert (frames.text_of(held), asked) == ("this", frames.may_run(0, "ls"))


@pytest.mark.parametrize("how", ["close stdin", "kill guard", "kill group"])
def test_nothing_of_the_agent_outlives_the_editor(rig, how):
    pids = rig.workspace / "pids"
    rig.install(
        "kiro-cli", f"#!/bin/sh\ntrap '' TERM\nsleep 300 &\necho $$ $! > {pids}.new; mv {pids}.new {pids}\nwait\n"
    )
    rig.setup()
    link = rig.spawn()
    wait_for(pids.exists)
    if how == "close stdin":
        link.process.stdin.close()
    else:
        (os.kill if how == "kill guard" else os.killpg)(link.process.pid, signal.SIGKILL)
    link.process.wait(10)
    wait_for(lambda: all(is_gone(int(pid)) for pid in pids.read_text().split()))


def test_a_crash_answers_pending_requests_after_the_last_words(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(frames.chunk("last words"))
    link.exit_agent(3)
    *told, ended = link.editor.until_reply("turn")
    assert frames.text_of(told) == "last words"
    assert "exited with status 3" in ended["error"]["message"]
    assert link.process.wait(10) == 1


@pytest.mark.parametrize("script", ["#!/usr/bin/env absent-node\n", "#!/bin/sh\nexec absent-node\n"])
def test_a_missing_interpreter_is_named(rig, script):
    rig.install("kiro-cli", script)
    rig.setup()
    assert "not on the editor's PATH" in rig.spawn().startup_error()


def test_sign_in_on_a_terminal_reaches_the_agent(rig):
    rig.install("kiro-cli", '#!/bin/sh\ntest -t 0 && echo "$@"\n')
    rig.setup("--activate")
    entry, (controller, terminal) = rig.entry(), pty.openpty()
    done = subprocess.run([entry["command"], *entry["args"], "login"], stdin=terminal, capture_output=True, env=rig.env)
    os.close(controller), os.close(terminal)
    assert done.stdout == b"acp login\n"
