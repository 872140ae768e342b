"""A later release is a copy of the engine with lines added to `Event`, and nothing else changed."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import defenseclaw_engine
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.events.writer import EventWriter
from tests.support.released import FIXTURE, OLD_HEAD, unpack

TEAM = 'team: Annotated[str, Column("shape", "acp.team", "identifier")] = ""'
RETRIES = 'retries: Annotated[int, Column("row", "acp.retries")] = 0'
CACHED = 'cached: Annotated[bool, Column("row", "acp.cached")] = False'
TAGS = 'tags: Annotated[tuple[str, ...], Column("shape", "acp.tags")] = ()'
OLD_IDS = [json.loads(line)["record_id"] for line in (FIXTURE / "records.jsonl").read_text().splitlines()]
PROGRAM = """
import json, pathlib, sys
from defenseclaw_engine.events import chain, export, filter, reader, record, writer
from defenseclaw_engine.events.event import Event
store = pathlib.Path(sys.argv[1])
events = reader.EventReader(store)
def add(**fields): writer.EventWriter(store).append([Event(**fields)])
def records(): return [record.to_record(stored) for stored in events.between(0, 999)]
def ids(sql): return events.newest_ids(reader.Selection(sql, (), "events_by_shape"), 999)
def problem(head=None): return chain.verify(events, head).problem
print(json.dumps(eval(sys.argv[2])))
"""


@pytest.fixture
def store(home):
    unpack("home", home, HOME=home, VENV="", PORT=1, OTLP_PORT=1)
    return home / ".defenseclaw/events/events.db"


@pytest.fixture
def release(tmp_path_factory, store):
    def with_fields(*lines):
        folder = tmp_path_factory.mktemp("release")
        engine = shutil.copytree(Path(defenseclaw_engine.__file__).parent, folder / "defenseclaw_engine")
        source, added = engine / "events/event.py", "".join(f"    {line}\n" for line in lines)
        source.write_text(source.read_text().replace("    client: Annotated", f"{added}    client: Annotated"))
        argv = sys.executable, "-c", PROGRAM, store
        return lambda expression: json.loads(subprocess.check_output([*argv, expression], cwd=folder))

    return with_fields


def test_one_line_gives_a_field_its_column_its_hash_and_its_export(release):
    run = release(TEAM, RETRIES, CACHED, TAGS)
    run("add(team='red', retries=2, cached=True, tags=('a', 'b')), add(team='blue')")
    *old, red, blue = run("records()")
    assert [record["record_id"] for record in old] == OLD_IDS
    assert [red["body"][f"defenseclaw.acp.{name}"] for name in ("team", "retries", "tags")] == ["red", 2, ["a", "b"]]
    assert red["body"]["defenseclaw.acp.cached"] is True
    assert (blue["body"]["defenseclaw.acp.team"], red["field_classes"]["/defenseclaw.acp.team"]) == (
        "blue",
        "identifier",
    )
    assert run("b''.join(export.as_csv(events.between(0, 999))).decode()").count(",red,") == 1
    assert run(f"problem({OLD_HEAD!r})") == ""


def test_an_unmigrated_store_is_read_without_a_change_and_followed_through_its_migration(release, store):
    run, before = release(TEAM, RETRIES), store.read_bytes()
    records, problem, unset = run(f"records(), problem({OLD_HEAD!r}), ids('retries = 0')")
    assert [(r["record_id"], r["body"].get("defenseclaw.acp.team")) for r in records] == [(id, None) for id in OLD_IDS]
    assert (problem, len(unset), store.read_bytes()) == ("", len(OLD_IDS), before)
    assert run("ids('retries = 1'), add(retries=1), ids('retries = 1'), problem()") == [[], None, [unset[-1] + 1], ""]


@pytest.mark.parametrize("is_new", [False, True])
def test_each_release_verifies_the_records_of_those_before(release, store, is_new):
    if is_new:
        store.unlink()
    head = release(TEAM, RETRIES)("add(team='red', retries=1) or chain.verify(events).head")
    assert release(CACHED, RETRIES, TAGS, TEAM)(f"problem(), add(cached=True), problem({head!r})") == ["", None, ""]


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE events SET retries = 1 WHERE id = 5",
        "UPDATE events SET retries = 0",
        "UPDATE shapes SET team = 'blue' WHERE team = 'red'",
    ],
)
def test_an_added_field_cannot_be_edited_in_a_new_record_or_an_old_one(release, store, sql):
    run = release(TEAM, RETRIES)
    run("add(team='red', retries=2)")
    with closing(sqlite3.connect(store)) as db:
        db.executescript(sql)
    assert "was edited" in run("problem()")


@pytest.mark.parametrize("field", [TEAM, RETRIES])
def test_an_older_release_refuses_a_migrated_store_even_if_it_has_it_open(release, store, field):
    run, writer, reader = release(field), EventWriter(store), EventReader(store)
    writer.append([Event()]), reader.id_range()
    run("add()")
    for attempt in lambda: writer.append([Event()]), lambda: EventWriter(store).append([Event()]), reader.id_range:
        with pytest.raises(StoreError, match="upgrade"):
            attempt()
    # A running 0.1.0 gateway does not look at the format again, and inserts like this.
    with closing(sqlite3.connect(store)) as db, pytest.raises(sqlite3.OperationalError, match="13 values"):
        db.execute(f"INSERT INTO events VALUES ({', '.join(['NULL'] * 13)})")
    assert run(f"problem({OLD_HEAD!r}), len(records())") == ["", len(OLD_IDS) + 2]


def test_an_event_takes_keywords_only():
    with pytest.raises(TypeError):
        Event(1)
