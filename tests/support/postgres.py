"""A throwaway PostgreSQL server that listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def postgres():
    """Yields its URL."""
    initdb = next(iter(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))), None) or shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        identity = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        if identity:
            os.chown(folder, 65534, 65534)

        def run(program, *args):
            subprocess.run(
                [Path(initdb).with_name(program), "-D", f"{folder}/data", *args],
                cwd=folder,
                check=True,
                capture_output=True,
                **identity,
            )

        run("initdb", "--no-sync", "--auth=trust", "--username=test")
        run("pg_ctl", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off", "start")
        try:
            yield f"postgresql://test@/postgres?host={folder}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
