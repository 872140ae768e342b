"""Looks at the data folder's files, and changes nothing in them."""

import os
import shlex
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from defenseclaw_engine.operator.doctor.results import Result

_SECONDS = 0.5


def unwritable(*paths: Path) -> Result | None:
    for path in paths:
        if os.path.lexists(path) and not os.path.exists(path):
            return Result("problem", f"{path} is a link that leads nowhere.", "Restore its target, or delete the link.")
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):
            commands = f'sudo chown -R "$(id -un)" {shlex.quote(str(path))}\nchmod -R u+rwX {shlex.quote(str(path))}'
            return Result("problem", f"{path} cannot be written.", "If its disk is not read-only, run:", commands)
    return None


def database_fault(path: Path, newest_version: int | None, lost: str) -> Result | None:
    """Of a large file, as much is checked as half a second allows. `lost` is what starting afresh costs."""
    if (closed := unwritable(path.parent, path)) or not os.path.lexists(path):
        return closed
    deadline = time.monotonic() + _SECONDS
    try:
        # A read-only connection would leave the write-ahead log's files behind.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=2)) as db:
            if newest_version is not None and db.execute("PRAGMA user_version").fetchone()[0] > newest_version:
                return Result("problem", f"{path} is from a newer release.", "Upgrade DefenseClaw.")
            db.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            if db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return None
    except sqlite3.Error as error:
        if error.sqlite_errorname in ("SQLITE_INTERRUPT", "SQLITE_BUSY"):
            return None
        if error.sqlite_errorname.startswith(("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_READONLY")):
            return Result("problem", f"{path} cannot be used: {error}.", "Check that its disk has room, and works.")
    aside = shlex.quote(f"{path}.damaged")
    commands = f"defenseclaw-gateway stop\nmv {shlex.quote(str(path))} {aside}\nrm -f {shlex.quote(str(path))}-???"
    return Result("problem", f"{path} is damaged.", f"Close your agents and set it aside. {lost}", commands)
