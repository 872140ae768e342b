"""Streams text live, holding back only the last unfinished word so that a split secret is never shown."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.base.json_values import as_object, as_text
from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.channel.messages import Evaluate
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Span
from defenseclaw_engine.model.vocabulary import Role
from defenseclaw_guard.session import judging, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import taint_and_approvals
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_EDITOR

MAX_HELD_CHARACTERS = 4096
LOOK_BEHIND_BYTES = 400
# How long text outside a turn waits for the rest of its last word.
QUIET_SECONDS = 0.2
_MAX_RUN = 2000
# Matched on reversed text. Scripts from Thai onwards have no spaces and hold no secrets, so they end a word too.
_WORD = re.compile("[!-\u0dff]*")
_TOKEN = re.compile(r"[\w+/=.~-]*", re.ASCII)
# Too random for a word or a name: several changes of letter case, and digits between letters.
_BROKEN_OFF_TOKEN = re.compile(r"(?=(?:[^ ]*?[a-z][A-Z]){2})(?=[^ ]*[A-Za-z]\d+[A-Za-z])[\w+/=-]{12,}\Z", re.ASCII)
# The editor shows these one below another, so their order matters.
_IN_THREAD = ("agent_message_chunk", "agent_thought_chunk", "user_message_chunk")
_ALL_OUTPUT = texts.Layout("output", {})
_TEXT = ("params", "update", "content", "text")
_PLAIN_KEYS = {"jsonrpc", "method", "params"}
_PLAIN_PARAMS = {"sessionId", "update"}
_PLAIN_UPDATE = {"sessionUpdate", "content", "messageId"}
_PLAIN_CONTENT = {"type", "text"}


class Chunk(NamedTuple):
    """Streamed text, with the frame that carried it."""

    frame: Frame
    text: str

    @property
    def message(self) -> tuple[str, object]:
        change = self.frame.params["update"]
        return change["sessionUpdate"], change.get("messageId")

    def with_text(self, text: str) -> "Chunk":
        return Chunk(self.frame.with_value(_TEXT, text), text)


@dataclass(slots=True)
class _Stream:
    """One kind of streamed text, such as messages or thoughts."""

    held: list[Chunk] = field(default_factory=list)
    held_at: float = 0
    look_behind: bytes = b""
    carry: str = ""
    # What was shown ends in a marker, for a secret that may go on.
    is_in_secret: bool = False
    is_being_judged: bool = False
    size: int = 0


class _Streams(dict[str, _Stream]):
    pass


def chunk_in(update: Frame) -> Chunk | None:
    change = as_object(update.params.get("update"))
    text = as_object(change.get("content")).get("text")
    is_chunk = type(text) is str and as_text(change.get("sessionUpdate")).endswith("_chunk") and not update.is_request
    return Chunk(update, as_text(text)) if is_chunk else None


def holds_text(session: Session) -> bool:
    return any(stream.held for stream in session.states.of(_Streams).values())


def streamed_bytes(session: Session) -> int:
    return sum(stream.size for stream in session.states.of(_Streams).values())


def relay(context: FrameContext) -> Task[None]:
    """Judge this chunk, and those of the same message that queued behind it, as one question."""
    session, conversation = context.session, context.conversation
    run = [Chunk(context.frame, context.frame.params["update"]["content"]["text"])]
    message, streams, lane = run[0].message, session.states.of(_Streams), conversation.lanes[TO_EDITOR]
    for other in list(streams.values()) if message[0] in _IN_THREAD else ():
        if other.held and other.held[-1].message != message and not _may_be_broken_off(session, other):
            yield from _release(session, other)
    while lane.queue and len(run) < _MAX_RUN and (behind := lane.queue[0].context) and behind.session is session:
        chunk = Chunk(behind.frame, behind.frame.params["update"]["content"]["text"])
        if chunk.message != message:
            break
        lane.take()
        run.append(chunk)
    stream = streams.setdefault(message[0], _Stream())
    ready, stream.held, is_unfinished = _split_off_unfinished(stream.held + run)
    yield from _judge(context, stream, ready, [chunk.frame for chunk in run], is_unfinished)
    # Outside a turn, no end of turn will come to release it.
    if stream.held and not session.turn_id:
        conversation.out.wants_tick, stream.held_at = True, conversation.host.awake_seconds()


def release_before(context: FrameContext) -> Task[None]:
    """Held text goes out ahead of whatever the editor shows below it. Other frames may fall in the middle of a word."""
    frame = context.frame
    if frame.method is None and context.method in (methods.PROMPT, methods.LOAD_SESSION):
        yield from release(context.session, even_a_token=True)
    elif frame.is_request or as_object(frame.params.get("update")).get("sessionUpdate") == "tool_call":
        yield from release(context.session)


def release(session: Session, *, even_a_token: bool = False) -> Task[None]:
    for stream in list(session.states.of(_Streams).values()):
        if stream.held and (even_a_token or not _may_be_broken_off(session, stream)):
            yield from _release(session, stream)


def release_everything(conversation: Conversation) -> Task[None]:
    for session in [conversation.no_session, *conversation.sessions.values()]:
        yield from release(session, even_a_token=True)


def release_due(conversation: Conversation) -> Task[None]:
    for session in [conversation.no_session, *conversation.sessions.values()]:
        for stream in [] if session.turn_id else list(session.states.of(_Streams).values()):
            if conversation.host.awake_seconds() - stream.held_at >= QUIET_SECONDS:
                yield from _release(session, stream)
            elif stream.held:
                conversation.out.wants_tick = True


def _may_be_broken_off(session: Session, stream: _Stream) -> bool:
    return not session.is_replaying and bool(
        _BROKEN_OFF_TOKEN.search("".join([chunk.text for chunk in stream.held])[-40:])
    )


def _release(session: Session, stream: _Stream) -> Task[None]:
    if stream.held and not stream.is_being_judged:
        ready, stream.held = stream.held, []
        frame = ready[0].frame
        context = FrameContext(session.conversation, frame, TO_EDITOR, methods.UPDATE, "output", _ALL_OUTPUT, session)
        yield from _judge(context, stream, ready, [], is_unfinished=False)


def _split_off_unfinished(chunks: list[Chunk]) -> tuple[list[Chunk], list[Chunk], bool]:
    """What can be shown and what must wait. A word that is too long to hold is all judged, though unfinished."""
    held: list[Chunk] = []
    room = MAX_HELD_CHARACTERS
    for index in reversed(range(len(chunks))):
        chunk, text = chunks[index], chunks[index].text
        word = match.end() if (match := _WORD.match(text[: -room - 2 : -1])) else 0
        room -= word or 1
        if room < 0:
            return chunks, [], True
        if word == len(text):
            held.append(chunk)
            continue
        ready, finished = chunks[:index], text[: len(text) - word]
        if not word:
            ready.append(chunk)
        elif finished.isspace():
            # Models send " word", and keeping its space with it leaves the frame whole.
            held.append(chunk)
        else:
            ready.append(chunk.with_text(finished))
            held.append(chunk.with_text(text[-word:]))
        return ready, held[::-1], False
    return [], held[::-1], False


def _judge(
    context: FrameContext, stream: _Stream, ready: list[Chunk], arrived: list[Frame], is_unfinished: bool
) -> Task[None]:
    session, conversation, behind = context.session, context.conversation, len(stream.look_behind)
    text, extras = to_utf8("".join([chunk.text for chunk in ready])), _extras(arrived)
    subject = Subject(
        "output", [("output", stream.look_behind + text)], methods.UPDATE, look_behind=behind, carry=stream.carry
    )
    subject.texts += [(role, judging.join(strings)) for role, strings in extras.items()]
    stream.is_being_judged = True
    verdict = yield from judging.evaluate(session, Evaluate(0, judging.origin_of(context, len(arrived)), subject))
    stream.is_being_judged, context.is_done = False, True
    if verdict.action == "block":
        stream.held = []
        session.tell(f"blocked {wording.thing(methods.UPDATE, TO_EDITOR)}", wording.explanation(verdict), once=True)
        return
    taint_and_approvals.note_passed(session, verdict, context.surface)
    spans = _own_spans(stream, text, verdict.spans) if verdict.spans or stream.is_in_secret else []
    if is_unfinished:
        text, stream.held = _keep_end(text, spans, ready[-1])
    if spans or is_unfinished:
        ready = [ready[0].with_text(conversation.markers.redact(text, spans)[0])]
    if extras and verdict.spans:
        replacements, _ = judging.redactions(conversation.markers, extras, verdict.spans, first_text=1)
        ready, stream.held = (
            [Chunk(texts.replaced(frame, _ALL_OUTPUT, replacements), own) for frame, own in chunks]
            for chunks in (ready, stream.held)
        )
    for frame in [chunk.frame for chunk in ready] if conversation.is_enforcing else arrived:
        conversation.out.send(TO_EDITOR, frame)
    if text:
        stream.is_in_secret = bool(spans) and spans[-1].end >= len(text)
    stream.look_behind, stream.carry, stream.size = (
        _tail(stream.look_behind + text),
        verdict.carry,
        stream.size + len(text),
    )


def _own_spans(stream: _Stream, text: bytes, spans: list[Span]) -> list[Span]:
    """The secrets in the new text. One that was cut short may be too long for the rules to see it go on."""
    behind = len(stream.look_behind)
    found = [Span(0, span.start - behind, span.end - behind) for span in spans if span.text_index == 0]
    goes_on = _TOKEN.match(text.decode("latin-1")) if stream.is_in_secret else None
    if goes_on and goes_on[0].strip("."):
        return [Span(0, 0, goes_on.end()), *(span for span in found if span.end > goes_on.end())]
    return found


def _keep_end(text: bytes, spans: list[Span], last: Chunk) -> tuple[bytes, list[Chunk]]:
    """The end of a very long word may be the start of a secret, so it is held and judged again with what follows."""
    cut = max(len(to_utf8(from_utf8(text)[: -MAX_HELD_CHARACTERS // 2])), spans[-1].end if spans else 0)
    return text[:cut], [last.with_text(from_utf8(text[cut:]))] if text[cut:] else []


def _extras(frames: list[Frame]) -> dict[Role, list[str]]:
    """Whatever chunks carry besides their text, such as `_meta`."""
    strings: list[str] = []
    for frame in frames:
        if not _is_plain(frame):
            strings += texts.collect(frame.with_value(_TEXT, "").message, _ALL_OUTPUT)["output"]
    return {"output": strings} if strings else {}


def _is_plain(frame: Frame) -> bool:
    change = frame.params["update"]
    return (
        frame.message.keys() <= _PLAIN_KEYS
        and frame.params.keys() <= _PLAIN_PARAMS
        and change.keys() <= _PLAIN_UPDATE
        and change["content"].keys() <= _PLAIN_CONTENT
    )


def _tail(text: bytes) -> bytes:
    """The end of the text, from the start of a word where one is near, so that a cut never looks like a word's start."""
    if len(text) <= LOOK_BEHIND_BYTES:
        return text
    far = text[-MAX_HELD_CHARACTERS:]
    limit = len(far) - LOOK_BEHIND_BYTES
    return far[max(far.rfind(b" ", 0, limit), far.rfind(b"\n", 0, limit), 0) :]
