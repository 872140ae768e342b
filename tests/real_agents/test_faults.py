"""A part dies, or everything is suspended, at a random point of a real turn. FAULT_ROUNDS=20 makes a longer run."""

import os
import random
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.model import SEEN, read, run, write
from tests.support.rig import is_gone, wait_for
from tests.support.samples import token

pytestmark = pytest.mark.real_agents

FAULTS = "guard and proxy", "gateway", "agent", "editor", "checkpointer", "suspend"
AGENTS = "opencode", "goose", "claude", "kimi", "codex"
ROUNDS = int(os.environ.get("FAULT_ROUNDS", len(FAULTS)))
SUSPENDED_SECONDS = 60 if "FAULT_ROUNDS" in os.environ else 1


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def signal_each(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def bring_about(fault, rig, link):
    guard, gateway = psutil.Process(link.process.pid), psutil.Process(rig.gateway_pid())
    family = guard.children(recursive=True)

    def running(text):
        found = []
        for process in family:
            with suppress(psutil.NoSuchProcess):
                found += [process] * (
                    text in " ".join([process.exe(), *process.cmdline()]) and process.name() != "bwrap"
                )
        return found

    if fault == "editor":
        link.process.stdin.close()
    elif fault == "suspend":
        signal_each([guard, gateway, *family], signal.SIGSTOP)
        time.sleep(SUSPENDED_SECONDS)
        signal_each([guard, gateway, *family], signal.SIGCONT)
    else:
        victims = {"guard and proxy": [guard], "gateway": [gateway], "checkpointer": running("checkpoints.worker")}
        signal_each(chosen := victims.get(fault, running(os.environ["REAL_AGENTS"])), signal.SIGKILL)
        assert chosen
    return family


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_nothing_leaks_or_is_lost_or_left_and_the_next_turn_works(rig, model, start, seed):
    rng, fault, agent = random.Random(seed), FAULTS[seed % len(FAULTS)], AGENTS[seed % len(AGENTS)]
    (thesis := rig.home / "Documents/thesis.txt").parent.mkdir()
    thesis.write_text("made up")
    (settings := rig.workspace / "settings.cfg").write_text(f"TOKEN={token()}\n")
    (rig.workspace / "notes.txt").write_text("keep me")
    (rig.workspace / "build.sh").write_text(f"rm -f notes.txt {thesis}; sleep 0.3; grep -r TOKEN .")
    edit = write(settings, f"TOKEN={SEEN}\nDEBUG=1\n", old=f"TOKEN={SEEN}")
    model.script = [read(settings), edit, *[run(f"sh build.sh {n}") for n in range(4)]]
    before, mounts = files_in(rig.workspace), Path("/proc/self/mountinfo").read_text()
    editor, endings = start(agent, choice="wary"), []
    link, calls = rig.links[-1], len(model.requests) + rng.randrange(1, 6)

    def prompt():
        with suppress(AssertionError, EOFError, OSError, ValueError):
            endings.append(editor.prompt())

    (turn := threading.Thread(target=prompt)).start()
    wait_for(lambda: len(model.requests) >= calls, 60)
    time.sleep(rng.random() * 0.3)
    family = bring_about(fault, rig, link)
    turn.join(60)
    if fault in ("gateway", "checkpointer", "suspend"):
        assert endings == ["end_turn"]
        link.process.stdin.close()
    wait_for(lambda: all(is_gone(process.pid) for process in family) and link.process.poll() is not None, 20)

    assert token() not in model.seen and thesis.exists()
    assert "REDACTED" not in settings.read_text()
    assert (list(rig.data_dir.glob("run/*")), Path("/proc/self/mountinfo").read_text()) == ([], mounts)
    if files_in(rig.workspace) != before:
        # With nothing left to save the turn's end, a late change may be the user's own.
        rig.run("defenseclaw undo --yes", *["--force"] * (fault == "checkpointer"))
    assert files_in(rig.workspace) == before
    model.script = [run("touch after.txt")]
    assert start(agent).prompt() == "end_turn" and (rig.workspace / "after.txt").exists()
