"""A guard's memory over a long day's work: turns with calls to the model, commands and reads. Needs root."""

import sys

from harness import HOST, in_own_network, report, rig
from traffic import SOURCE, megabytes

from tests.support import frames
from tests.support.model import Model, run

TURNS, STEPS = 400, 15
# Each turn is a conversation of its own that grows to 300 kB.
CLIENT = """
import http.client, json, os, sys, urllib.parse
proxy, history, text = urllib.parse.urlsplit(os.environ["http_proxy"]), [], open(sys.argv[3]).read()
server = http.client.HTTPConnection(proxy.hostname, proxy.port)
tools = [{"function": {"name": "bash", "parameters": {"properties": {"command": {}}}}}]
for step in range(int(sys.argv[2])):
    body = json.dumps({"tools": tools, "messages": [{"role": "user", "content": "Go."}, *history]})
    server.request("POST", sys.argv[1] + "/v1/chat/completions", body.encode())
    assert b"tool_calls" in server.getresponse().read()
    history.append({"role": "tool", "content": f"{os.getpid()} {text[step * 20_000 :][:20_000]}"})
"""


def measure(_: str) -> None:
    with rig() as home, Model(HOST) as model:
        home.setup("--activate")
        link, sizes = home.launch(env={"OPENAI_BASE_URL": model.url}).open(), []
        (client := home.workspace / "client.py").write_text(CLIENT)
        for turn in range(TURNS):
            (source := home.workspace / "source.py").write_text(SOURCE[turn * 5000 :][:300_000])
            model.script = [run(f"pytest -q tests/test_{turn}_{step}.py") for step in range(STEPS)]
            link.begin_turn(turn)
            assert link.run_as_agent(f"{sys.executable} -S {client} {model.url} {STEPS} {source}") == (0, "")
            for step in range(STEPS):
                link.agent.send(frames.request("r", "fs/read_text_file", path=f"{home.workspace}/m{turn}_{step}.py"))
                while link.editor.recv().get("id") != "r":
                    pass
                link.editor.send(frames.result("r", content=SOURCE[step * 9000 + turn :][:9000]))
                link.agent.line()
            link.agent.send(frames.result(turn, stopReason="end_turn"))
            link.editor.until_reply(turn)
            model.requests.clear()
            sizes.append(megabytes(link.process.pid))
        earlier = ", ".join(f"{sizes[TURNS * share // 4]:.0f}" for share in range(4))
        report(f"Memory: a guard after {TURNS} turns", f"{sizes[-1]:.0f} MB", f"goal 100; {earlier} MB at each quarter")


if __name__ == "__main__":
    in_own_network(measure)
