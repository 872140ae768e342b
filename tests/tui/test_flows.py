"""What an operator does, key by key, and the files that result."""

import asyncio
import json
import os
import pwd

import pytest

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.managed import checks, enrollment
from defenseclaw_engine.managed.inventory import Selector
from defenseclaw_tui.app import Console
from tests.support import frames
from tests.support.console import console, screen_text, step, until
from tests.support.history import append, typical
from tests.support.managed import Machine
from tests.support.samples import INJECTION, token

GEMINI = {"type": "custom", "command": "gemini", "args": ["--acp"]}


async def test_first_run_to_an_adopted_agent(rig, operator):
    operator.write_entries(Gem=GEMINI)
    before = operator.files()
    async with console(rig) as pilot:
        await until(pilot, "Zed runs gemini unguarded")
        await step(pilot, "enter", "Adopt these entries?")
        await step(pilot, "enter escape", "Entries")
        assert operator.files() == before
        await step(pilot, "a", "Adopt these entries?")
        await step(pilot, "y", "✓ guarded")
        await step(pilot, "1", "Observing only")
    assert operator.classes() == {"Gem": ("guarded", "gemini")}
    assert operator.modes() == {"zed/gemini": "observe"}


async def test_first_run_with_no_entry_sets_one_up_and_removes_it(rig, operator):
    async with console(rig) as pilot:
        await until(pilot, "No agent is guarded yet")
        await step(pilot, "enter", "Set up an agent")
        await step(pilot, "ctrl+s", "Set up this agent?")
        await step(pilot, "y", "✓ guarded")
        assert len(operator.modes()) == 1
        await step(pilot, "3", "healthy")
        await step(pilot, "d", "Remove (y)")
        await step(pilot, "y", "No bindings yet")
    assert operator.classes() == {}


async def test_drift_to_healthy(rig, operator):
    operator.setup()
    async with console(rig) as pilot:
        await until(pilot, "1 healthy")
        rig.stand_in.write_text(rig.stand_in.read_text() + "# updated\n")
        await until(pilot, "zed/kiro is waiting for a yes")
        await step(pilot, "g enter", "Pinned")
        assert "Actual" in screen_text(pilot.app)
        await step(pilot, "p", "Pin zed/kiro again?")
        await step(pilot, "y", "✓ healthy")
    assert operator.problems() == {"zed/kiro": ""}


async def test_observe_to_action(rig, operator):
    link = rig.guarded("observe")
    link.editor.send(frames.prompt(1, INJECTION))
    link.agent.recv()
    async with console(rig) as pilot:
        await until(pilot, "○ found in your message")
        await step(pilot, "3", "healthy")
        await step(pilot, "a", "would have blocked 1")
        await step(pilot, "y", "✓ healthy  action")
    assert operator.modes() == {"zed/kiro": "action"}


@pytest.mark.parametrize("surface", ["command", "secret"])
async def test_false_alarm_to_a_narrow_exception(rig, surface):
    excepted, other = ("git reset --hard origin/a", "git reset --hard origin/b")
    link = rig.guarded()
    if surface == "command":
        link.begin_turn().agent.send(frames.request(1, "terminal/create", command=excepted))
        link.editor.send(frames.answer(link.editor.recv(), "allow_once"))
        link.editor.recv()
        link.editor.send(frames.result(link.editor.recv()["id"], terminalId="t"))
        link.agent.recv()
        link.agent.send(frames.result("turn", stopReason="end_turn"))
    else:
        excepted, other = token(1), token(2)
        link.editor.send(frames.prompt(1, f"Use {excepted}"))
    async with console(rig, "events") as pilot:
        await step(pilot, "f", "Approved" if surface == "command" else "Redacted")
        await until(pilot, "· 1 event ")
        await step(pilot, "x", "Was this a false alarm?")
        await step(pilot, "y", "now lets")
    assert token(1) not in rig.config.read_text()
    scan = f"defenseclaw scan --profile default --surface {'command' if surface == 'command' else 'prompt'}"
    assert rig.json(scan, excepted)["action"] == "allow"
    assert rig.json(scan, other)["action"] != "allow"


async def test_editing_a_profile_refuses_a_mistake_and_keeps_comments(rig):
    rig.configure("acp:\n  profiles:\n    default:\n      mode: observe  # for now\n")
    async with console(rig, "policy") as pilot:
        await until(pilot, "mode: observe")
        await step(pilot, "e", "Profile default")
        await pilot.press(*"block_at: hig", "enter")
        await step(pilot, "ctrl+s", "✗")
        await step(pilot, "left h", "✓ Valid")
        await step(pilot, "ctrl+s", "Change profile default?")
        await step(pilot, "y", "Changed profile")
        await step(pilot, "t", "Type a command")
        await pilot.press(*"git reset --hard")
        await until(pilot, "✗ block")
    assert "# for now" in rig.config.read_text()
    assert load_config(DataDir(rig.data_dir)).acp.profiles["default"].block_at.lower() == "high"


