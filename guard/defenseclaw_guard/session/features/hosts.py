"""Decides each host that the sandbox connects to. A connection names no session, so all that are running count."""

import re
from collections import deque
from dataclasses import dataclass, field

from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Evaluate, Origin, Record, Remember
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.hosts import METADATA_REASON, Connection, Standing
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.known_hosts import is_among
from defenseclaw_engine.model.refusals import HOST_REFUSED_EARLIER, NOT_APPROVED
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.providers.endpoints import OLLAMA, Endpoints, endpoints_of
from defenseclaw_guard.session import judging, wording
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import dialogs, stops, streams, taint_and_approvals, tool_calls
from defenseclaw_guard.session.lanes import Task, Wait

_MAX_REMEMBERED = 4096
_MAX_REMOTE_CHARACTERS = 2048
# After one of these, a bare name is a host. After any other program, `build.sh` is a file.
_NETWORK_PROGRAMS = r"curl|wget|https?|xh|ssh|scp|sftp|rsync|git|nc|ncat|telnet|openssl|psql|mysql|redis-cli|grpcurl"
# The host in a URL, or the host or ssh alias in `name:path`.
_NEW_REMOTE = re.compile(
    r"\bgit\s(?:[^\n;&|]{0,200}?\s)?(?:clone|submodule add|remote (?:add|set-url))\s(?:[^\n;&|]{0,200}?\s)??[\"']?"
    r"(?:\w+://(?:[^\s/@]+@)?([\w.-]+)|(?:[\w.-]+@)?([\w.-]+):(?!//))"
)


@dataclass
class _Named:
    """What a turn has said, where a host may be named."""

    prompt: str = ""
    # Its latest commands and fetches that passed, each with whether the user said yes to it.
    passed: deque[tuple[Intent, bool]] = field(default_factory=lambda: deque(maxlen=256))


class _NewRemotes(dict[str, Intent]):
    """The git remotes that a session's commands have added, each with its command. Later turns push to them."""


class _Answers(dict[str, bool]):
    """The user's answer for each host, in one session."""


class _Servers(set[str]):
    """The addresses of the MCP servers that the editor has named."""


@dataclass
class _Decided:
    # The turns and the policy that the decisions hold for.
    valid_for: object = None
    refusals: dict[tuple[str, int], str] = field(default_factory=dict)
    being_asked: dict[str, Wait] = field(default_factory=dict)


def note_prompt(session: Session, text: str) -> None:
    session.turn_states.of(_Named).prompt += f"{text}\n"


def prompt_of(session: Session) -> str:
    return session.turn_states.of(_Named).prompt.strip()


def model_endpoints(conversation: Conversation, *, with_defaults: bool = True) -> Endpoints:
    named = conversation.host.model_endpoints(conversation.workspaces)
    return (OLLAMA if with_defaults else {}) | named | endpoints_of(list(conversation.settings.model_endpoints))


def is_tls_model(conversation: Conversation, host: str, port: int) -> bool | None:
    """Whether the model at this address speaks TLS. None for any other address."""
    well_known = True if port == 443 and is_among(host, "models", "other_models") else None
    return model_endpoints(conversation).get((host, port), well_known)


def reached(conversation: Conversation) -> list[str]:
    """In the turns that are running."""
    return sorted({host for (host, _), refusal in _state(conversation).refusals.items() if not refusal})


def note_servers(session: Session, urls: list[str]) -> None:
    session.conversation.states.of(_Servers).update(urls)


def note_passed(session: Session, intent: Intent | None, *, was_approved: bool = False) -> None:
    if intent and (intent.commands or intent.urls):
        session.turn_states.of(_Named).passed.append((intent, was_approved))
        for url_host, alias in _NEW_REMOTE.findall("\n".join(intent.commands)[:_MAX_REMOTE_CHARACTERS]):
            session.states.of(_NewRemotes)[url_host or alias] = intent
        # A host that was refused for want of a name may have one now.
        state = session.conversation.states.of(_Decided)
        state.refusals = {key: refusal for key, refusal in state.refusals.items() if not refusal}


def _state(conversation: Conversation) -> _Decided:
    state = conversation.states.of(_Decided)
    now = (
        (conversation.settings, *conversation.layer_settings.values()),
        [(session.turn_id, taint_and_approvals.saw_injection(session)) for session in conversation.running()],
    )
    if state.valid_for != now or len(state.refusals) > _MAX_REMEMBERED:
        state.valid_for, state.refusals = now, {}
    return state


def decided(conversation: Conversation, host: str, port: int) -> str | None:
    """The refusal, or an empty one, if this has been decided in this turn. So each host is one event a turn."""
    return _state(conversation).refusals.get((host, port))


