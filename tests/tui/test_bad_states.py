"""Hostile text, and a machine on which things are broken."""

import pytest

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events.event import Event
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
