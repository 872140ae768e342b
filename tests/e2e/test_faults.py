"""In action mode, whatever breaks: nothing passes unjudged, every request is answered, and no process stays."""

import json
import os
import random
import resource
import signal
import threading
import time
from contextlib import suppress

import psutil
import pytest

from defenseclaw_engine.acp.frames import MAX_FRAME_BYTES
from tests.support import frames
from tests.support.frames import line
from tests.support.rig import is_gone, wait_for
from tests.support.samples import INJECTION


def play_part_of_a_turn(link, seed):
    """Leaves frames in flight at a point that the seed picks. Every request asks for a key, which is blocked."""
    rng = random.Random(seed)
    ids = list(range(rng.randrange(1, 40)))
    for id in ids:
        key = frames.request(id, "fs/read_text_file", path=f"{link.rig.home}/.ssh/id_rsa")
        link.agent.send(frames.chunk("Some words. "), key)
    time.sleep(rng.random() / 100)
    return ids


@pytest.mark.parametrize("seed", range(2))
def test_killing_the_gateway_mid_turn(rig, seed):
    link = rig.guarded().begin_turn()
    ids = play_part_of_a_turn(link, seed)
    os.kill(gateway := rig.gateway_pid(), signal.SIGKILL)
    wait_for(lambda: is_gone(gateway))
    assert all("error" in link.agent.until_reply(id)[-1] for id in ids)
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    assert "fs/read_text_file" not in [frame.get("method") for frame in link.editor.until_reply("turn")]


@pytest.mark.parametrize("seed", range(2))
def test_killing_the_agent_mid_turn(rig, seed):
    link = rig.guarded().begin_turn()
    play_part_of_a_turn(link, seed)
    link.exit_agent(137)
    seen = link.editor.until_reply("turn")
    assert "error" in seen[-1]
    assert "fs/read_text_file" not in [frame.get("method") for frame in seen]
    assert link.process.wait(10) == 1


@pytest.mark.parametrize("victim", ["editor", "guard"])
@pytest.mark.parametrize("seed", range(2))
def test_killing_the_editor_or_the_guard_mid_turn(rig, seed, victim):
    link = rig.guarded().begin_turn()
    family = [link.process.pid, *(child.pid for child in psutil.Process(link.process.pid).children(recursive=True))]
    play_part_of_a_turn(link, seed)
    if victim == "guard":
        link.process.kill()
    else:
        link.process.stdin.close(), link.process.stdout.close()
    wait_for(lambda: all(map(is_gone, family)))


def test_a_gateway_that_hangs_blocks_and_the_session_resumes(rig):
    link = rig.guarded()
    os.kill(gateway := rig.gateway_pid(), signal.SIGSTOP)
    try:
        link.editor.send(frames.prompt(1, "Hello."))
        assert "gateway is not answering" in json.dumps(link.editor.until_reply(1))
        assert link.agent.is_silent()
    finally:
        os.kill(gateway, signal.SIGCONT)
    time.sleep(1.5)
    link.begin_turn()


def test_a_half_written_config_never_lets_a_block_through(rig):
    link = rig.guarded()
    whole = rig.config.read_bytes()
    for id, cut in enumerate([len(whole) - 3, len(whole) * 2 // 3, len(whole) // 3, 0]):
        rig.config.write_bytes(whole[:cut])
        time.sleep(0.5)
        # A valid half that lacks the binding stops the session, which is as safe.
        with suppress(EOFError, BrokenPipeError):
            link.editor.send(frames.prompt(id, INJECTION))
            link.editor.until_reply(id)
        with pytest.raises((TimeoutError, EOFError)):
            link.agent.line(0.05)
    rig.config.write_bytes(whole)
    time.sleep(1.5)
    rig.launch().open().begin_turn()


def test_a_reader_that_stalls_holds_the_writer_back(rig):
    link = rig.guarded().begin_turn()
    guard, text = psutil.Process(link.process.pid), "Some words. " * 1000
    before = guard.memory_info().rss
    data = line(frames.chunk(text)) * 5000 + line(frames.result("turn", stopReason="end_turn"))
    (sender := threading.Thread(target=link.agent.write, args=[data])).start()
    sender.join(2)
    assert sender.is_alive()
    # The rules load meanwhile, and the frames are 60 MB.
    assert guard.memory_info().rss - before < 40e6
    assert frames.text_of(link.editor.until_reply("turn")) == text * 5000


def test_a_frame_past_the_limit_is_refused_under_a_memory_cap(rig):
    link = rig.guarded()
    guard = psutil.Process(link.process.pid)
    guard.rlimit(resource.RLIMIT_AS, (guard.memory_info().vms + 4 * MAX_FRAME_BYTES,) * 2)
    link.editor.write(b'{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":{"text":"')
    for _ in range(6):
        link.editor.write(b"x" * MAX_FRAME_BYTES)
    link.editor.write(b'"}}\n')
    assert "limit of 64 MiB" in json.dumps(link.editor.until_reply(1))
    link.begin_turn()


@pytest.mark.soak
def test_a_million_frames_leave_memory_and_files_flat(rig):
    # Behind a closed network, the guard holds a socket for each port that other tests open.
    rig.profile(network={"mode": "open"})
    link = rig.guarded()
    processes, sizes = [psutil.Process(link.process.pid), psutil.Process(rig.gateway_pid())], []
    for turn in range(50):
        link.begin_turn(turn)
        data = line(frames.chunk(f"word{turn} ")) * 20_000 + line(frames.result(turn, stopReason="end_turn"))
        threading.Thread(target=link.agent.write, args=[data]).start()
        while b"stopReason" not in link.editor.line():
            pass
        sizes.append([(process.memory_info().rss, process.num_fds()) for process in processes])
    for (early, files), (late, files_later) in zip(sizes[10], sizes[-1], strict=True):
        assert late - early < 8e6
        assert files_later <= files
