import asyncio

from tests.support import frames
from tests.support.console import console, screen_text, until
from tests.support.samples import INJECTION


async def test_a_block_appears_in_an_open_console(rig):
    link = rig.guarded()
    async with console(rig, "events", (140, 30)) as pilot:
        await until(pilot, "Set up zed/kiro")
        link.editor.send(frames.prompt(1, INJECTION, "[/x] \ud800"))
        await asyncio.to_thread(link.editor.until_reply, 1)
        await until(pilot, "TRUST-IGNORE-PREVIOUS")
        assert "blocked" in screen_text(pilot.app)


async def test_pausing_counts_what_is_new(rig):
    link = rig.guarded()
    async with console(rig, "events") as pilot:
        await until(pilot, "Set up zed/kiro")
        await asyncio.sleep(0.2)
        await pilot.press("space")
        link.editor.send(*[frames.prompt(id, INJECTION) for id in range(3)])
        await until(pilot, "3 new")
        await pilot.press("G")
        await until(pilot, "live")
