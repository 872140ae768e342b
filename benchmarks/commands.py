"""One command from its request to its verdict, by each route, beside cc-safety-net's hook. Needs root."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from harness import HOST, in_own_network, report, rig
from traffic import seconds

from tests.support import frames
from tests.support.model import Model, run
from tests.support.rig import Link, Rig

CASES = (Path(__file__).parent / "cases/ordinary_day.jsonl").read_text().splitlines()
COMMANDS = [case["text"] for case in map(json.loads, CASES) if case["surface"] == "command"][::4]
# Times whole calls to the model, each of which answers with the next command.
CLIENT = """
import http.client, json, os, sys, time, urllib.parse
proxy, history = urllib.parse.urlsplit(os.environ["http_proxy"]), []
server = http.client.HTTPConnection(proxy.hostname, proxy.port)
tools = [{"function": {"name": "bash", "parameters": {"properties": {"command": {}}}}}]
for step in range(int(sys.argv[2])):
    body, start = json.dumps({"tools": tools, "messages": [{"role": "user", "content": "Go."}, *history]}), time.perf_counter()
    server.request("POST", sys.argv[1] + "/v1/chat/completions", body.encode())
    assert b"tool_calls" in server.getresponse().read()
    print(time.perf_counter() - start)
    history.append({"role": "tool", "content": str(step)})
"""


def to_editor(link: Link, request: object) -> float:
    took = seconds(lambda: (link.agent.send(request), link.editor.line()))
    link.editor.send(frames.result(1, terminalId="t", outcome={"outcome": "cancelled"}))
    link.agent.line()
    return took


def by_hook(hook: str, home: Rig, command: str) -> float:
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    given = json.dumps(call | {"cwd": str(home.workspace)}).encode()
    env = {"HOME": str(home.home), "PATH": os.environ["PATH"]}
    return seconds(
        lambda: subprocess.run([hook, "hook", "--claude-code"], input=given, env=env, check=True, capture_output=True)
    )


def measure(hook: str) -> None:
    with rig() as home, Model(HOST) as model:
        model.script = list(map(run, COMMANDS))
        home.setup("--activate")
        link = home.launch(env={"OPENAI_BASE_URL": model.url}).open().begin_turn()
        (client := home.workspace / "client.py").write_text(CLIENT)
        routes = {
            "a permission request": [to_editor(link, frames.may_run(1, command)) for command in COMMANDS],
            "the editor's terminal": [
                to_editor(link, frames.request(1, "terminal/create", command=f"{c} ")) for c in COMMANDS
            ],
        }
        COMMANDS[:] = [f"{command}  " for command in COMMANDS]
        model.script = list(map(run, COMMANDS))
        printed = link.run_as_agent(f"{sys.executable} -S {client} {model.url} {len(COMMANDS)}")[1]
        routes["a whole call to the model"] = list(map(float, printed.split()))
        theirs = statistics.median(by_hook(hook, home, command) for command in COMMANDS) if hook else 0
        for route, times in routes.items():
            took = statistics.median(times)
            beside = (
                f"peer {theirs * 1000:.0f} ms: {theirs / took:.0f}x, goal 2" if hook else "give its command to compare"
            )
            report(f"A command's verdict, by {route}", f"{took * 1000:.2f} ms", beside)


if __name__ == "__main__":
    in_own_network(measure)