def decide(conversation: Conversation, host: str, port: int, carried: bytes) -> Task[str]:
    if stopped := stops.stopped_by(conversation.current_session()):
        return stopped.reason
    while asking := _state(conversation).being_asked.get(host):
        yield asking
    if (refusal := decided(conversation, host, port)) is not None:
        return refusal
    session, standing, intent = _standing(conversation, host)
    connection = Connection(host, port, standing, taint_and_approvals.saw_injection(session))
    texts = [carried, *map(to_utf8, intent.commands + intent.urls)] if intent else [carried]
    subject = Subject("network", [("verbatim", text) for text in texts], connection=connection)
    origin = _origin(session, host, port)
    # Each turn reaches the model, which is no news.
    origin.deed = None if standing == "agent" else origin.deed
    verdict = yield from judging.evaluate(session, Evaluate(0, origin, subject), intent)
    refusal = wording.cause(verdict) if verdict.action in ("block", "confirm") else ""
    if verdict.action == "confirm":
        refusal = yield from _ask(session, origin, host, intent, verdict)
    elif refusal:
        yield from _tell_refusal(session, host, refusal)
    # A readable request to a host that was only named is checked each time, since the next may carry a secret.
    if not (verdict.offline or (carried and standing == "named" and not refusal)):
        _state(conversation).refusals[host, port] = refusal
    return refusal


def refuse_metadata(conversation: Conversation, host: str, port: int) -> Task[str]:
    session = conversation.current_session()
    yield Record(0, _origin(session, host, port), Ruling("block", METADATA_REASON, "NET-METADATA", "CRITICAL"))
    yield from _tell_refusal(session, host, METADATA_REASON)
    return METADATA_REASON


def _origin(session: Session, host: str, port: int) -> Origin:
    origin = judging.origin_in(
        session, "network/connect", "network", f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    )
    origin.deed = Deed("connect", project=session.workspace.cwd)
    return origin


def _tell_refusal(session: Session, host: str, why: str) -> Task[None]:
    yield from streams.release(session)
    session.tell(f"blocked a connection to {wording.inline_code(host)}", why, once=True)


def _standing(conversation: Conversation, host: str) -> tuple[Session, Standing, Intent | None]:
    """The session that the connection most likely belongs to, why it may be expected, and what is running there."""
    current, live = conversation.current_session(), list(conversation.sessions.values())
    running = _latest_first(current)
    doing = next((intent for intent, _ in running), None)
    if any(session.states.of(_Answers).get(host) for session in live):
        return current, "approved", doing
    own = [*conversation.states.of(_Servers), *conversation.settings.model_endpoints]
    if configured := conversation.host.configured_as(host, conversation.workspaces, own):
        return current, configured, doing
    name = rf"(?<![\w.-]){re.escape(host)}(?![\w-]|\.\w)"
    in_command = re.compile(rf"(?:://\[?|@){name}|\b(?:{_NETWORK_PROGRAMS})\s[^\n;&|]*?(?<!/){name}", re.IGNORECASE)
    for session in conversation.running():
        for intent, was_approved in _latest_first(session):
            if any(host in text.lower() and in_command.search(text) for text in intent.commands + intent.urls):
                return session, "approved" if was_approved else "named", intent
        if re.search(name, prompt_of(session), re.IGNORECASE):
            return session, "named", doing
        for remote, intent in session.states.of(_NewRemotes).items():
            if host == remote.lower() or host in conversation.host.ssh_hosts(remote):
                return session, "named", intent
    return current, "", doing


def _latest_first(session: Session) -> list[tuple[Intent, bool]]:
    """An agent that never asks still announces its calls, and those are judged with the connection."""
    announced = [(intent, False) for intent in tool_calls.unasked_intents(session) if intent.commands or intent.urls]
    return [*session.turn_states.of(_Named).passed, *announced][::-1]


def _ask(session: Session, origin: Origin, host: str, intent: Intent | None, verdict: Verdict) -> Task[str]:
    answers, being_asked = session.states.of(_Answers), _state(session.conversation).being_asked
    chosen, why = "", HOST_REFUSED_EARLIER if host in answers else "There was nobody to ask."
    if session.turn_id and host not in answers:
        being_asked[host] = Wait()
        yield from streams.release(session)
        title, text = wording.host_question(host, verdict, intent)
        chosen = yield from dialogs.ask(
            session, title, text, options=dialogs.lasting_options(session, "for this session")
        )
        if chosen:
            answers[host] = chosen.startswith("allow")
            why = "Approved by the user." if answers[host] else NOT_APPROVED
        if chosen == "allow_always":
            yield from dialogs.remember(session, Remember(0, origin, "host", host))
        being_asked.pop(host).finish()
    is_allowed = chosen.startswith("allow")
    origin.deed = Deed("connect", project=session.workspace.cwd, allowed_by="user" if is_allowed else "")
    yield Record(
        0,
        origin,
        Ruling("alert" if is_allowed else "block", f"{why} {verdict.reason}", "NET-UNKNOWN-HOST", verdict.severity),
    )
    refusal = "" if is_allowed else f"{why} To open it, add {host} to `network.allow` in the profile."
    if not chosen:
        yield from _tell_refusal(session, host, refusal)
    return refusal
