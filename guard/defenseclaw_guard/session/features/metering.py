"""Tells the gateway what each turn uses, and stops a turn that passes its budget. With no budget, none of this runs."""

import time
from dataclasses import dataclass

from defenseclaw_engine.acp import texts, usage
from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.base.json_values import Json, as_object
from defenseclaw_engine.channel.messages import Charge
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session import judging, replies, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import streams
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT

_BYTES_PER_TOKEN = 4
# Also what keeps a long turn's hold from expiring.
REPORT_SECONDS = 1.0
_MAX_ESTIMATED_PROMPT_TOKENS = 1_000_000


@dataclass
class _SessionUsage:
    turn: "TurnUsage | None" = None
    model: str = ""
    context_tokens: float = 0
    # The agent's figure for the whole session, and how much of it is settled, if that is known.
    cost_reported: float = 0
    cost_charged: float | None = 0
    was_charged_by_cost: bool = False


class TurnUsage:
    def __init__(self, prompt: FrameContext, input_tokens: float) -> None:
        self._prompt, self._input_tokens, self._session = prompt, input_tokens, prompt.session.states.of(_SessionUsage)
        self._id = f"{time.time_ns() // 1_000_000:x}-{prompt.turn_id}"
        self._clock = prompt.conversation.host.awake_seconds
        self._started = self.reported_at = self._clock()
        self._streamed_before = streams.streamed_bytes(prompt.session)
        self.tool_input_bytes = 0
        self.tool_calls: set[str] = set()
        self.stopped_by: Verdict | None = None

    @property
    def reservation(self) -> Metering:
        return Metering("reserve", self._id, judging.label(self._session.model), (self._input_tokens, 0, 0, 0))

    def reserve(self) -> Task[Verdict]:
        return self._ask(self.reservation)

    def start(self, verdict: Verdict) -> Task[None]:
        self._session.turn, self._started = self, self._clock()
        self.stopped_by = verdict if verdict.raw_action == "block" else None
        return self.report()

    def report(self) -> Task[None]:
        session, conversation = self._prompt.session, self._prompt.conversation
        self.reported_at, conversation.out.wants_tick = self._clock(), True
        so_far = self._so_far()
        so_far.is_stopped = self.stopped_by is not None
        verdict = yield from self._ask(so_far)
        if verdict.raw_action == "block" and self.stopped_by is None and self._session.turn is self:
            self.stopped_by = verdict
            if conversation.is_enforcing:
                yield from streams.release(session)
                session.tell("stopped this turn", wording.cause(verdict))
                conversation.out.send(TO_AGENT, replies.cancel(session.id))

    def settle(self, response: Frame) -> Task[None]:
        state, total = self._session, self._so_far()
        if state.turn is self:
            state.turn = None
        output_bytes = self.tool_input_bytes + streams.streamed_bytes(self._prompt.session) - self._streamed_before
        total.step, total.tokens = "settle", usage.tokens_in(as_object(response.message.get("result")))
        if not any(total.tokens):
            # Each tool call sends the conversation to the model again.
            sent = self._input_tokens * (1 + len(self.tool_calls))
            total.tokens, total.estimated = (sent, output_bytes / _BYTES_PER_TOKEN, 0, 0), True
        if "error" in response.message and total.estimated and not (output_bytes or self.tool_calls or total.cost_usd):
            total.step = "void"
        state.was_charged_by_cost = total.cost_usd > 0
        if state.was_charged_by_cost:
            state.cost_charged = state.cost_reported
        yield from self._ask(total)

    def _so_far(self) -> Metering:
        state, elapsed_ms = self._session, (self._clock() - self._started) * 1000
        cost = max(state.cost_reported - state.cost_charged, 0) if state.cost_charged is not None else 0
        model = judging.label(state.model)
        return Metering("report", self._id, model, (0, 0, 0, 0), cost, len(self.tool_calls), elapsed_ms)

    def _ask(self, metering: Metering) -> Task[Verdict]:
        verdict: Verdict = yield Charge(0, judging.origin_of(self._prompt, frame_count=0), metering)
        return verdict


def estimate(prompt: FrameContext) -> TurnUsage | None:
    if not prompt.conversation.settings.metered:
        return None
    size = sum(map(len, texts.strings_in(prompt.frame.params.get("prompt"))))
    prompt_tokens = min(size / _BYTES_PER_TOKEN, _MAX_ESTIMATED_PROMPT_TOKENS)
    return TurnUsage(prompt, prompt.session.states.of(_SessionUsage).context_tokens + prompt_tokens)


def report_due(conversation: Conversation) -> Task[None]:
    for session in list(conversation.sessions.values()):
        if turn := session.states.of(_SessionUsage).turn:
            conversation.out.wants_tick = True
            if conversation.host.awake_seconds() - turn.reported_at >= REPORT_SECONDS:
                yield from turn.report()


def count_call(session: Session, call_id: str) -> Task[Verdict | None]:
    """Returns the verdict that has stopped this turn, if one has: until the agent obeys, it may start nothing more."""
    if (turn := session.states.of(_SessionUsage).turn) is None:
        return None
    is_enforcing = session.conversation.is_enforcing
    if call_id and call_id not in turn.tool_calls and not (is_enforcing and turn.stopped_by):
        turn.tool_calls.add(call_id)
        yield from turn.report()
    return turn.stopped_by if is_enforcing else None


def note_output(session: Session, tool_input: object) -> None:
    if turn := session.states.of(_SessionUsage).turn:
        turn.tool_input_bytes += len(str(tool_input))


def note_usage(session: Session, update: Json) -> Task[None]:
    state = session.states.of(_SessionUsage)
    state.context_tokens = usage.as_number(update.get("used")) or state.context_tokens
    if (cost := usage.dollars_in(update)) <= state.cost_reported:
        return
    state.cost_reported = cost
    # A reopened session's first figure is mostly old. A late one, for a turn priced by its tokens, is paid already.
    if state.cost_charged is None or not (state.turn or state.was_charged_by_cost):
        state.cost_charged = cost
    if state.turn:
        yield from state.turn.report()


def note_model(session: Session, model: str, *, reopened: bool = False) -> None:
    state = session.states.of(_SessionUsage)
    state.model = model or state.model
    if reopened:
        state.cost_charged = state.cost_reported or None
