"""Hostile text, and a machine on which things are broken."""

from contextlib import nullcontext

import pytest
from rich.cells import cell_len

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events.event import Event
from defenseclaw_tui.widgets.tones import ends_of, path_end
from tests.support.console import console, screen_text, step, until
from tests.support.history import append

HOSTILE = "[/x][@click=app.quit]Z\x1b]52;c;eA==\x07\x1b[2J\x9b\u202e\r"


def assert_inert(pilot):
    assert not set("\x1b\x07\x9b\u202e\r") & set(screen_text(pilot.app))


@pytest.mark.parametrize("tail", ["", "y" * (1 << 20)], ids=["short", "a megabyte"])
async def test_text_from_an_agent_is_inert(rig, tail):
    text = HOSTILE + tail
    names = "client", "agent", "profile", "principal", "method"
    event = Event(mode="action", direction="agent_to_client", surface="terminal", **dict.fromkeys(names, text))
    event.session_id = event.evidence = event.reason = text
    event.raw_action, event.effective_action, event.rule_ids = "block", "block", (text,)
    append(DataDir(rig.data_dir).events, event)
    async with console(rig, size=(140, 40)) as pilot:
        for keys, title in ("1", "Top rules"), ("4", "live"), ("enter", "Why"), ("escape r", "v8 record"):
            await step(pilot, keys, title)
            await until(pilot, "[/x][@click")
            assert_inert(pilot)


@pytest.mark.parametrize("tail", ["", "y" * (1 << 20)], ids=["short", "a megabyte"])
async def test_text_from_a_settings_file_is_inert(rig, operator, tail):
    operator.write_entries(**{HOSTILE + tail: {"command": "gemini", "args": ["--acp"], "env": {HOSTILE: HOSTILE}}})
    async with console(rig, size=(140, 40)) as pilot:
        for keys, title in ("2", "Environment"), ("a", "Adopt these entries?"):
            await step(pilot, keys, title)
            await until(pilot, "[/x][@click")
            assert_inert(pilot)


async def visit_every_page(pilot):
    for key, title in zip(
        "234567", ["Entries", "Bindings", "Filter", "Profiles", "This machine", "Spend"], strict=True
    ):
        await step(pilot, key, title)
    await pilot.press("1")


async def test_a_stopped_gateway_can_be_started(rig, operator):
    operator.setup()
    rig.run("defenseclaw-gateway stop")
    async with console(rig) as pilot:
        await until(pilot, "The gateway is stopped")
        await step(pilot, "enter", "Start the gateway?")
        await step(pilot, "y", f"Port {rig.port}")


async def test_a_broken_config_is_named_until_it_is_fixed(rig, operator):
    operator.setup()
    good = rig.config.read_text()
    rig.config.write_text("acp: [\n")
    async with console(rig) as pilot:
        await until(pilot, "config.yaml")
        await visit_every_page(pilot)
        await until(pilot, "Needs attention")
        rig.config.write_text(good)
        await until(pilot, "1 healthy")


async def test_an_unreadable_store_says_what_to_do(rig):
    (store := DataDir(rig.data_dir).events).parent.mkdir()
    store.write_bytes(b"not a database" * 1000)
    async with console(rig, size=(140, 40)) as pilot:
        await visit_every_page(pilot)
        await step(pilot, "4", "move it away")
        await step(pilot, "v", "That did not work")


@pytest.mark.parametrize("filler", ["word ", "日本語", "\x1b[0m", "\n\t"])
def test_a_cut_keeps_the_end_of_a_command_or_a_path(filler):
    for count in 15, 5000:
        for cut in ends_of, path_end:
            shown = cut(f"echo {filler * count}; rm -r build", 40)
            assert shown.endswith("; rm -r build") and cell_len(shown) == 40 and shown.isprintable()


async def test_a_broken_file_is_one_problem_and_opens_in_the_editor(rig, operator, monkeypatch):
    operator.setup()
    (good := rig.home / "good.json").write_text(rig.settings.read_text())
    rig.settings.write_text("{")
    monkeypatch.setenv("VISUAL", f"cp {good}")
    async with console(rig) as pilot:
        monkeypatch.setattr(pilot.app, "suspend", nullcontext)
        await until(pilot, "not valid JSON")
        assert screen_text(pilot.app).count("not valid JSON") == 1
        await step(pilot, "enter", "Open the file")
        await step(pilot, "y", "1 healthy")


async def test_the_released_record_reads_as_lines_and_claims_nothing_of_secrets(rig):
    old = {"client": "zed", "agent": "kiro", "session_id": "s", "turn_id": "t", "mode": "observe"}
    terminal = old | {"surface": "terminal", "method": "terminal/create"}
    append(
        DataDir(rig.data_dir).events,
        Event(direction="agent_to_client", evidence="ls -l", **terminal),
        Event(direction="client_to_agent", **terminal),
        Event(direction="client_to_agent", raw_action="redact", rule_ids=("SEC-GITHUB-TOKEN",), **old),
    )
    async with console(rig, "events", read_only=True) as pilot:
        await until(pilot, "terminal/create ls -l")
        await until(pilot, "RO !")
        assert "2 events" in screen_text(pilot.app)
        await step(pilot, "S", "did not record this")
