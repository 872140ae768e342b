"""A guard's checkpoint process. It outlives a guard that is killed, for as long as it takes to save the turns' ends."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.checkpoints import swap
from defenseclaw_engine.checkpoints.messages import Report, Request, dump, load
from defenseclaw_engine.checkpoints.saving import Ending, Saver
from defenseclaw_engine.checkpoints.store import has_store, open_store

_writing = threading.Lock()


def _report(report: Report) -> None:
    with _writing, suppress(OSError):
        line = dump(report)
        while line:
            line = line[os.write(1, line) :]


def main(data_dir: DataDir) -> None:
    saver, endings, threads = Saver(data_dir, _report), dict[str, Ending](), list[threading.Thread]()
    for line in sys.stdin.buffer:
        if not line.endswith(b"\n"):
            break
        request: Request = load(line, Request)
        if request.step == "end":
            endings.pop(request.turn_id, Ending()).arrive(request.time_ns, is_awaited=True)
            continue
        if request.step == "open":
            thread = threading.Thread(target=saver.open, args=[request], daemon=True)
        else:
            endings[request.turn_id] = ending = Ending()
            thread = threading.Thread(target=saver.follow, args=[request, ending])
        thread.start()
        threads = [each for each in (*threads, thread) if each.is_alive() and not each.daemon]
    for ending in endings.values():
        ending.arrive(time.time_ns(), is_awaited=False)
    for thread in threads:
        thread.join()
    # An undo that is killed starts this program for this step alone.
    if has_store(data_dir) and any(data_dir.checkpoints.glob("undo-*")):
        with suppress(DefenseClawError), open_store(data_dir) as store:
            swap.recover(store)
    # A first checkpoint that no prompt has come for is dropped.
    os._exit(0)


if __name__ == "__main__":
    main(DataDir(Path(sys.argv[1])))
