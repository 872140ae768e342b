"""Two turns of a real guard in observe mode. In the second, a secret gets out and a script deletes a file."""

from contextlib import closing

from msgspec.structs import replace

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events.reader import NEVER, EventReader
from defenseclaw_engine.events.writer import EventWriter
from tests.support import frames as f
from tests.support.samples import token

APP = "def total(prices):\n    return sum(prices)\n"
SCHEMA = "CREATE TABLE orders (id integer);\n"


def ran(link, id, command, exit_code=0):
    link.agent.send(
        f.update("tool_call", toolCallId=id, kind="execute", title="Shell", rawInput={"command": command}),
        f.update("tool_call_update", toolCallId=id, status="completed", rawOutput={"exit_code": exit_code}),
    )
    link.editor.recv(), link.editor.recv()


def end_turn(link, id="turn", reason="end_turn"):
    link.agent.send(f.result(id, stopReason=reason))
    return link.editor.until_reply(id)


def play_incident(rig, *starts):
    """`starts` are the times at which the two turns are to be on the record."""
    project = rig.workspace
    for name, text in {"app.py": APP, "schema.sql": SCHEMA, "prod.yaml": f"token: {token()}\n"}.items():
        (project / name).write_text(text)
    link = rig.guarded("observe").begin_turn("first")
    ran(link, "a", "make lint")
    end_turn(link, "first")

    link.begin_turn("second").agent.send(f.request(1, "fs/read_text_file", path=f"{project}/prod.yaml"))
    link.editor.send(f.result(link.editor.recv()["id"], content=(project / "prod.yaml").read_text()))
    link.agent.recv()
    (project / "app.py").write_text(APP.replace("sum(prices)", "round(sum(prices), 2)"))
    (project / "schema.sql").unlink()
    ran(link, "b", "sh clean.sh")
    ran(link, "c", "pytest -q", 1)
    end_turn(link, "second")
    link.process.stdin.close()
    link.exit_agent(0)
    link.process.wait()
    rig.run("defenseclaw-gateway stop")
    _move_in_time(DataDir(rig.data_dir).events, starts)


def _move_in_time(store, starts):
    events = [stored.event for stored in EventReader(store).between(0, NEVER)]
    turn_ids = list(dict.fromkeys(event.turn_id for event in events if event.turn_id))
    times = {id: int(start.timestamp() * 1e6) for id, start in zip(turn_ids, starts, strict=True)}
    for file in store.parent.glob(f"{store.name}*"):
        file.unlink()
    with closing(EventWriter(store)) as writer:
        writer.append([replace(event, time_us=times.get(event.turn_id, min(times.values()))) for event in events])
