"""A project whose turns are saved by the real saver, in this process."""

import os
import queue
import stat
import subprocess
import threading
import time
from contextlib import contextmanager

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.checkpoints.messages import Request
from defenseclaw_engine.checkpoints.saving import Ending, Saver
from defenseclaw_engine.operator.undo import apply_undo, changed_files, plan_undo, saved_turns
from tests.support import frames


class Project:
    def __init__(self, root, data_dir):
        self.root, self.data_dir, self.turns = root, DataDir(data_dir), 0
        self.reports = []
        for folder in root, data_dir:
            folder.mkdir(exist_ok=True)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def sh(self, command):
        git = 'git() { command git -c user.name=dev -c user.email=dev@example.test "$@"; }; '
        return subprocess.run(git + command, shell=True, cwd=self.root, check=True, capture_output=True).stdout

    @contextmanager
    def turn(self, session="s1"):
        self.turns += 1
        reports, ending = queue.Queue(), Ending()
        request = Request("begin", session, f"t{self.turns}", [str(self.root)])
        saver = Saver(self.data_dir, reports.put)
        thread = threading.Thread(target=saver.follow, args=[request, ending])
        thread.start()
        self.reports = [reports.get(timeout=20)]
        try:
            yield
        finally:
            ending.arrive(time.time_ns(), is_awaited=True)
            thread.join()
            self.reports += reports.queue

    def last(self, session="s1"):
        return list(saved_turns(self.data_dir, session).values())[-1]

    def changes(self, turn=None):
        return {file.name: file.status for file in changed_files(self.data_dir, turn or self.last())}

    def plan(self, turn=None, names=(), **options):
        return plan_undo(self.data_dir, turn or self.last(), [str(self.root / name) for name in names], **options)

    def undo(self, turn=None, names=(), **options):
        return apply_undo(self.data_dir, self.plan(turn, names, **options))

    def state(self):
        return state_of(self.root)


def state_of(root):
    """Every name with its kind, mode and bytes."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (os.path.join(folder, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            else:
                content = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[os.path.relpath(path, root)] = oct(mode), content
    return found


def turn(link, command, session="s1", meanwhile=lambda: None):
    """Through a running guard. Returns what the thread was told."""
    link.begin_turn(session=session)
    assert link.run_as_agent(command)[0] == 0
    meanwhile()
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    return frames.text_of(link.editor.until_reply("turn")[:-1])
