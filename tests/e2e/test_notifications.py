"""A real guard and gateway, a webhook, and an open console."""

import asyncio
import json
import urllib.request

import psutil

from tests.support import frames as f
from tests.support.console import console, screen_text, until
from tests.support.rig import wait_for
from tests.support.samples import token
from tests.support.webhook import Webhook


def notify(rig, *urls):
    """Returns once the gateway has loaded the change."""
    before = state(rig)["config_sha256"]
    lines = [line for line in rig.config.read_text().splitlines() if "notify" not in line]
    lines.insert(lines.index("gateway:") + 1, f"  notify: {json.dumps({'urls': urls})}")
    rig.config.write_text("\n".join(lines) + "\n")
    wait_for(lambda: state(rig)["config_sha256"] != before)


def state(rig):
    return json.loads((rig.data_dir / "gateway.json").read_text())


def block(link, ids, command="rm -rf ~"):
    for id in ids:
        link.agent.send(f.may_run(id, command))
        assert link.agent.recv() == f.selected(id, "no")
        link.editor.recv()


async def test_a_burst_of_a_hundred_blocks_is_one_message(rig):
    rig.profile(sandbox="never", checkpoints=False)
    link, key = rig.guarded().begin_turn(), token(7)
    block(link, ["old"])
    assert not psutil.Process(rig.gateway_pid()).children()
    with Webhook() as hook, Webhook(403) as refusing:
        path = f"/hooks/a:b%2Fc?key={key}&format=x"
        notify(rig, f"http://{hook.address}{path}", f"json://{refusing.address}/{key}", f"slak://{key}")
        async with console(rig, "budgets") as pilot:
            await asyncio.to_thread(block, link, range(100), f"rm -rf ~ # @everyone {token()} hunter2")
            link.agent.send(f.may_run("asked", "git push --force"))
            while "id" not in (question := link.editor.recv()):
                pass
            link.editor.send(f.answer(question, "reject_once"))
            assert link.agent.recv() == f.selected("asked", "no")
            await until(pilot, "100 blocked")
            assert len(pilot.app._notifications) == 1 and "Blocked a command" in screen_text(pilot.app)
        wait_for(lambda: hook.messages and "403" in state(rig)["notify_error"])

        said = rig.run("defenseclaw-gateway status").stderr
        assert "URL 2 (json) failed at" in said and "it answered 403; the message was dropped" in said
        assert "config.yaml:3: gateway.notify.urls: no service takes this URL" in said
        health = urllib.request.urlopen(f"http://127.0.0.1:{rig.port}/health").read()
        files = [file.read_bytes() for file in rig.data_dir.rglob("*") if file.is_file() and file != rig.config]
        assert not any(key.encode() in data for data in [said.encode(), health, *files])

        # A sender that ends sends what it still holds, so nothing can be waiting after this.
        notify(rig)
        wait_for(lambda: not psutil.Process(rig.gateway_pid()).children() and not state(rig)["notify_error"])
    (message,) = hook.messages
    assert hook.paths == [path] and len(refusing.messages) == 1
    assert message["title"].endswith(": 100 blocked")
    assert message["message"].startswith("Blocked a command: ") and message["message"].endswith(", 100 times")
    assert not any(word in message["message"] for word in (token(), "hunter2", "everyone"))


def test_a_secret_a_budget_and_drift_are_told_once_even_by_a_gateway_that_is_stopping(rig):
    with Webhook() as hook:
        profile = {"budget": {"tokens": 1}, "checkpoints": False, "agent_updates": "record"}
        rig.configure(
            f"  notify: {{urls: [json://{hook.address}]}}\nacp: {json.dumps({'profiles': {'default': profile}})}"
        )
        rig.setup("--observe")
        rig.stand_in.write_text(rig.stand_in.read_text() + "# updated\n")
        link = rig.launch().open().begin_turn()
        for id in 1, 2:
            link.agent.send(f.request(id, "fs/read_text_file", path=f"{rig.workspace}/@here_www.evil.example"))
            link.editor.send(f.result(link.editor.recv()["id"], content=f"token: {token()}"))
            link.agent.recv()
        link.agent.send(f.may_run(3, "rm -rf ~"))
        link.editor.send(f.selected(link.editor.recv()["id"], "yes"))
        link.agent.recv()
        link.agent.send(f.result("turn", stopReason="end_turn"))
        link.editor.until_reply("turn")
        rig.run("defenseclaw-gateway stop")
        (message,) = wait_for(lambda: hook.messages)
    headline = "a secret reached a model, a budget is spent, a binding has drifted, 1 would be blocked"
    assert message["title"].endswith(headline)
    assert [line.split(" — ")[0].split(": ")[0] for line in message["message"].splitlines()] == [
        "The model got a GitHub token in (at)hereˍwww·evil·example.",
        "The budget of 1 tokens a day is spent. Observe mode stops nothing.",
        "Allowed a launch",
        "Would block a command",
    ]
