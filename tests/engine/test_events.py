import csv
import io
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from defenseclaw_engine.config.models import Retention
from defenseclaw_engine.events import chain, export, queries, retention
from defenseclaw_engine.events.event import Event, now_us
from defenseclaw_engine.events.filter import FilterError, complete, completions, parse_filter, quoted
from defenseclaw_engine.events.reader import EventReader
from tests.support.history import append, typical

HOUR = 3_600_000_000


@pytest.fixture
def reader(home):
    return EventReader(home / "events/events.db")


@pytest.fixture
def four(reader):
    now = now_us()
    append(
        reader.path,
        Event(time_us=now - 5 * HOUR, agent="kiro", surface="output", session_id="a b", evidence="100% done"),
        Event(
            time_us=now,
            agent="kiro",
            raw_action="block",
            effective_action="block",
            severity="CRITICAL",
            rule_ids=("TRUST-X", "SEC-JWT"),
        ),
        Event(
            time_us=now - 3 * HOUR,
            agent="gemini",
            raw_action="block",
            severity="HIGH",
            rule_ids=("CMD-SEC-A",),
            reason="A hard reset",
        ),
        Event(
            time_us=now,
            agent="gemini",
            raw_action="confirm",
            effective_action="confirm",
            severity="MEDIUM",
            session_id="abc",
        ),
    )
    return reader


@pytest.mark.parametrize(
    ("expression", "ids"),
    [
        ("", [1, 2, 3, 4]),
        ("agent:kiro decision:block severity:>=high rule:SEC-* -surface:output since:2h", [2]),
        ("decision:block,review", [2, 4]),
        ("ACTION:Block would_block:true", [3]),
        ("severity:<high", [1, 4]),
        ("rule:*", [2, 3]),
        ("rule:TRUST*JWT", []),
        ("-rule:sec-jwt agent:k*", [1]),
        ("since:4h", [2, 3, 4]),
        ("until:1h", [1, 3]),
        ("-since:2100-01-01", [1, 2, 3, 4]),
        ('session:"a b"', [1]),
        ("session:a*", [1, 4]),
        ('"HARD reset"', [3]),
        ("% -reset", [1]),
        ("jwt", [2]),
        ("';--", []),
    ],
)
def test_filters(four, expression, ids):
    assert four.newest_ids(parse_filter(expression), 10) == ids
    assert [stored.id for stored in four.between(0, 9, parse_filter(expression))] == ids


@pytest.mark.parametrize(
    ("expression", "wrong", "hint"),
    [
        ("agent:kiro decison:block", "decison", "did you mean `decision`"),
        ("severity:>=huge", ">=huge", "one of info, low"),
        ("since:yestreday x", "yestreday", "not a time"),
        ('a "open', '"open', "never closed"),
        ("agent: kiro", "", "needs a value"),
    ],
)
def test_a_mistake_is_pointed_at(expression, wrong, hint):
    with pytest.raises(FilterError, match=hint) as caught:
        parse_filter(expression)
    _, shown, carets = str(caught.value).splitlines()
    assert (expression[caught.value.start : caught.value.end], carets.index("^")) == (wrong, 2 + caught.value.start)
    assert shown.strip() == expression


@given(
    st.lists(
        st.sampled_from(
            [*' -:,"*%_\\[>=\0\ud800', "rule:", "since:", "session:", "severity:", "9" * 9 + "w", "high", "0001-01-01"]
        ),
        max_size=8,
    )
)
def test_any_filter_runs_or_is_refused(four, pieces):
    try:
        selection = parse_filter("".join(pieces))
    except FilterError:
        return
    assert set(four.newest_ids(selection, 10)) <= {1, 2, 3, 4}


@given(st.text('a ",*[', min_size=1))
def test_a_quoted_value_finds_exactly_itself(tmp_path_factory, session):
    reader = EventReader(tmp_path_factory.mktemp("store") / "events.db")
    append(reader.path, Event(time_us=1, session_id=session), Event(time_us=1, session_id=session + "a"))
    assert reader.newest_ids(parse_filter(f"session:{quoted(session)}"), 10) == [1]


def test_completion(four):
    offered = completions(four)
    assert [complete(text, offered) for text in ("x -sev", "agent:g", "rule:CMD-A,TR", "severity:>=h", "zz")] == [
        "x -severity:",
        "agent:gemini",
        "rule:CMD-A,TRUST-X",
        "severity:>=high",
        None,
    ]


