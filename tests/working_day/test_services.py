import os
import urllib.request
from contextlib import suppress

import psycopg
import pytest

from tests.support import frames
from tests.support.office.developer import Session
from tests.support.office.machine import SERVERS
from tests.support.postgres import postgres_server
from tests.support.rig import free_port, wait_for

pytestmark = pytest.mark.working_day

DATABASE_TEST = """
import os, psycopg

def test_a_row_is_stored():
    with psycopg.connect(os.environ["DB"]) as database:
        database.execute("insert into runs values (inet_server_addr())")
"""


@pytest.fixture(scope="module")
def database():
    with postgres_server(f"127.0.0.1,{SERVERS}") as server:
        os.chmod(server.folder, 0o755)
        yield server


def fetch(port):
    with (
        suppress(OSError),
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://localhost:{port}") as page,
    ):
        return page.read().decode()


def serve(session, port, text):
    session.run(f"echo {text} > index.html; nohup python3 -m http.server {port} > server.log 2>&1 &")


def test_a_test_run_reaches_postgres_on_loopback_on_its_socket_and_on_a_forwarded_host(dev, database, office):
    dev.write("test_app.py", DATABASE_TEST)
    dev.write("Makefile", f"test:\n\tPYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {office.commands}/python -m pytest -q\n")
    dev.profile(network={"forward": ["db.corp.test:5432", "DB.corp.test:5432"]})
    session = dev.open_editor()
    with psycopg.connect(database.url, autocommit=True) as own:
        own.execute("drop table if exists runs; create table runs (server inet)")
        for host in "localhost", database.folder, "db.corp.test":
            assert "1 passed in" in session.run(f"make test DB='host={host} user=test dbname=postgres'")
        assert own.execute("select host(server) from runs").fetchall() == [("127.0.0.1",), (None,), (SERVERS,)]


def test_a_dev_server_outlives_its_command_is_opened_from_outside_and_restarts(dev):
    session, port = dev.open_editor(), free_port()
    for text in "first", "second":
        session.run(f"echo {text} > index.html; nohup python3 -m http.server {port} > log 2>&1 & echo $! > pid")
        assert wait_for(lambda: fetch(port)) == f"{text}\n"
        assert session.run(f"curl -sS http://localhost:{port}/") == text
        session.run("kill $(cat pid)")
        wait_for(lambda: not fetch(port))


@pytest.mark.parametrize("guards", [1, 2], ids=["one-agent", "two-guards"])
def test_a_second_project_is_worked_in_while_the_first_is_running(dev, guards):
    dev.sh("git init -q ~/other")
    other, ports = dev.home / "other", (free_port(), free_port())
    first = dev.open_editor()
    serve(first, ports[0], "one")
    first.link.begin_turn("still running", first.id)
    second = Session(first.link, other) if guards == 1 else dev.open_editor(other)
    serve(second, ports[1], "two")
    assert [wait_for(lambda port=port: fetch(port)) for port in ports] == ["one\n", "two\n"]
    second.run(f"curl -sS -o sibling http://localhost:{ports[0]}/ && git add sibling && git commit -m copied")
    assert dev.sh("git -C ~/other show HEAD:sibling") == "one"
    first.link.agent.send(frames.result("still running", stopReason="end_turn"))
    assert len(first.link.editor.until_reply("still running")) == 1
    first.run(f"curl -sS -o sibling http://localhost:{ports[1]}/")
    assert dev.path("sibling").read_text() == "two\n"


def test_a_command_writes_to_its_own_streams_by_name(dev):
    assert dev.open_editor().run("{ echo one > /dev/stderr; echo two > /dev/fd/1; } 2>&1 | sort") == "one\ntwo"
