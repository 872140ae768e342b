"""Ordinary work goes on through a large file, a suspend, a lost gateway and a slow editor."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time

import pytest

from tests.support import frames as f
from tests.support.rig import is_gone, wait_for
from tests.support.samples import token
from tests.support.sandbox_probe import needs_bubblewrap

pytestmark = pytest.mark.soak


def test_a_project_folder_that_is_deleted_and_made_again(rig):
    link = rig.guarded().begin_turn()
    shutil.rmtree(rig.workspace)
    rig.workspace.mkdir()
    link.agent.send(f.request(0, "terminal/create", command="ls"))
    assert link.editor.recv()["method"] == "terminal/create"


@needs_bubblewrap
@pytest.mark.parametrize("is_joined", [True, False])
def test_a_wrapped_command_survives_an_editor_that_joins_arguments_unquoted(rig, is_joined):
    (rig.home / ".bashrc").write_text("")
    (entry,) = rig.json("defenseclaw acp setup --client vscode --agent kiro --activate")["results"][0]["entries"]
    (rig.workspace / "append.sh").write_text("echo x >> ~/.bashrc")
    link = rig.launch(entry).open().begin_turn()
    link.agent.send(f.request(0, "terminal/create", command="echo hello world 'a+b  100% \\n é' '' && sh append.sh"))
    params = link.editor.recv()["params"]
    argv = [params["command"], *params["args"]]
    done = subprocess.run(
        " ".join(argv) if is_joined else argv,
        shell=is_joined,
        cwd=rig.workspace,
        env=rig.env,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, (rig.home / ".bashrc").read_text()) == ("hello world a+b  100% \\n é \n", "")


def test_arguments_are_judged_as_an_editor_that_joins_them_would_run_them(rig):
    rig.profile(sandbox="never")
    (entry,) = rig.json("defenseclaw acp setup --client vscode --agent kiro --activate")["results"][0]["entries"]
    link = rig.launch(entry).open().begin_turn()
    link.agent.send(f.request(0, "terminal/create", command="echo", args=["a; rm -rf ~"]))
    assert "error" in link.agent.recv(5)


def test_a_large_log_with_a_token_on_each_line_is_redacted(rig):
    link, stem = rig.guarded().begin_turn(), token()[:-6]
    log = "".join(f"GET /a token={stem}{number:06x}\n" for number in range(0x100000, 0x100000 + 370_000))
    link.agent.send(f.request(0, "fs/read_text_file", path=str(rig.workspace / "app.log")))
    link.editor.recv()
    link.editor.send(f.result(0, content=log))
    content = link.agent.recv(120)["result"]["content"]
    assert (stem in content, content.count("\n")) == (False, 370_000)


def test_a_frame_in_flight_across_a_suspend_passes_and_the_time_is_not_charged(rig):
    rig.profile(mode="action", budget={"elapsed_seconds": 8})
    link = rig.guarded().begin_turn()
    asleep = [rig.gateway_pid(), link.process.pid]
    try:
        os.kill(asleep[0], signal.SIGSTOP)
        link.agent.send(f.request(0, "fs/read_text_file", path="a"))
        time.sleep(0.3)
        os.kill(asleep[1], signal.SIGSTOP)
        time.sleep(11)
    finally:
        for pid in reversed(asleep):
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.2)
    assert link.editor.recv()["method"] == "fs/read_text_file"
    assert link.agent.is_silent(1.5)


def test_a_killed_gateway_is_started_again_and_a_stopped_one_is_not(rig):
    link = rig.guarded()
    os.kill(killed := rig.gateway_pid(), signal.SIGKILL)
    wait_for(lambda: is_gone(killed))
    link.editor.send(f.prompt(1, "Hello."))
    assert link.agent.recv(8)["id"] == 1
    rig.run("defenseclaw-gateway stop")
    link.editor.send(f.cancel())
    assert link.agent.recv(3) == f.cancel()
    link.agent.send(f.result(1, stopReason="cancelled"))
    while link.editor.recv(5).get("id") != 1:
        pass
    rig.run("defenseclaw-gateway status", status=1)


def test_an_agent_that_exits_while_the_editor_stalls_loses_no_output(rig):
    link, text = rig.guarded().begin_turn(), "Some words. " * 1000
    data = f.line(f.chunk(text)) * 165 + f.line(f.result("turn", stopReason="end_turn"))
    (sender := threading.Thread(target=link.agent.write, args=[data[: len(data) * 3 // 5]])).start()
    sender.join()
    time.sleep(0.5)
    link.agent.write(data[len(data) * 3 // 5 :])
    link.exit_agent(0)
    time.sleep(5)
    seen = link.editor.until_reply("turn")
    assert (len(f.text_of(seen)), "end_turn" in json.dumps(seen[-1])) == (len(text) * 165, True)
