"""Streams text live, holding back only the last unfinished token so that a split secret is never shown."""

import re

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.frames import Frame, to_utf8
from defenseclaw_engine.vocabulary import Role
from defenseclaw_engine.wire.messages import Verdict
from defenseclaw_guard.session import asking, replies, wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import TO_EDITOR, Case, Chunk, SessionState, Stream

MAX_HELD_CHARACTERS = 4096
LOOK_BEHIND_BYTES = 400
_MAX_RUN = 2000
# Matched on reversed text. Scripts from Thai onwards have no spaces and hold no secrets, so they end a token too.
_TOKEN = re.compile("[!-\u0dff]*")
_ALL_OUTPUT = texts.Layout("output", {})
_PLAIN_KEYS = {"jsonrpc", "method", "params"}
_PLAIN_PARAMS = {"sessionId", "update"}
_PLAIN_UPDATE = {"sessionUpdate", "content", "messageId"}
_PLAIN_CONTENT = {"type", "text"}


def relay(talk: Conversation, case: Case) -> Task[None]:
    """Judge this chunk, and those of the same message that queued behind it, as one question."""
    session, lane = case.session, talk.lanes[TO_EDITOR]
    if session.held and session.held_key != case.stream_key:
        yield from release(talk, session)
    run = [Chunk(case.frame, case.text)]
    while lane.queue and len(run) < _MAX_RUN:
        behind = lane.queue[0].subject
        if behind is None or behind.stream_key != case.stream_key or behind.session is not session:
            break
        lane.take()
        run.append(Chunk(behind.frame, behind.text))

    assert case.stream_key
    session.held_key = case.stream_key
    ready, session.held = _split_off_unfinished(session.held + run)
    yield from _judge(talk, case, ready, [chunk.frame for chunk in run])
    # Outside a turn, no end of turn will come to release it.
    if session.held and not session.turn_id:
        talk.out.wants_tick, session.held_at = True, talk.host.now()


def release(talk: Conversation, session: SessionState) -> Task[None]:
    if session.held and not session.judging_stream:
        ready, session.held = session.held, []
        case = Case(ready[0].frame, TO_EDITOR, "session/update", "output", _ALL_OUTPUT, session)
        yield from _judge(talk, case, ready, [])


def _split_off_unfinished(chunks: list[Chunk]) -> tuple[list[Chunk], list[Chunk]]:
    held: list[Chunk] = []
    room = MAX_HELD_CHARACTERS
    for index in reversed(range(len(chunks))):
        frame, text = chunks[index]
        token = match.end() if (match := _TOKEN.match(text[: -room - 2 : -1])) else 0
        room -= token or 1
        if room < 0:
            return chunks, []
        if token == len(text):
            held.append(chunks[index])
            continue
        ready, finished = chunks[:index], text[: len(text) - token]
        if not token:
            ready.append(chunks[index])
        elif finished.isspace():
            # Models send " word", and keeping its space with it leaves the frame whole.
            held.append(chunks[index])
        else:
            ready.append(Chunk(replies.with_text(frame, finished), finished))
            held.append(Chunk(replies.with_text(frame, text[-token:]), text[-token:]))
        return ready, held[::-1]
    return [], held[::-1]


def _judge(talk: Conversation, case: Case, ready: list[Chunk], arrived: list[Frame]) -> Task[None]:
    session = case.session
    stream = session.streams.setdefault(session.held_key[0], Stream())
    text = to_utf8("".join([chunk.text for chunk in ready]))
    extras = _extras(arrived)
    if session.tab:
        session.tab.output_bytes += len(text)
    question = asking.question_about(case)
    question.texts = [("output", stream.look_behind + text), *((role, asking.join(s)) for role, s in extras.items())]
    question.look_behind, question.carry, question.frame_count = len(stream.look_behind), stream.carry, len(arrived)

    session.judging_stream = True
    verdict = yield from asking.ask(talk, case, question)
    session.judging_stream = False
    case.closed = True

    if verdict.action == "block":
        session.held = []
        talk.tell(session, f"blocked {wording.thing(case)}", wording.explanation(verdict), once=True)
    else:
        frames = [chunk.frame for chunk in ready] if talk.enforcing else arrived
        if verdict.spans:
            frames = _redacted(talk, session, frames, text, len(stream.look_behind), extras, verdict)
        talk.out.frames[TO_EDITOR] += [frame.to_bytes() for frame in frames]
    stream.look_behind, stream.carry = _tail(stream.look_behind + text), verdict.carry


def _extras(frames: list[Frame]) -> dict[Role, list[str]]:
    """Whatever chunks carry besides their text, such as `_meta`."""
    strings: list[str] = []
    for frame in frames:
        if not _is_plain(frame):
            strings += texts.collect(replies.with_text(frame, "").message, _ALL_OUTPUT)["output"]
    return {"output": strings} if strings else {}


def _is_plain(frame: Frame) -> bool:
    change = frame.params["update"]
    return (
        frame.message.keys() <= _PLAIN_KEYS
        and frame.params.keys() <= _PLAIN_PARAMS
        and change.keys() <= _PLAIN_UPDATE
        and change["content"].keys() <= _PLAIN_CONTENT
    )


def _redacted(
    talk: Conversation,
    session: SessionState,
    frames: list[Frame],
    text: bytes,
    offset: int,
    extras: dict[Role, list[str]],
    verdict: Verdict,
) -> list[Frame]:
    if spans := [span for span in verdict.spans if span.text == 0]:
        frames = [replies.with_text(frames[0], talk.markers.redact(text, spans, offset)[0])]
    asking.redact(talk, frames + [chunk.frame for chunk in session.held], _ALL_OUTPUT, extras, verdict, first_text=1)
    return frames


def _tail(text: bytes) -> bytes:
    """The end of the text, from the start of a word where one is near, so that a cut never looks like a word's start."""
    if len(text) <= LOOK_BEHIND_BYTES:
        return text
    far = text[-MAX_HELD_CHARACTERS:]
    limit = len(far) - LOOK_BEHIND_BYTES
    return far[max(far.rfind(b" ", 0, limit), far.rfind(b"\n", 0, limit), 0) :]