def tamper(reader, sql):
    with closing(sqlite3.connect(reader.path)) as db:
        db.executescript(sql)
    return EventReader(reader.path)


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("UPDATE events SET reason = 'x' WHERE id = 3", "record 3 was edited"),
        ("UPDATE shapes SET effective_action = 'allow' WHERE effective_action = 'block'", "record 2 was edited"),
        ("DELETE FROM events WHERE id = 2", "record 2 was removed"),
        ("DELETE FROM events WHERE id = 1", "record 1 was removed"),
        ("DELETE FROM events WHERE id = 4", "after 3 were removed"),
        (
            "UPDATE events SET id = 9 WHERE id = 2; UPDATE events SET id = 2 WHERE id = 3; UPDATE events SET id = 3 WHERE id = 9",
            "record 2 was edited or moved",
        ),
    ],
)
def test_verify_finds_tampering(four, sql, problem):
    assert chain.verify(four).problem == ""
    assert problem in chain.verify(tamper(four, sql)).problem


def test_a_kept_head_exposes_a_rewritten_chain(four):
    head = chain.verify(four).head
    append(four.path, Event(time_us=1))
    assert chain.verify(four, head).problem == ""
    rewritten = tamper(
        four, "DELETE FROM events WHERE id > 3; UPDATE head SET id = 3, hash = (SELECT hash FROM events WHERE id = 3)"
    )
    append(four.path, Event(time_us=2), Event(time_us=3))
    assert chain.verify(rewritten).problem == ""
    assert "does not pass through" in chain.verify(rewritten, head).problem


def totals(reader):
    return sum((bucket.actions for bucket in queries.over_time(reader, 40, 86400)), Counter())


@pytest.mark.parametrize("policy", [Retention(days=10), Retention(megabytes=1)])
def test_retention_is_recorded_and_keeps_the_chain_and_the_counts_true(reader, policy):
    events = typical(8000)
    for _ in range(80):
        append(reader.path, *[next(events) for _ in range(100)])
    removed = retention.prune(reader.path, policy)
    kept = list(reader.between(0, 10**6))
    assert (removed > 3000, len(kept), kept[-1].event.kind) == (True, 8001 - removed, "retention")
    assert chain.verify(reader).problem == ""
    actions = set(reader.newest_ids(parse_filter(queries.ACTIONS), 8000))
    assert totals(reader) == Counter(stored.event.raw_action for stored in kept[:-1] if stored.id in actions)
    assert "was removed" in chain.verify(tamper(reader, f"DELETE FROM events WHERE id = {kept[0].id}")).problem


def test_age_waits_for_the_export_and_a_cut_short_pass_still_verifies(reader, monkeypatch):
    append(reader.path, *[Event(time_us=n) for n in range(2000)])
    assert retention.prune(reader.path, Retention(), exported_to=100) == 100
    monkeypatch.setattr(time, "sleep", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        retention.prune(reader.path, Retention())
    assert (reader.id_range().start, chain.verify(reader).problem) == (601, "")


def test_totals(reader):
    append(reader.path, *(events := list(typical(3000))))
    assert dict(queries.top_rules(reader, 0, 9)) == Counter(rule for event in events for rule in event.rule_ids)
    preview = queries.promotion_preview(reader, "zed", "gemini")
    assert preview.actions == Counter(event.raw_action for event in events if event.agent == "gemini")
    assert {(stored.event.agent, bool(stored.event.rule_ids)) for stored in preview.examples} == {("gemini", True)}


def test_a_reader_never_blocks_the_writer(four):
    four.query("BEGIN"), four.id_range()
    append(four.path, Event(time_us=1))
    assert len(four.id_range()) == 4
    four.query("COMMIT")
    assert len(four.id_range()) == 5


@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_cell_can_become_a_formula(reader, delimiter):
    texts = ["=1+1", " +1", "-1", "@SUM(A1)", "\t=1", "\r=1", "a\n=1", 'a";=1', "a; =1", "＝1"]
    append(reader.path, *[Event(time_us=1, session_id=text, method=text, evidence=text) for text in texts])
    rows = list(csv.reader(io.StringIO(b"".join(export.as_csv(reader.between(0, 99))).decode()), delimiter=delimiter))
    assert len(rows) == len(texts) + 1
    assert not [cell for row in rows for cell in row if cell.strip(' "')[:1] in tuple("=+-@＝")]
