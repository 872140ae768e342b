"""Keys that arrive together, as from a paste, a held key or a slow link."""

import asyncio
import random

import pytest

from defenseclaw_tui.commands import COMMANDS
from defenseclaw_tui.screens.page import Page
from tests.support.console import burst, console, screen_text, step, until
from tests.support.history import append, typical

# No `q`, `y` or Tab: the console must stay open, and change nothing.
KEYS = [*["enter", "escape"] * 4, *"mm1234567aedrsnv", "question_mark", "slash", "ctrl+p", "ctrl+s", "down"]


async def back_to_a_page(pilot):
    for _ in range(20):
        if isinstance(pilot.app.screen, Page):
            return
        await pilot.press("escape")
    raise AssertionError(f"Esc does not leave:\n{screen_text(pilot.app)}")


@pytest.mark.parametrize(
    ("opening", "title", "keys"),
    [
        ("m", "ACP Guard", "enter enter"),
        ("m", "ACP Guard", "enter escape"),
        ("m", "ACP Guard", "escape escape"),
        ("question_mark", "Everywhere", "enter enter"),
        ("s", "Start the gateway?", "n escape"),
        ("5 n", "New profile", "a enter enter"),
        ("5 e", "Review", "ctrl+s ctrl+s"),
        ("colon", "Search for", "escape escape"),
        ("ctrl+p", "Enroll managed", "down enter enter"),
    ],
)
async def test_a_dialog_answered_twice_closes_once(rig, opening, title, keys):
    async with console(rig, size=(120, 40)) as pilot:
        await until(pilot, "No agent is guarded yet")
        await step(pilot, opening, title)
        await burst(pilot, keys)
        await back_to_a_page(pilot)
        await step(pilot, "m", "Revoke a credential")


async def test_a_close_button_pressed_twice_leaves_the_page(rig):
    async with console(rig) as pilot:
        await until(pilot, "No agent is guarded yet")
        await step(pilot, "question_mark", "Everywhere")
        action = pilot.app.screen.query_one("Button").action
        for _ in range(2):
            await pilot.app.run_action(action)
        await step(pilot, "m", "Revoke a credential")


async def test_a_dialog_opened_as_the_page_changes_is_not_left_behind(rig):
    async with console(rig, size=(120, 40)) as pilot:
        await until(pilot, "No agent is guarded yet")
        pilot.app.run_command(COMMANDS[-1])
        pilot.app.action_command_palette()
        await until(pilot, "Search for")
        await step(pilot, "escape", "No sessions yet")


async def test_going_to_a_page_gives_that_page_though_a_key_has_moved_on(rig):
    async with console(rig) as pilot:
        await until(pilot, "No agent is guarded yet")
        going = asyncio.create_task(pilot.app.open_page("bindings"))
        await asyncio.sleep(0)
        pilot.app.action_page("overview")
        assert (await going).NAME == "bindings"


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(2))
async def test_random_bursts_leave_the_console_working(rig, operator, seed):
    operator.setup()
    append(operator.data_dir.events, *typical(30))
    rng, before = random.Random(seed), operator.files()
    async with console(rig, size=(120, 40)) as pilot:
        for _ in range(25):
            print(keys := " ".join(rng.choices(KEYS, k=rng.randint(2, 6))))
            await burst(pilot, keys)
        await back_to_a_page(pilot)
    assert operator.files() == before
