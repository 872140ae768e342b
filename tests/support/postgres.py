"""A throwaway PostgreSQL server that listens on a socket in its own folder, and on no address unless told."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.rig import wait_for

# Neither server will run as root.
IDENTITY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


class Postgres:
    def __init__(self, programs, folder, addresses):
        self.programs, self.folder, self.addresses = programs, folder, addresses
        self.url = f"postgresql://test@/postgres?host={folder}"

    def run(self, program, *args, check=True):
        argv = [self.programs / program, "-D", f"{self.folder}/data", *args]
        subprocess.run(argv, cwd=self.folder, check=check, capture_output=True, **IDENTITY)

    def start(self):
        options = f"-k {self.folder} -c listen_addresses={self.addresses} -c fsync=off"
        self.run("pg_ctl", "-l", f"{self.folder}/log", "-o", options, "start")

    def stop(self):
        self.run("pg_ctl", "-m", "fast", "stop")

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers."""
        main = psutil.Process(int(Path(self.folder, "data/postmaster.pid").read_text().split()[0]))
        main.suspend()
        family = [main, *main.children()]
        try:
            for process in family:
                process.suspend()
            yield
        finally:
            for process in family:
                process.resume()

    @contextmanager
    def behind_pgbouncer(self, pool_mode):
        """Yields the pooler's URL. In transaction pooling, all clients share one session."""
        if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip("PgBouncer is not installed")
        (config := Path(self.folder, "pgbouncer.ini")).write_text(
            f"[databases]\npostgres = host={self.folder} user=test\n"
            f"[pgbouncer]\nunix_socket_dir = {self.folder}\nlisten_port = 6432\nauth_type = any\n"
            f"pool_mode = {pool_mode}\ndefault_pool_size = {1 if pool_mode == 'transaction' else 5}\n"
        )
        with subprocess.Popen([program, "-q", config], **IDENTITY) as pooler:
            try:
                wait_for(Path(self.folder, ".s.PGSQL.6432").exists)
                yield f"{self.url}&port=6432"
            finally:
                pooler.kill()


@contextmanager
def postgres_server(addresses=""):
    initdb = next(iter(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))), None) or shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        if IDENTITY:
            os.chown(folder, 65534, 65534)
        server = Postgres(Path(initdb).parent, folder, addresses)
        server.run("initdb", "--no-sync", "--auth=trust", "--username=test")
        with Path(folder, "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samehost trust\n")
        server.start()
        try:
            yield server
        finally:
            server.run("pg_ctl", "-m", "immediate", "stop", check=False)


@contextmanager
def postgres():
    """Yields its URL."""
    with postgres_server() as server:
        yield server.url
