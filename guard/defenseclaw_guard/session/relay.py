"""The session state machine: bytes and the gateway's answers go in, and an outbox fills."""

from functools import partial

from defenseclaw_engine.acp import frames, methods, texts
from defenseclaw_engine.acp.frames import Frame, InvalidFrame, Noise
from defenseclaw_engine.acp.lines import LineSplitter, Oversize
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.model.vocabulary import Direction
from defenseclaw_guard.session import gate, judging, replies, routing
from defenseclaw_guard.session.context import FrameContext, Handler
from defenseclaw_guard.session.conversation import Conversation, OpenRequest
from defenseclaw_guard.session.features import (
    actions,
    checkpoints,
    metering,
    protocol,
    secret_files,
    stops,
    streams,
    turns,
)
from defenseclaw_guard.session.lanes import Job, Task
from defenseclaw_guard.session.outbox import OPPOSITE, TO_AGENT, TO_EDITOR

MAX_OPEN_REQUESTS = 4096


class Relay:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation, self.out, self._lanes = conversation, conversation.out, conversation.lanes
        self._splitters = {TO_AGENT: LineSplitter(), TO_EDITOR: LineSplitter()}
        self._stop_reason = ""
        # The editor has been given the stop reason in an error.
        self.stop_delivered = False
        self.heard_from_editor = False

    def receive(self, direction: Direction, data: bytes) -> None:
        for line in self._splitters[direction].feed(data):
            self._admit(direction, line)
        self._lanes[direction].run()

    def end_of_input(self, direction: Direction) -> None:
        for line in self._splitters[direction].finish():
            self._admit(direction, line)
        if direction == TO_EDITOR:
            secret_files.repair(self.conversation.no_session)
            self._lanes[direction].add(Job(streams.release_everything(self.conversation)))
        self._lanes[direction].run()

    def tick(self) -> None:
        actions.record_due(self.conversation)
        for direction, due in (TO_EDITOR, streams.release_due), (TO_AGENT, metering.report_due):
            if (lane := self._lanes[direction]).is_idle:
                lane.add(Job(due(self.conversation)))
                lane.run()
            else:
                self.out.wants_tick = True

    def interrupt(self, session_label: str) -> None:
        for session in self.conversation.running():
            if session.label == session_label:
                self._lanes[TO_AGENT].add(Job(stops.stop(session, stops.BY_OPERATOR)))
        self._lanes[TO_AGENT].run()

    def announce_turns(self) -> None:
        """To a gateway that has just started."""
        for session in self.conversation.running():
            actions.begin_turn(session)

    def stop(self, reason: str) -> None:
        """Relay nothing more. Every request of the editor's, open or yet to come, gets the reason as its error."""
        if self._stop_reason:
            return
        self._stop_reason = f"DefenseClaw: {reason}"
        self.out.stderr.append(to_utf8(self._stop_reason) + b"\n")
        for lane in self._lanes.values():
            lane.close()
        while unanswered := self.conversation.open_requests[TO_AGENT]:
            self._deliver_stop(unanswered.popitem()[0])

    def _deliver_stop(self, request_id: frames.RequestId) -> None:
        self.out.send(TO_EDITOR, replies.error(request_id, self._stop_reason))
        self.stop_delivered = True

    def _admit(self, direction: Direction, line: bytes) -> None:
        try:
            frame, fault = self._parse(line), protocol.fault(self.conversation)
        except Noise:
            if direction == TO_EDITOR:
                self.out.stderr.append(line)
            elif line.strip():
                self.out.stderr.append(b"DefenseClaw: dropped a line from the editor that is not JSON-RPC\n")
            return
        except InvalidFrame as invalid:
            frame, fault = frames.envelope_of(line), str(invalid)
        if direction == TO_AGENT:
            self.heard_from_editor = True
        if self._stop_reason:
            if direction == TO_AGENT and frame.is_request:
                self._deliver_stop(frame.id)
        elif frame.method is not None or not self.conversation.take_own_response(direction, frame):
            self._queue(self._context(direction, frame), fault, line)

    def _parse(self, line: bytes) -> Frame:
        if type(line) is Oversize:
            raise InvalidFrame(f"it is larger than the limit of {frames.MAX_FRAME_BYTES >> 20} MiB")
        if line[:1] == b"{":
            return frames.parse(line)
        decoration, rest = frames.split_decoration(line)
        frame = frames.parse(rest)
        self.out.stderr.append(decoration)
        return frame

    def _context(self, direction: Direction, frame: Frame) -> FrameContext:
        conversation, request = self.conversation, None
        if frame.method is not None:
            method, session = frame.method, conversation.session(frame.params.get("sessionId"))
        elif (found := conversation.open_requests[OPPOSITE[direction]].get(frame.id)) and found.is_forwarded:
            method, session, request = found.method, found.session, found
        else:
            method, session = "", conversation.no_session
        return FrameContext(conversation, frame, direction, method, "protocol", texts.VERBATIM, session, request)

    def _queue(self, context: FrameContext, fault: str, line: bytes) -> None:
        frame, direction = context.frame, context.direction
        if frame.is_request:
            open_requests = self.conversation.open_requests[direction]
            if frame.id in open_requests:
                fault = "its id belongs to a request that is still open"
            elif len(open_requests) >= MAX_OPEN_REQUESTS:
                fault = f"the limit of {MAX_OPEN_REQUESTS} open requests is reached"
            else:
                context.request = open_requests[frame.id] = OpenRequest(context.method, context.session)
        if fault:
            handler: Handler = partial(_turn_away, fault=fault, is_whole=type(line) is not Oversize)
        else:
            handler = routing.route(context)
            if frame.method == methods.CANCEL and direction == TO_AGENT:
                turns.cancel_at_once(context)
        is_chunk = handler is streams.relay
        self._lanes[direction].add(Job(self._handle(context, handler), None, len(line), context if is_chunk else None))

    def _handle(self, context: FrameContext, handler: Handler) -> Task[None]:
        try:
            if self.conversation.states.of(checkpoints.Holds):
                yield from checkpoints.keep_order(context)
            if context.direction == TO_EDITOR and handler is not streams.relay and streams.holds_text(context.session):
                yield from streams.release_before(context)
            yield from handler(context)
        except Exception as error:
            self.out.log(error)
            if not context.is_done:
                yield from _turn_away(context, fault="the guard hit an internal error while checking it", is_whole=True)


def _turn_away(context: FrameContext, *, fault: str, is_whole: bool) -> Task[None]:
    frame, conversation = context.frame, context.conversation
    ruling = Ruling("block", f"The frame was refused: {fault}.", kind="refusal")
    verdict = yield from judging.record(context, ruling, frame_count=1)
    if is_whole and not conversation.is_enforcing and verdict.action != "block":
        context.forward()
    elif (frame.is_request and context.request is None) or (frame.method is None and "id" not in frame.message):
        # The open request with this id, if there is one, keeps its place.
        conversation.out.send(OPPOSITE[context.direction], replies.error(frame.id, ruling.reason))
    else:
        gate.block(context, Verdict("block", reason=ruling.reason))
