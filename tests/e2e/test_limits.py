"""Input past a stated limit gets its documented answer, with memory and processor time capped."""

import json
import os
import socket
import struct
from contextlib import suppress

import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.records import MAX_RECORD_BYTES, ChannelError, Opener
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.writer import EventWriter
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_gateway.recorder import Recorder
from defenseclaw_guard.session.conversation import MAX_SESSIONS
from defenseclaw_guard.session.features.tool_calls import MAX_OPEN_CALLS, open_calls
from tests.support import frames
from tests.support.history import typical

CAPPED = f"prlimit --data={1 << 30} --cpu=20"


@pytest.mark.parametrize(
    "command",
    ["echo " + "x" * (1 << 20), "ls;" * 6000, "eval " * 40 + "ls", "a|" * 400_000, ")" * 900_000],
    ids=["characters", "programs", "levels", "pipes", "work"],
)
def test_a_command_past_a_limit_is_asked_about(rig, command):
    verdict = json.loads(rig.run(f"{CAPPED} defenseclaw scan --surface command --json", stdin=command).stdout)
    assert (verdict["action"], verdict["rule_ids"]) == ("confirm", ["CMD-TOO-COMPLEX"])


@pytest.mark.parametrize(
    "padding",
    [
        "true " + "x" * 40_000,
        "true" + " | cat" * 1200,
        "true " + "{a,b}" * 40,
        "a=x" + "; a=$a$a" * 20,
        "cat " + "a/" * 9000,
    ],
    ids=["parser size", "pipes", "braces", "variable", "path"],
)
def test_padding_past_a_limit_hides_no_command(rig, padding):
    done = rig.run(f"{CAPPED} defenseclaw scan --surface command --json", stdin=f"{padding}; git reset --hard")
    assert "CMD-GIT-RESET-HARD" in json.loads(done.stdout)["rule_ids"]


@pytest.mark.parametrize(
    ("expression", "limit"), [("x" * 2001, "2000"), ("a " * 51, "50")], ids=["characters", "terms"]
)
def test_a_filter_past_a_limit(rig, expression, limit):
    assert limit in rig.run(f"{CAPPED} defenseclaw events --filter", expression, status=2).stderr.replace(",", "")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(("text", "said"), [("#" * (5 << 20), "4 MiB"), (ALIASES, "values")], ids=["size", "values"])
def test_a_config_past_a_limit(rig, text, said):
    rig.configure(text)
    assert said in rig.run(f"{CAPPED} defenseclaw scan --surface command ls", status=1).stderr


def test_the_limits_of_sessions_and_open_tool_calls(bench):
    calls = (frames.update("tool_call", toolCallId=str(n), title="Think") for n in range(MAX_OPEN_CALLS + 10))
    assert len(bench.agent(*calls)[0]) == MAX_OPEN_CALLS + 10
    assert open_calls(bench.conversation.sessions["s1"]) == MAX_OPEN_CALLS
    bench.agent(*(frames.update("plan", f"other-{n}", entries=[]) for n in range(MAX_SESSIONS + 10)))
    assert len(bench.conversation.sessions) == MAX_SESSIONS
    assert "s1" in bench.conversation.sessions


def test_a_channel_record_past_the_limit_is_refused_by_its_header():
    with pytest.raises(ChannelError, match="size limit"):
        Opener(b"k" * 64).feed(struct.pack(">IQ", MAX_RECORD_BYTES + 1, 0))


def test_a_lock_past_the_limit(home):
    (lock := home / "lock.json").touch(0o600)
    os.truncate(lock, 1 << 34)
    with pytest.raises(DefenseClawError, match="64 MiB"):
        read_lock(lock)


def test_an_endless_word_is_not_held_back(bench):
    assert frames.text_of(bench.agent(frames.chunk("x" * 4000))[0]) == ""
    assert frames.text_of(bench.agent(frames.chunk("x" * 1000))[0]) == "x" * (5000 - 2048)


def test_an_event_cuts_long_names_and_evidence(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(frames.request("i" * 9000, "terminal/create", command="git reset --hard " + "b" * 9000))
    link.editor.recv()
    assert rig.events(raw_action="confirm")
    assert max(len(str(value)) for record in rig.records() for value in record["body"].values()) < 300


def test_a_connection_that_never_shakes_hands_is_closed(rig):
    rig.run("defenseclaw-gateway start")
    with socket.create_connection(("127.0.0.1", rig.port), timeout=40) as silent, suppress(ConnectionResetError):
        assert silent.recv(1) == b""


async def test_events_past_the_backlog_are_counted_as_lost(home):
    (blocker := home / "events").touch()
    recorder = Recorder(EventWriter(store := blocker / "events.db"), lambda: None)
    for event in typical(50_007):
        event.surface = "tool"
        recorder.add(event)
    blocker.unlink()
    recorder.flush()
    reader = EventReader(store)
    *_, last = stored = list(reader.between(0, reader.id_range().stop))
    assert (len(stored), last.event.reason[:18]) == (50_001, "7 events were lost")
