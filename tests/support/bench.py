"""The session state machine wired straight to a real judge, with no processes."""

import json
from pathlib import Path

from defenseclaw_engine.agents.adapter import arrange
from defenseclaw_engine.channel import messages
from defenseclaw_engine.channel.messages import GuardSettings
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_gateway.evaluation import decide
from defenseclaw_guard.host import LocalHost
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.features import hosts
from defenseclaw_guard.session.lanes import Job
from defenseclaw_guard.session.outbox import TO_AGENT, TO_EDITOR
from defenseclaw_guard.session.redaction import Markers
from defenseclaw_guard.session.relay import Relay
from tests.support import frames


class Bench:
    """`editor(...)` and `agent(...)` send frames, and return what then reached the editor and the agent."""

    def __init__(self, rules, workspace, mode="action", key=b"k" * 32, **profile):
        self.workspace, self.judged, self.asked, self.now = workspace, [], [], 0.0
        self.judge = Judge(Profile(**profile), mode, rules)
        self.host = LocalHost(str(workspace), None, [Path.home() / ".defenseclaw"], joins_arguments=False)
        self.host.awake_seconds = lambda: self.now
        self.conversation = Conversation(
            is_enforcing=mode == "action", host=self.host, markers=Markers(key), run_id="run"
        )
        self.reported = []
        self.conversation.report = self.reported.append
        self.relay = Relay(self.conversation)

    def launch_as(self, agent, *args, program="agent"):
        self.conversation.agent = arrange(agent, [program, *args], {}, str(self.workspace))
        return self

    def with_settings(self, **settings):
        self.conversation.settings = GuardSettings(**settings)
        return self

    def outcome(self, sent):
        """Who answered a permission request: the user is `asked`, or the guard said `yes` or `no`."""
        editor, agent = self.agent(sent)
        return (
            agent[0]["result"]["outcome"]["optionId"] if agent else "asked" if editor[-1]["id"] == sent["id"] else None
        )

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

    def start(self, task):
        """As the proxy does. Returns a list that gets the task's result, and what reached the editor."""
        result, lane = [], self.conversation.lanes[TO_EDITOR]

        def run():
            result.append((yield from task))

        lane.add(Job(run()))
        lane.run()
        return result, self.settle()[0]

    def finish(self, task, answer=None):
        """Returns the task's result. The user gives `answer` to each question, and with none there must be none."""
        result, editor = self.start(task)
        while questions := [frame for frame in editor if "id" in frame]:
            self.asked += questions
            editor, _ = self.editor(frames.answer(questions[0], answer))
        return result[0]

    def connect(self, host, port=443, carried=b""):
        return self.start(hosts.decide(self.conversation, host, port, carried))

    def editor(self, *sent):
        return self._send(TO_AGENT, sent)

    def agent(self, *sent):
        return self._send(TO_EDITOR, sent)

    def _send(self, direction, sent):
        lines = (frame if isinstance(frame, bytes) else frames.line(frame) for frame in sent)
        self.relay.receive(direction, b"".join(lines))
        return self.settle()

    def settle(self):
        out = self.relay.out
        while out.questions:
            question = messages.decode_question(messages.encode(out.questions.pop(0)))
            answer = messages.decode_reply(messages.encode(messages.Answer(question.id, decide(self.judge, question))))
            self.judged.append((question, answer.verdict))
            out.deliver(answer)
        self.raw = {direction: list(lines) for direction, lines in out.frames.items()}
        for lines in out.frames.values():
            lines.clear()
        return tuple([json.loads(line) for line in self.raw[direction]] for direction in (TO_EDITOR, TO_AGENT))
