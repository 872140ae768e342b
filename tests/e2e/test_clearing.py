"""The guard clears clean frames itself only for as long as its gateway stands behind that."""

import os
import signal
import time
from contextlib import contextmanager

import pytest

from tests.support import frames as f
from tests.support.rig import wait_for
from tests.support.samples import token


@contextmanager
def gateway_frozen(rig):
    os.kill(pid := rig.gateway_pid(), signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def passes_at_once(link, frame):
    link.agent.send(frame)
    return not link.editor.is_silent(0.1) and link.editor.recv()


def read(id, path="notes.txt"):
    return f.request(id, "fs/read_text_file", path=path)


@pytest.fixture
def link(rig):
    """With its rules loaded, and a fresh answer from the gateway."""
    link, ids = rig.guarded().begin_turn(), iter(range(-1000, 0))

    def clears():
        link.agent.send(read(next(ids)))
        link.editor.recv()
        with gateway_frozen(rig):
            if passes_at_once(link, read(next(ids))):
                return True
        return not link.editor.recv()

    wait_for(clears)
    return link


def test_cleared_frames_are_all_recorded_in_order(rig, link):
    link.agent.send(*(read(id, f"file-{id}") for id in range(1500)))
    assert [link.editor.recv()["id"] for _ in range(1500)] == list(range(1500))
    link.process.stdin.close()
    link.process.wait(10)
    names = [event.get("evidence_summary", "").rpartition("/")[2] for event in rig.events(kind="evaluation")]
    assert [name for name in names if name.startswith("file-")] == [f"file-{id}" for id in range(1500)]


def test_a_finding_always_waits_for_the_gateway(rig, link):
    with gateway_frozen(rig):
        assert not passes_at_once(link, f.chunk(f"{token()} "))
    assert "REDACTED" in f.text_of([link.editor.recv()])


def test_a_silent_gateway_ends_it_within_a_second(rig, link):
    with gateway_frozen(rig):
        time.sleep(1)
        assert not passes_at_once(link, read(1))


def test_so_does_a_backlog_of_allows(rig, link):
    with gateway_frozen(rig):
        link.agent.send(*map(read, range(700)))
        passed = 0
        while not link.editor.is_silent():
            passed += bool(link.editor.recv())
    assert passed <= 512


def test_a_new_policy_applies(rig, link):
    rig.profile(mode="action", denied_paths=["notes.txt"])
    time.sleep(1)
    for id in range(8):
        link.agent.send(read(id))
        assert "error" in link.agent.recv()
        time.sleep(0.1)
