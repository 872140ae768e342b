"""Each page as text, at both sizes. After a change, look at the diff of `pytest --snapshot-update`."""

import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from defenseclaw_engine.managed import checks
from defenseclaw_tui.commands import PAGES
from tests.support.console import console, screen_text, until
from tests.support.incident import play_incident

UTC = ZoneInfo("UTC")
# What each page shows last.
READY = {
    "overview": "SEC-GITHUB-TOKEN",
    "detect": "opencode",
    "bindings": "fails open",
    "events": "ran pytest",
    "policy": "mode",
    "enrollment": "sudo",
    "budgets": "in all",
    "sessions": "Turns of kiro",
}


async def settled_text(pilot):
    texts = []
    while len(texts) < 3 or len(set(texts[-3:])) > 1:
        await pilot.pause(0.05)
        texts.append("\n".join(line.rstrip() for line in screen_text(pilot.app).splitlines()))
    return texts[-1]


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
async def test_pages(rig, operator, snapshot, size, monkeypatch):
    monkeypatch.setattr(checks, "is_privileged", lambda: False)
    operator.write_entries(OpenCode={"command": rig.install("opencode").name, "args": ["acp"]})
    await asyncio.to_thread(play_incident, rig, *(datetime(2027, 3, 1, hour, 20, tzinfo=UTC) for hour in (9, 14)))
    with time_machine.travel(datetime(2027, 3, 2, 8, 30, tzinfo=UTC)):
        async with console(rig, size=size) as pilot:
            for number, page in enumerate(PAGES, 1):
                await pilot.press(str(number))
                await until(pilot, READY[page])
                if page == "sessions":
                    await pilot.press("d")
                    await until(pilot, "round(sum(prices), 2)")
                assert await settled_text(pilot) == snapshot(name=page)
