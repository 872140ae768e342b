"""What an operator does after an incident, without leaving the console."""

import asyncio
from datetime import date, datetime, time, timedelta

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.events.event import Event
from defenseclaw_tui.screens import turn_files
from tests.support import frames as f
from tests.support.console import burst, console, screen_text, step, until
from tests.support.history import append
from tests.support.incident import APP, SCHEMA, end_turn, play_incident


def yesterday_at(hour, minute):
    return datetime.combine(date.today() - timedelta(1), time(hour, minute))


async def test_what_it_did_yesterday_between_two_and_three_is_found_and_undone(rig):
    play_incident(rig, yesterday_at(9, 5), yesterday_at(14, 20))
    app_py, schema = rig.workspace / "app.py", rig.workspace / "schema.sql"
    async with console(rig) as pilot:
        await until(pilot, "1 secret reached a model")
        await step(pilot, "8", "yesterday 09:05")
        await burst(pilot, "slash " + " ".join("since:yesterday_2pm_until:3pm").replace("_", "space") + " enter")
        await until(pilot, lambda: "09:05" not in screen_text(pilot.app))
        await step(pilot, "enter", "2 files changed")
        for line in (
            "ran sh clean.sh",
            "ran pytest -q, exit 1",
            "the model got a GitHub token in prod.yaml",
            "D schema.sql",
        ):
            assert line in screen_text(pilot.app)
        await step(pilot, "d", "+     return round(sum(prices), 2)")

        await step(pilot, "escape u", "bring back schema.sql")
        assert not schema.exists()
        await step(pilot, "y", "undone")
        assert (app_py.read_text(), schema.read_text()) == (APP, SCHEMA)
        await step(pilot, "R", "Take back the last undo")
        await step(pilot, "y", "D schema.sql")
        assert not schema.exists()

        app_py.write_text("mine\n")
        await step(pilot, "d u", "changed since")
        await step(pilot, "y o", "This also takes back")
        assert app_py.read_text() == "mine\n"
        await step(pilot, "y", "undone")
        assert (app_py.read_text(), schema.exists()) == (APP, False)

        await step(pilot, "S", "a GitHub token in prod.yaml")
        await step(pilot, "y 1", "Observing only")


async def test_a_running_turn_is_watched_and_stopped_and_a_key_acts_where_the_cursor_is(rig, monkeypatch):
    monkeypatch.setattr(turn_files, "_RUNNING_SECONDS", 0.5)
    link, log = rig.guarded("action", "s1", "past"), rig.workspace / "log.txt"
    link.begin_turn("first", "past")
    (rig.workspace / "draft.txt").touch()
    end_turn(link, "first")
    link.begin_turn()
    log.write_bytes(b"".join(b"line %d.\r\n" % n for n in range(100)))
    async with console(rig, "sessions") as pilot:
        await until(pilot, " of 2")
        await step(pilot, "g", "s Stop")
        await step(pilot, "d", "line 0.")
        await step(pilot, "enter G", "line 99.")
        # No event tells of this.
        log.write_bytes(log.read_bytes() + b"more\r\n")
        await until(pilot, "+101")
        await step(pilot, "right", lambda: len(pilot.app.focused._lines) == 101)
        assert "line 99. " in screen_text(pilot.app)

        await burst(pilot, "escape escape escape escape j u")
        await until(pilot, "remove     draft.txt")
        await pilot.press("escape")
        await burst(pilot, "k s")
        await until(pilot, "Stop this agent?")
        await step(pilot, "y", "Stopped the running turn")
        assert (await asyncio.to_thread(link.agent.recv))["method"] == "session/cancel"
        link.agent.send(f.result("turn", stopReason="cancelled"))
        await until(pilot, lambda: "● running" not in screen_text(pilot.app))


async def test_a_host_and_a_folder_are_allowed_from_their_events_and_lead_to_their_turn(rig):
    rig.profile(mode="action")
    refused = {"client": "zed", "agent": "kiro", "profile": "default", "user": "dev", "session_id": "s", "turn_id": "t"}
    refused |= {"raw_action": "block", "effective_action": "block"}
    append(
        DataDir(rig.data_dir).events,
        Event(verb="connect", target="api.example:443", rule_ids=("NET-UNKNOWN-HOST",), **refused),
        Event(verb="wall", target="/srv/[data]", rule_ids=("SANDBOX-WRITE",), **refused),
    )
    async with console(rig, "events") as pilot:
        await until(pilot, "2 events")
        for keys, line in ("right right", "reach api.example"), ("right", "write in /srv/[data]"):
            await pilot.press(*keys.split())
            await until(pilot, lambda line=line: screen_text(pilot.app).count(line) == 2)
            await step(pilot, "a", "Always allow this")
            await step(pilot, "y", lambda: len(pilot.app.screen_stack) == 1 and not pilot.app.page.in_flow)
            pilot.app.clear_notifications()
        await step(pilot, "o", "Outside turns")
    profile = load_config(DataDir(rig.data_dir)).acp.profiles["default"]
    assert (profile.network.allow, profile.allowed_paths) == (("api.example",), ("/srv/[[]data]",))


async def test_the_last_session_is_reached_though_it_was_not_yet_listed(rig):
    turn = {"client": "zed", "agent": "kiro", "user": "dev", "turn_id": "t", "verb": "turn", "ending": "done"}
    append(DataDir(rig.data_dir).events, *(Event(session_id=f"s{n}", project=f"/p{n}", **turn) for n in range(130)))
    async with console(rig, "sessions") as pilot:
        await until(pilot, "1 of 40+")
        await step(pilot, "G", "130 of 130")
        await until(pilot, "Turns of kiro in /p0")


async def test_an_agent_that_cannot_be_guarded_can_be_accepted(rig, operator):
    operator.write_entries(**{"claude-acp": {"type": "registry"}})
    async with console(rig) as pilot:
        await until(pilot, "Zed runs claude unguarded")
        await step(pilot, "enter", "These cannot be guarded yet")
        await step(pilot, "y", "accepted")
    rig.run("defenseclaw acp detect --check")
