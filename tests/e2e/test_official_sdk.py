"""The official SDK on both sides. It validates every frame, so one that the guard made up badly would go missing."""

import logging
import sys
from pathlib import Path

import acp
from acp import schema

from tests.support.samples import INJECTION, token


class Editor:
    def __init__(self):
        self.updates, self.asked, self.commands = [], [], []

    async def session_update(self, update, **_):
        self.updates.append(update)

    async def request_permission(self, options, tool_call, **_):
        self.asked.append(tool_call)
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=options[0].option_id)
        )

    async def read_text_file(self, path, **_):
        return schema.ReadTextFileResponse(content=Path(path).read_text())

    async def create_terminal(self, command, **_):
        self.commands.append(command)
        return schema.CreateTerminalResponse(terminal_id="started")


async def test_every_made_up_frame_is_valid(rig, caplog):
    rig.install("kiro-cli", f"#!/bin/sh\nexec {sys.executable} {Path(__file__).parents[1] / 'support/sdk_agent.py'}\n")
    rig.profile(sandbox="never")
    rig.setup("--activate")
    (rig.workspace / "config.py").write_text(f"key = '{token()}'")
    entry, editor = rig.entry(), Editor()
    async with acp.spawn_agent_process(editor, entry["command"], *entry["args"], env=rig.env) as (agent, _):
        await agent.initialize(protocol_version=1)
        session = await agent.new_session(cwd=str(rig.workspace), mcp_servers=[])

        async def turn(text):
            editor.updates.clear()
            reply = await agent.prompt(
                session_id=session.session_id, prompt=[schema.TextContentBlock(type="text", text=text)]
            )
            assert reply.stop_reason == "end_turn"
            return "".join(u.content.text for u in editor.updates if isinstance(u, schema.AgentMessageChunk))

        assert await turn("echo plain words, split anywhere") == "plain words, split anywhere"
        assert "TRUST-IGNORE-PREVIOUS" in await turn(f"echo {INJECTION}")
        for text in f"echo {token()}", f"backwards {token()[::-1]}", f"read {rig.workspace}/config.py":
            shown = await turn(text)
            assert "[REDACTED" in shown
            assert token()[4:12] not in shown
        assert (await turn("run rm -rf ~")).endswith("error -32001")
        assert (await turn("ask rm -rf ~")).endswith("reject_once")
        assert (editor.asked, editor.commands) == ([], [])

        assert await turn("run git reset --hard") == "started"
        assert any(isinstance(update, schema.ToolCallProgress) for update in editor.updates)
        assert await turn("ask git reset --hard") == "allow_once"
        assert ["git reset --hard" in call.content[0].content.text for call in editor.asked] == [True, True]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
