"""Saves a turn in a made-up project and undoes it, then looks at the real store."""

import queue
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.checkpoints import store, turns, undo
from defenseclaw_engine.checkpoints.messages import Report, Request
from defenseclaw_engine.checkpoints.saving import Ending, Saver
from defenseclaw_engine.operator.doctor.databases import database_fault, unwritable
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Result, sentence

_SECONDS = 10


def check(machine: Machine) -> Iterator[Result]:
    data_dir = machine.data_dir
    lost = "Earlier turns can then not be undone."
    if fault := unwritable(data_dir.checkpoints / "locks") or database_fault(
        data_dir.checkpoints / "checkpoints.db", store.VERSION, lost
    ):
        yield fault
        return
    disk = next(folder for folder in (data_dir.checkpoints, *data_dir.checkpoints.parents) if folder.is_dir())
    if store.is_nearly_full(disk):
        text = f"The disk that holds {disk} has {shutil.disk_usage(disk).free >> 20:,} MiB left, too little to save a project."
        yield Result("problem", text, "Free some space, or set `checkpoints: false` in the profile.")
        return
    # On the real store's disk where there is one, since locks and SQLite fail on some network disks.
    with (
        tempfile.TemporaryDirectory() as project,
        tempfile.TemporaryDirectory(prefix="doctor-", dir=data_dir.root if data_dir.root.is_dir() else None) as trial,
    ):
        problem = _why_not_undone(DataDir(Path(trial)), Path(project).resolve())
    if problem:
        yield Result("problem", sentence(problem), "Set DEFENSECLAW_HOME to a folder on a local disk.")
    else:
        yield Result("ok", "A turn in a trial project was saved and undone.")
    if store.has_store(data_dir):
        with store.open_store(data_dir) as real:
            last = turns.select(real, "started_ns = (SELECT max(started_ns) FROM turns)")
        if last and last[0].state == "missing":
            yield Result("note", sentence(f"The last turn had no checkpoint: {last[0].problem}"))
    profiles = machine.config.acp.profiles if machine.config else {}
    if off := [name for name, profile in profiles.items() if not profile.checkpoints]:
        yield Result("note", f"`checkpoints: false` turns them off for the profile {', '.join(off)}.")


def _why_not_undone(data_dir: DataDir, project: Path) -> str:
    (file := project / "notes.txt").write_text("before\n")
    reports, ending = queue.Queue[Report](), Ending()
    request = Request("begin", "doctor", "trial", [str(project)])
    saving = threading.Thread(target=Saver(data_dir, reports.put).follow, args=[request, ending], daemon=True)
    saving.start()
    try:
        problem = reports.get(timeout=_SECONDS).problem
    except queue.Empty:
        problem = f"saving one file took over {_SECONDS} s"
    file.write_text("and after\n")
    ending.arrive(time.time_ns(), is_awaited=True)
    saving.join(_SECONDS)
    if problem:
        return problem
    undo.apply(data_dir, undo.plan_undo(data_dir, turns.turns_of_session(data_dir, "doctor")["trial"]))
    return "" if file.read_text() == "before\n" else "an undo did not put a file back"
