"""Reads what the console shows."""

import asyncio


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, wanted, seconds=20):
    """Wait for some text to be on screen, or for a condition."""
    try:
        async with asyncio.timeout(seconds):
            while not (wanted() if callable(wanted) else wanted in screen_text(pilot.app)):
                await pilot.pause(0.02)
    except TimeoutError:
        raise AssertionError(f"never saw {wanted!r} in:\n{screen_text(pilot.app)}") from None
