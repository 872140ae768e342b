"""The session state machine wired straight to a real judge, with no processes."""

import json
import os
from pathlib import Path

from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.paths import real_paths
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.wire import messages
from defenseclaw_engine.workspace import find_place
from defenseclaw_guard.session.conversation import Conversation, Host
from defenseclaw_guard.session.machine import Machine
from defenseclaw_guard.session.markers import Markers
from defenseclaw_guard.session.state import TO_AGENT, TO_EDITOR
from tests.support import frames


def _read_text(path):
    return Path(path).read_text() if os.path.isfile(path) else ""


class Bench:
    """`editor(...)` and `agent(...)` send frames, and return what then reached the editor and the agent."""

    def __init__(self, rules, workspace, mode="action", **profile):
        self.workspace, self.judged, self.now = workspace, [], 0.0
        self.judge = Judge(Profile(**profile), mode, rules)
        guard_files = [Path.home() / ".defenseclaw"]
        host = Host(
            lambda folders: find_place(folders or [workspace], guard_files=guard_files),
            real_paths,
            _read_text,
            lambda: self.now,
        )
        self.talk = Conversation(enforcing=mode == "action", host=host, markers=Markers(b"k" * 32), run_id="run")
        self.machine = Machine(self.talk)

    def open(self, session="s1", **result):
        params = {"cwd": str(self.workspace), "mcpServers": []}
        self.editor({"jsonrpc": "2.0", "id": "new", "method": "session/new", "params": params})
        self.opened = self.agent(frames.result("new", sessionId=session, **result))
        return self

    def begin_turn(self, session="s1"):
        assert self.editor(frames.prompt(f"turn-{session}", "Go on.", session))[1]
        return self

    def end_turn(self, session="s1", **result):
        return self.agent(frames.result(f"turn-{session}", stopReason="end_turn", **result))

    def editor(self, *sent):
        return self._send(TO_AGENT, sent)

    def agent(self, *sent):
        return self._send(TO_EDITOR, sent)

    def _send(self, direction, sent):
        lines = (frame if isinstance(frame, bytes) else frames.line(frame) for frame in sent)
        self.machine.receive(direction, b"".join(lines))
        return self.settle()

    def settle(self):
        out = self.machine.out
        while out.questions:
            question = messages.decode_question(messages.encode(out.questions.pop(0)))
            verdict = messages.decode_reply(messages.encode(self.judge.judge(question)))
            self.judged.append((question, verdict))
            self.machine.verdict(verdict)
        self.raw = {direction: list(lines) for direction, lines in out.frames.items()}
        for lines in out.frames.values():
            lines.clear()
        return tuple([json.loads(line) for line in self.raw[direction]] for direction in (TO_EDITOR, TO_AGENT))
