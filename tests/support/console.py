"""Reads what the console shows."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import key_to_character

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_tui.app import Console


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, wanted, seconds=10):
    """Wait for some text to be on screen, or for a condition."""
    try:
        async with asyncio.timeout(seconds):
            while not (wanted() if callable(wanted) else wanted in screen_text(pilot.app)):
                await pilot.pause(0.02)
    except TimeoutError:
        raise AssertionError(f"never saw {wanted!r} in:\n{screen_text(pilot.app)}") from None


@asynccontextmanager
async def console(rig, page="overview", size=(80, 24), **options):
    app = Console(DataDir(rig.data_dir), first_page=page, **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        try:
            yield pilot
        finally:
            # As `q` does. Left to itself, `run_test` takes the pages apart while workers still use them.
            app.exit()
            while app.is_running:
                await asyncio.sleep(0.005)


async def step(pilot, keys, then):
    await pilot.press(*keys.split())
    await until(pilot, then)


async def burst(pilot, keys):
    """The pilot's own `press` lets the console settle between keys."""
    for key in keys.split():
        pilot.app.post_message(Key(key, key_to_character(key)))
    await pilot.pause(0.05)
    await pilot.pause()