async def test_filter_completion_and_export(rig, monkeypatch):
    monkeypatch.chdir(rig.home)
    append(DataDir(rig.data_dir).events, *typical(1000))
    async with console(rig, "events") as pilot:
        await step(pilot, "t", "1,000 events")
        await step(pilot, "slash " + " ".join("agent:ge"), "agent:gemini")
        await step(pilot, "tab enter", "400 events")
        await step(pilot, "e", "Export events")
        await step(pilot, "enter", "Export?")
        await step(pilot, "y", "Exported")
    lines = (rig.home / "events.jsonl").read_text().splitlines()
    assert len(lines) == 400
    assert all("gemini" in json.loads(line)["body"].values() for line in lines)


@pytest.mark.skipif(os.geteuid() != 0, reason="enrollment needs root")
async def test_enroll_to_revoke(rig, monkeypatch):
    machine = Machine(rig.home, rig.bin_dir)
    data_dir = DataDir(machine.data_dir)
    # The account is real, but its home must not be.
    monkeypatch.setattr(pwd, "getpwnam", lambda name: pwd.struct_passwd((name, "", 0, 0, "", str(rig.home), "")))
    async with Console(data_dir).run_test(size=(80, 24), notifications=True) as pilot:
        await until(pilot, "Gateway")
        await step(pilot, "m", "Enroll managed enterprise ACP")
        await step(pilot, "enter", "an account on this machine")
        await step(pilot, "r o o t enter", "Enroll this user?")
        assert enrollment.enrolled(data_dir) == []
        await step(pilot, "y", "defenseclaw acp setup")
        (record,) = enrollment.enrolled(data_dir)
        first = record.selector.token_file.read_text()
        await step(pilot, "escape", "zed/kiro")
        await step(pilot, "v", "Verified")
        await step(pilot, "escape r", "Rotate this credential?")
        await step(pilot, "y", "Rotated")
        assert record.selector.token_file.read_text() != first
        await step(pilot, "d", "Revoke this credential?")
        await step(pilot, "y", "Nobody is enrolled")
    assert enrollment.enrolled(data_dir) == []
    assert not record.selector.token_file.exists()


async def test_without_privileges_enrollment_gives_the_sudo_command(rig, monkeypatch):
    monkeypatch.setattr(checks, "is_privileged", lambda: False)
    async with console(rig, "enrollment", size=(140, 40)) as pilot:
        await until(pilot, "get the sudo")
        await step(pilot, "e", "an account on this machine")
        await step(pilot, "d e v tab tab tab t e a m enter", "This needs root")
        await pilot.press("c")
        assert pilot.app.clipboard.startswith("sudo ")
        assert "enterprise acp enroll --user dev --client zed --agent kiro --profile team" in pilot.app.clipboard


async def test_read_only_has_no_action_that_writes(rig, operator):
    operator.write_entries(Gem=GEMINI)
    operator.setup()
    before = operator.files()
    async with console(rig, read_only=True) as pilot:
        await step(pilot, "2", "unguarded")
        await pilot.press("a", "y", "3", "d", "y", "a", "y", "5", "e", "1", "s", "y")
        await step(pilot, "m", "Filter events")
        assert "Adopt" not in screen_text(pilot.app)
        await asyncio.sleep(0.3)
    assert operator.files() == before


async def test_a_delivered_credential_is_offered_to_its_user(rig):
    token_file = Selector(0, 0, str(rig.home), "zed", "kiro", "team").token_file
    token_file.parent.mkdir(mode=0o700)
    token_file.touch(0o600)
    async with console(rig) as pilot:
        await until(pilot, "You are enrolled for zed/kiro")


async def test_a_projects_policy_is_shown_with_its_sources_and_trusted(rig, monkeypatch):
    monkeypatch.chdir(rig.workspace)
    (rig.workspace / ".defenseclaw.yaml").write_text("block_at: HIGH\nauto_approve: [execute]\n")
    async with console(rig, "policy") as pilot:
        await until(pilot, "Defaults")
        await step(pilot, "o", "auto_approve: execute  ignored")
        assert "1  block_at: high  tightens" in screen_text(pilot.app)
        await step(pilot, "T", "Trust this project's policy?")
        await step(pilot, "y", "auto_approve: execute  loosens")
