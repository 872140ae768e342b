"""An agent built on the official SDK. Each prompt names what it should try, and it reports what came of it."""

import asyncio

import acp
from acp import schema


class Agent:
    def on_connect(self, conn):
        self.editor = conn

    async def initialize(self, **_):
        return schema.InitializeResponse(protocol_version=1)

    async def new_session(self, **_):
        return schema.NewSessionResponse(session_id="sdk")

    async def cancel(self, **_):
        pass

    async def prompt(self, prompt, session_id, **_):
        verb, _, subject = prompt[0].text.partition(" ")
        try:
            report = await getattr(self, verb)(session_id, subject)
        except acp.RequestError as error:
            report = f"error {error.code}"
        for start in range(0, len(report), 7):
            await self.editor.session_update(
                session_id=session_id,
                update=schema.AgentMessageChunk(
                    session_update="agent_message_chunk",
                    content=schema.TextContentBlock(type="text", text=report[start : start + 7]),
                ),
            )
        return schema.PromptResponse(stop_reason="end_turn")

    async def echo(self, _, text):
        return text

    async def backwards(self, _, text):
        return text[::-1]

    async def read(self, session_id, path):
        return (await self.editor.read_text_file(session_id=session_id, path=path)).content

    async def run(self, session_id, command):
        return (await self.editor.create_terminal(session_id=session_id, command=command)).terminal_id

    async def ask(self, session_id, command):
        call = schema.ToolCallUpdate(tool_call_id="c", kind="execute", raw_input={"command": command})
        options = [
            schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in ("allow_once", "reject_once")
        ]
        return (
            await self.editor.request_permission(session_id=session_id, tool_call=call, options=options)
        ).outcome.option_id


asyncio.run(acp.run_agent(Agent()))
