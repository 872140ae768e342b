"""Tells the gateway what each turn uses, and stops a turn that passes its budget. With no budget, nothing waits."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from defenseclaw_engine.acp import texts, usage
from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.base.json_values import Json, as_number, as_object
from defenseclaw_engine.base.text import label
from defenseclaw_engine.channel.messages import Charge
from defenseclaw_engine.model.metering import Metering, Tokens
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.providers.request import Request
from defenseclaw_engine.providers.response import Response
from defenseclaw_guard.session import judging
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import AlreadyReported, Conversation, Session
from defenseclaw_guard.session.features import model_sightings, stops, streams
from defenseclaw_guard.session.lanes import Task

_BYTES_PER_TOKEN = 4
# Also what keeps a long turn's hold from expiring.
REPORT_SECONDS = 1.0
_MAX_ESTIMATED_PROMPT_TOKENS = 1_000_000
_NO_TOKENS: Tokens = (0, 0, 0, 0)


@dataclass
class _SessionUsage:
    turn: "TurnUsage | None" = None
    model: str = ""
    context_tokens: float = 0
    # The agent's figure for the whole session, and how much of it is settled, if that is known.
    cost_reported: float = 0
    cost_charged: float | None = 0
    was_charged_by_cost: bool = False
    # For an agent that reports the session's total. Unknown in a reopened session.
    tokens_reported: Tokens | None = _NO_TOKENS


class TurnUsage:
    def __init__(self, prompt: FrameContext, input_tokens: float) -> None:
        self._prompt, self._input_tokens, self._session = prompt, input_tokens, prompt.session.states.of(_SessionUsage)
        self._id = _hold_id(prompt.turn_id)
        self._clock = prompt.conversation.host.awake_seconds
        self._started = self.reported_at = self._clock()
        self._streamed_before = streams.streamed_bytes(prompt.session)
        self.tool_input_bytes = 0
        self.tool_calls: set[str] = set()
        # Those seen in the model's answers, which include subagents' and may have other ids.
        self.calls_from_model = 0
        self.chunk_reports: list[Tokens] = []
        self._read_before = model_sightings.requests_read(prompt.conversation)
        self.is_over_budget, self.has_budget = False, prompt.session.settings.metered
        hold = Metering("reserve", self._id, label(self._session.model), (input_tokens, 0, 0, 0))
        self.reservation = hold if self.has_budget else None

    def reserve(self) -> Task[Verdict]:
        return (yield from self._ask(self.reservation)) if self.reservation else Verdict()

    def start(self, verdict: Verdict) -> Task[None]:
        self._session.turn, self._started = self, self._clock()
        self.is_over_budget = verdict.raw_action == "block"
        return self.report()

    def report(self) -> Task[None]:
        if not self.has_budget:
            return
        self.reported_at, self._prompt.conversation.out.wants_tick = self._clock(), True
        so_far = self._so_far()
        so_far.is_stopped = self.is_over_budget
        verdict = yield from self._ask(so_far)
        if verdict.raw_action == "block" and not self.is_over_budget and self._session.turn is self:
            yield from self.stop(verdict)

    def stop(self, verdict: Verdict) -> Task[None]:
        self.is_over_budget = True
        if self._prompt.conversation.is_enforcing:
            yield from stops.stop(self._prompt.session, verdict)

    def settle(self, response: Frame) -> Task[None]:
        state, total = self._session, self._so_far()
        if state.turn is self:
            state.turn = None
        output_bytes = self.tool_input_bytes + streams.streamed_bytes(self._prompt.session) - self._streamed_before
        total.step, total.estimated, total.requests = "settle", True, len(self.chunk_reports) or 1 + total.tool_calls
        reported = self._reported(usage.tokens_in(as_object(response.message.get("result"))), total.requests)
        # Each tool call sends the conversation to the model again.
        guessed = self._input_tokens * total.requests, output_bytes / _BYTES_PER_TOKEN, 0, 0
        if total.of == "turn":
            total.tokens = reported if any(reported) else guessed
            if "error" in response.message and not (
                any(reported) or output_bytes or total.tool_calls or total.cost_usd
            ):
                total.step = "void"
        state.was_charged_by_cost = total.cost_usd > 0
        if state.was_charged_by_cost or total.of != "turn":
            state.cost_charged = state.cost_reported
        if self.has_budget or (total.of == "turn" and (any(reported) or total.cost_usd)):
            yield from self._ask(total)

    def _reported(self, stated: Tokens, requests: int) -> Tokens:
        """The turn's tokens, from figures that each agent means in its own way."""
        conversation, state = self._prompt.conversation, self._session
        meaning = conversation.host.agent.usage_in(conversation.agent_version) if conversation.host.agent else "turn"
        if meaning == "chunks" and self.chunk_reports:
            return _tokens(map(sum, zip(*self.chunk_reports, strict=True)))
        if meaning == "last_call":
            return _tokens(tier * requests for tier in stated)
        if meaning != "session" or not any(stated):
            return stated
        before, state.tokens_reported = state.tokens_reported, stated
        if before is None or sum(stated) < sum(before):
            return _NO_TOKENS if before is None else stated
        return _tokens(max(now - then, 0) for now, then in zip(stated, before, strict=True))

    def _so_far(self) -> Metering:
        state, elapsed_ms = self._session, (self._clock() - self._started) * 1000
        cost = max(state.cost_reported - state.cost_charged, 0) if state.cost_charged is not None else 0
        calls = max(len(self.tool_calls), self.calls_from_model)
        so_far = Metering("report", self._id, label(state.model), _NO_TOKENS, cost, calls, elapsed_ms)
        if model_sightings.requests_read(self._prompt.conversation) > self._read_before:
            so_far.of, so_far.cost_usd = "rest_of_turn", 0
        return so_far

    def _ask(self, metering: Metering) -> Task[Verdict]:
        origin = judging.origin_of(self._prompt, frame_count=0)
        return _charge(self._prompt.conversation, Charge(0, origin, metering), waits=self.has_budget)


