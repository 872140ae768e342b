"""Bridges, custom agents and synced entries in the console."""

from textual.widgets import Select

from defenseclaw_tui.commands import PAGES
from tests.support.console import console, screen_text, step, until


async def test_a_bridge_is_offered_with_the_reason_for_care(rig, operator):
    rig.install("codex-acp")
    operator.write_entries(Codex={"command": "codex-acp"})
    async with console(rig) as pilot:
        await until(pilot, "Zed runs codex unguarded")
        await step(pilot, "enter", "Adopt these entries?")
        assert "third party" in screen_text(pilot.app)
        await step(pilot, "y", "✓ guarded")
    assert operator.modes() == {"zed/codex": "observe"}


async def test_an_unknown_entry_becomes_a_custom_agent_that_every_page_shows(rig, operator):
    operator.write_entries(Bot={"command": str(rig.install("bot")), "args": ["serve"], "env": {"A": "1"}})
    async with console(rig, "detect") as pilot:
        await until(pilot, "foreign")
        await step(pilot, "G", "press c")
        await step(pilot, "c", "Guard 'Bot' as an ACP program?")
        assert "untested" in screen_text(pilot.app)
        await step(pilot, "y", "✓ guarded")
        link = rig.launch(rig.entry("Bot")).open()
        assert (link.agent_args, link.agent_env["A"]) == (["serve"], "1")
        await step(pilot, "3", "healthy")
        await step(pilot, "a", "Put zed/bot in action mode?")
        await step(pilot, "y", "✓ healthy  action")
        for number, page in enumerate(PAGES, 1):
            await step(pilot, str(number), lambda page=page: pilot.app.current_mode == page)
        await step(pilot, "4", "zed/bot")


async def test_the_form_sets_up_a_custom_agent_and_keeps_what_was_typed(rig, operator):
    rig.install("bot")
    async with console(rig, "detect") as pilot:
        await until(pilot, "installed")
        await step(pilot, "s", "Set up an agent")
        assert "Arguments" not in screen_text(pilot.app)
        agent = pilot.app.screen.query(Select).last()
        agent.value = "claude"
        await until(pilot, "third party")
        agent.value = "another ACP program…"
        await until(pilot, "untested")
        await step(pilot, "ctrl+s", "Name is needed")
        await step(pilot, "k i r o ctrl+s", "is in the catalog")
        await step(pilot, "2 ctrl+s", "Executable is needed")
        await step(pilot, "b o t tab apostrophe a space b ctrl+s", "quote is not closed")
        await step(pilot, "apostrophe ctrl+s", "Set up this agent?")
        await step(pilot, "y", "✓ guarded")
    assert rig.entry("DefenseClaw · kiro2")["args"][-2:] == [str(rig.home / "bin/bot"), "a b"]


async def test_a_synced_entry_is_repaired_from_the_overview(rig, operator):
    operator.setup(mode="action")
    operator.data_dir.contract_lock("zed", "kiro").unlink()
    rig.configure("")
    rig.settings.write_text(rig.settings.read_text().replace(str(rig.home), "/nowhere/other"))
    async with console(rig) as pilot:
        await until(pilot, "Zed cannot start kiro")
        await step(pilot, "enter", "Repair these entries?")
        await step(pilot, "y", "✓ guarded")
    assert operator.modes() == {"zed/kiro": "action"}
