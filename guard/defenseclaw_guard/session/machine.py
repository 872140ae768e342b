"""The session state machine: bytes and verdicts go in, and an outbox fills."""

import traceback

from defenseclaw_engine.acp import frames, texts
from defenseclaw_engine.acp.frames import Frame, InvalidFrame, Noise, as_text
from defenseclaw_engine.acp.lines import LineSplitter, Oversize
from defenseclaw_engine.vocabulary import Direction
from defenseclaw_engine.wire.messages import Ruling, Verdict
from defenseclaw_guard.session import approvals, asking, metering, modes, replies, routing, streams
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Job, Task
from defenseclaw_guard.session.state import OPPOSITE, TO_AGENT, TO_EDITOR, Case, Pending

MAX_PENDING = 4096
# How long text outside a turn waits for the rest of its last word.
QUIET_SECONDS = 0.2


class Machine:
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self.out = talk.out
        self._lanes = list(talk.lanes.values())
        self._splitters = {TO_AGENT: LineSplitter(), TO_EDITOR: LineSplitter()}
        self._stop_reason = ""
        # The editor has been given the stop reason in an error.
        self.stop_delivered = False
        self.heard_from_editor = False

    def receive(self, direction: Direction, data: bytes) -> None:
        for line in self._splitters[direction].feed(data):
            self._admit(direction, line)
        self.talk.lanes[direction].run()

    def end_of_input(self, direction: Direction) -> None:
        for line in self._splitters[direction].finish():
            self._admit(direction, line)
        if direction == TO_EDITOR:
            self._release_held(in_turn=True)
        self.talk.lanes[direction].run()

    def verdict(self, verdict: Verdict) -> None:
        self._lanes[verdict.ticket].answer(verdict)

    def tick(self) -> None:
        if self._lanes[1].idle:
            self._release_held(in_turn=False)
        else:
            self.out.wants_tick = True
        if self._lanes[0].idle and not self._stop_reason:
            self._lanes[0].add(Job(metering.report_due(self.talk)))
        else:
            self.out.wants_tick = not self._stop_reason
        for lane in self._lanes:
            lane.run()

    def stop(self, reason: str) -> None:
        """Relay nothing more. Every request of the editor's, open or yet to come, gets the reason as its error."""
        if self._stop_reason:
            return
        self._stop_reason = f"DefenseClaw: {reason}"
        self.out.stderr.append(frames.to_utf8(self._stop_reason) + b"\n")
        for lane in self._lanes:
            lane.clear()
        for request_id in list(self.talk.pending[TO_AGENT]):
            self._deliver_stop(request_id)

    def _deliver_stop(self, request_id: frames.RequestId) -> None:
        self.talk.send(TO_EDITOR, replies.error(request_id, self._stop_reason))
        self.stop_delivered = True

    def _release_held(self, *, in_turn: bool) -> None:
        def release() -> Task[None]:
            for session in [self.talk.no_session, *self.talk.sessions.values()]:
                if in_turn or (not session.turn_id and self.talk.host.now() - session.held_at >= QUIET_SECONDS):
                    yield from streams.release(self.talk, session)
                elif session.held and not session.turn_id:
                    self.out.wants_tick = True

        if not self._stop_reason:
            self.talk.lanes[TO_EDITOR].add(Job(release()))

    def _admit(self, direction: Direction, line: bytes) -> None:
        talk = self.talk
        try:
            frame, fault = self._parse(line), ""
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
            return

        request = None
        if frame.method is None:
            if direction == TO_AGENT and as_text(frame.id).startswith(talk.id_prefix):
                approvals.resume(talk, request_id=frame.id, result=frame.message.get("result"))
                return
            if direction == TO_EDITOR and as_text(frame.id).startswith(talk.agent_id_prefix):
                modes.switched(talk, as_text(frame.id), frame.message)
                return
            request = talk.pending[OPPOSITE[direction]].get(frame.id)
            session = request.session if request else talk.no_session
        else:
            session = talk.session(frame.params.get("sessionId"))
            if frame.is_request:
                pending = talk.pending[direction]
                if frame.id in pending:
                    fault = "its id belongs to a request that is still open"
                elif len(pending) >= MAX_PENDING:
                    fault = f"the limit of {MAX_PENDING} open requests is reached"
                else:
                    request = pending[frame.id] = Pending(frame.method, session)

        if fault:
            method = frame.method or (request.method if request else "")
            case = Case(frame, direction, method, "protocol", texts.VERBATIM, session, request)
            talk.lanes[direction].add(Job(self._refuse(case, fault, whole=type(line) is not Oversize), size=len(line)))
        else:
            case, handler = routing.route(frame, direction, session, request)
            talk.lanes[direction].add(Job(self._handle(case, handler), None, len(line), case))

    def _parse(self, line: bytes) -> Frame:
        if type(line) is Oversize:
            raise InvalidFrame(f"it is larger than the limit of {frames.MAX_FRAME_BYTES >> 20} MiB")
        if line[:1] == b"{":
            return frames.parse(line)
        decoration, rest = frames.split_decoration(line)
        frame = frames.parse(rest)
        self.out.stderr.append(decoration)
        return frame

    def _handle(self, case: Case, handler: routing.Handler) -> Task[None]:
        try:
            if case.session.held and case.direction == TO_EDITOR and case.stream_key is None:
                yield from streams.release(self.talk, case.session)
            yield from handler(self.talk, case)
        except Exception as error:
            # The exception's text could quote the frame, so only its type and place are logged.
            self.out.stderr.append("".join([*traceback.format_tb(error.__traceback__), f"{type(error)}\n"]).encode())
            if not case.closed:
                yield from self._refuse(case, "the guard hit an internal error while checking it", whole=True)

    def _refuse(self, case: Case, fault: str, *, whole: bool) -> Task[None]:
        talk, frame = self.talk, case.frame
        ruling = Ruling("block", f"The frame was refused: {fault}.", kind="refusal")
        verdict = yield from asking.record(case, ruling, frame_count=1)
        if whole and not talk.enforcing and verdict.action != "block":
            talk.forward(case)
        elif frame.is_request and case.request is None:
            # The open request with this id, if there is one, keeps its place.
            talk.out.frames[OPPOSITE[case.direction]].append(replies.error(frame.id, ruling.reason).to_bytes())
        elif frame.method is None and "id" not in frame.message:
            talk.out.frames[OPPOSITE[case.direction]].append(replies.error(None, ruling.reason).to_bytes())
        else:
            block(talk, case, Verdict(0, "block", reason=ruling.reason))