class ModelCallUsage:
    """One request to a model has a hold of its own, so it counts even where it outlasts its turn."""

    def __init__(self, session: Session, request: Request) -> None:
        self._origin = judging.origin_in(session, "model/request", "model", frame_count=0)
        sent = min(request.text_bytes / _BYTES_PER_TOKEN, _MAX_ESTIMATED_PROMPT_TOKENS), 0, 0, 0
        hold_id, model = _hold_id(session.conversation.new_turn_id()), label(request.model)
        self._conversation, self.has_budget = session.conversation, session.settings.metered
        self._hold = Metering("reserve", hold_id, model, sent, of="model_call")

    def reserve(self) -> Task[Verdict]:
        verdict: Verdict = yield Charge(0, self._origin, self._hold)
        return verdict

    def settle(self, response: Response | None) -> Task[None]:
        """With no response, nothing was billed. One that was cut off, or has no usage, is estimated."""
        used = replace(self._hold, step="settle" if response else "void")
        if response:
            used.model, used.estimated = label(response.model) or used.model, not any(response.tokens)
            received = response.events if response.is_stream else response.size / _BYTES_PER_TOKEN
            used.tokens = (used.tokens[0], received, 0, 0) if used.estimated else response.tokens
            used.estimated, used.extras = used.estimated or not response.is_finished, response.extras
        if self.has_budget or (response and any(response.tokens)):
            yield from _charge(self._conversation, Charge(0, self._origin, used), waits=self.has_budget)


def _charge(conversation: Conversation, charge: Charge, *, waits: bool) -> Task[Verdict]:
    if waits:
        verdict: Verdict = yield charge
        return verdict
    conversation.out.ask(charge, lambda _: None)
    return Verdict()


def _hold_id(turn_id: str) -> str:
    return f"{time.time_ns() // 1_000_000:x}-{turn_id}"


def _tokens(tiers: Iterable[float]) -> Tokens:
    fresh, output, read, written = tiers
    return fresh, output, read, written


def begin_model_call(session: Session, request: Request) -> Task[ModelCallUsage]:
    """Raises DefenseClawError if the turn is stopped, or the budget has no room for the call."""
    call, turn = ModelCallUsage(session, request), session.states.of(_SessionUsage).turn
    if turn and not stops.stopped_by(session):
        yield from turn.report()
    verdict = stops.stopped_by(session) or ((yield from call.reserve()) if call.has_budget else Verdict())
    if verdict.action != "block":
        return call
    if turn:
        yield from turn.stop(verdict)
    raise AlreadyReported(verdict.reason)


def count_model_call(session: Session) -> Task[Verdict | None]:
    """As `count_call`, for a tool call in a model's answer."""
    if (turn := session.states.of(_SessionUsage).turn) and not stops.stopped_by(session):
        turn.calls_from_model += 1
        yield from turn.report()
    return stops.stopped_by(session)


def note_chunk(session: Session, meta: object) -> None:
    if (turn := session.states.of(_SessionUsage).turn) and any(tokens := usage.tokens_in(as_object(meta))):
        turn.chunk_reports.append(tokens)


def estimate(prompt: FrameContext) -> TurnUsage:
    size = sum(map(len, texts.strings_in(prompt.frame.params.get("prompt"))))
    prompt_tokens = min(size / _BYTES_PER_TOKEN, _MAX_ESTIMATED_PROMPT_TOKENS)
    return TurnUsage(prompt, prompt.session.states.of(_SessionUsage).context_tokens + prompt_tokens)


def report_due(conversation: Conversation) -> Task[None]:
    for session in list(conversation.sessions.values()):
        if (turn := session.states.of(_SessionUsage).turn) and turn.has_budget:
            conversation.out.wants_tick = True
            if conversation.host.awake_seconds() - turn.reported_at >= REPORT_SECONDS:
                yield from turn.report()


def count_call(session: Session, call_id: str) -> Task[Verdict | None]:
    """Returns the verdict that has stopped this turn, if one has."""
    turn = session.states.of(_SessionUsage).turn
    if turn and call_id and call_id not in turn.tool_calls and not stops.stopped_by(session):
        turn.tool_calls.add(call_id)
        yield from turn.report()
    return stops.stopped_by(session)


def note_output(session: Session, tool_input: object) -> None:
    if turn := session.states.of(_SessionUsage).turn:
        turn.tool_input_bytes += len(str(tool_input))


def note_usage(session: Session, update: Json) -> Task[None]:
    state = session.states.of(_SessionUsage)
    state.context_tokens = as_number(update.get("used")) or state.context_tokens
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
        state.cost_charged, state.tokens_reported = state.cost_reported or None, None
