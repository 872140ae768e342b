"""Tells the gateway what each turn uses, and stops a turn that passes its budget. With no budget, none of this runs."""

from defenseclaw_engine.acp import methods, texts, usage
from defenseclaw_engine.acp.frames import Json, as_object
from defenseclaw_engine.wire.messages import Metering, Verdict
from defenseclaw_guard.session import asking, replies, streams, wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import TO_AGENT, Case, SessionState, Tab

_BYTES_PER_TOKEN = 4
# Also what keeps a long turn's hold from expiring.
REPORT_SECONDS = 1.0
_MAX_ESTIMATED_PROMPT_TOKENS = 1_000_000


def open_tab(talk: Conversation, case: Case) -> Tab | None:
    if not talk.terms.metered:
        return None
    session, now = case.session, talk.host.now()
    size = sum(map(len, texts.collect({"prompt": case.frame.params.get("prompt")}, texts.VERBATIM)["verbatim"]))
    prompt_tokens = min(size / _BYTES_PER_TOKEN, _MAX_ESTIMATED_PROMPT_TOKENS)
    return Tab(case, f"{round(now * 1000):x}-{session.turn_id}", now, session.context_tokens + prompt_tokens)


def reservation(tab: Tab) -> Metering:
    return Metering("reserve", tab.id, asking.label(tab.case.session.model), (tab.input_tokens, 0, 0, 0))


def ask(talk: Conversation, tab: Tab, metering: Metering) -> Task[Verdict]:
    question = asking.question_about(tab.case)
    question.metering, question.frame_count, question.is_response = metering, 0, True
    return asking.ask(talk, tab.case, question)


def _so_far(talk: Conversation, tab: Tab) -> Metering:
    session = tab.case.session
    cost = max(session.cost_reported - session.cost_charged, 0) if session.cost_charged is not None else 0
    elapsed_ms = (talk.host.now() - tab.started) * 1000
    return Metering("report", tab.id, asking.label(session.model), (0, 0, 0, 0), cost, len(tab.tool_calls), elapsed_ms)


def report(talk: Conversation, session: SessionState) -> Task[None]:
    if (tab := session.tab) is None:
        return
    tab.reported = talk.host.now()
    talk.out.wants_tick = True
    metering = _so_far(talk, tab)
    metering.is_stopped = tab.stopped_by is not None
    verdict = yield from ask(talk, tab, metering)
    if verdict.raw_action == "block" and tab.stopped_by is None and session.tab is tab:
        tab.stopped_by = verdict
        if talk.enforcing:
            yield from streams.release(talk, session)
            talk.tell(session, "stopped this turn", wording.cause(verdict))
            talk.send(TO_AGENT, replies.cancel(session.id))


def report_due(talk: Conversation) -> Task[None]:
    for session in list(talk.sessions.values()):
        if session.tab:
            talk.out.wants_tick = True
            if talk.host.now() - session.tab.reported >= REPORT_SECONDS:
                yield from report(talk, session)


def count_call(talk: Conversation, session: SessionState, call_id: str) -> Task[Verdict | None]:
    """Returns the verdict that has stopped this turn, if one has: until the agent obeys, it may start nothing more."""
    if (tab := session.tab) is None:
        return None
    if call_id and call_id not in tab.tool_calls and not (talk.enforcing and tab.stopped_by):
        tab.tool_calls.add(call_id)
        yield from report(talk, session)
    return tab.stopped_by if talk.enforcing else None


def note_usage(talk: Conversation, session: SessionState, update: Json) -> Task[None]:
    session.context_tokens = usage.as_number(update.get("used")) or session.context_tokens
    if (cost := usage.dollars_in(update)) <= session.cost_reported:
        return
    session.cost_reported = cost
    # A reopened session's first figure is mostly old. A late one, for a turn priced by its tokens, is paid already.
    if session.cost_charged is None or not (session.tab or session.charged_by_cost):
        session.cost_charged = cost
    yield from report(talk, session)


def close_tab(talk: Conversation, tab: Tab, response: Json) -> Task[None]:
    session, metering = tab.case.session, _so_far(talk, tab)
    if session.tab is tab:
        session.tab = None
    metering.step, metering.tokens = "settle", usage.tokens_in(as_object(response.get("result")))
    if not any(metering.tokens):
        # Each tool call sends the conversation to the model again.
        sent, received = tab.input_tokens * (1 + len(tab.tool_calls)), tab.output_bytes / _BYTES_PER_TOKEN
        metering.tokens, metering.estimated = (sent, received, 0, 0), True
    if "error" in response and metering.estimated and not (tab.output_bytes or tab.tool_calls or metering.cost_usd):
        metering.step = "void"
    session.charged_by_cost = metering.cost_usd > 0
    if session.charged_by_cost:
        session.cost_charged = session.cost_reported
    yield from ask(talk, tab, metering)


def note_model(case: Case, stated: Json) -> None:
    case.session.model = usage.model_in(stated) or case.session.model
    if case.method in methods.OPEN_SESSION[1:]:
        case.session.cost_charged = case.session.cost_reported or None
