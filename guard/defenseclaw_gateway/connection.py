"""The gateway's end of one guard's channel."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import cast

import msgspec

from defenseclaw_engine.base.text import inert
from defenseclaw_engine.channel import handshake, messages
from defenseclaw_engine.channel.messages import Declaration, Evaluate, Question, Reply, Stop
from defenseclaw_engine.channel.records import ChannelError, Opener, Sealer
from defenseclaw_engine.config.resolve import BindingRefused, admit
from defenseclaw_engine.events.event import Event, EventKind
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import Action
from defenseclaw_gateway.answers import Answers, metering_in
from defenseclaw_gateway.credentials import Credential, peer_is
from defenseclaw_gateway.shared_state import SharedState

_HANDSHAKE_SECONDS = 10
# A larger question is judged in a thread, so that it cannot hold up other guards.
_INLINE_BYTES = 1 << 17
_INLINE_COMMAND_BYTES = 1 << 12


class Connection(asyncio.Protocol):
    def __init__(self, shared: SharedState) -> None:
        self._shared = shared
        self._loop = asyncio.get_running_loop()
        self._opening = b""
        self._is_backed_up = False
        self._credential: Credential | None = None
        self._handshake: handshake.GatewayHandshake | None = None
        self._sealer: Sealer | None = None
        self._opener: Opener | None = None
        self._declaration: Declaration | None = None
        self._answers: Answers | None = None
        # For each turn that has a hold, what to do if its guard goes away.
        self._open_turns: dict[str, Callable[[], None]] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = self._loop.call_later(_HANDSHAKE_SECONDS, self._transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        self._shared.connections.discard(self)
        for abandon in [] if self._shared.is_stopping else self._open_turns.values():
            abandon()

    def pause_writing(self) -> None:
        self._is_backed_up = True
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._is_backed_up = False
        self._read_on()

    def _read_on(self) -> None:
        if not (self._is_backed_up or self._transport.is_closing()):
            self._transport.resume_reading()

    def data_received(self, data: bytes) -> None:
        if len(data) > _INLINE_BYTES:
            # The event loop would otherwise read megabytes from this guard before it turns to the others.
            self._transport.pause_reading()
            self._loop.call_soon(self._read_on)
        try:
            if self._opener is None:
                data = self._shake_hands(data)
            for record in self._opener.feed(data) if self._opener else ():
                if self._answers:
                    self._answer(self._answers, record)
                elif self._declaration is None:
                    self._admit(messages.decode_declaration(record))
        except (ChannelError, msgspec.DecodeError) as error:
            if self._opener:
                self._record("refusal", "block", f"A guard's connection was closed: {_fault(error)}.")
            self._transport.abort()

    def review(self) -> None:
        """Admit the declared binding under the current policy and credentials, or stop it."""
        shared, declared, credential = self._shared, self._declaration, self._credential
        assert declared and credential
        if shared.credentials.find(handshake.credential_id(credential.token)) != credential:
            if shared.credentials.was_rotated(credential):
                # The rightful holder comes back with the new token; a thief cannot.
                self._answers = None
                self._transport.close()
            else:
                closed = "the credential inventory is closed; tell your administrator"
                self._stop(closed if shared.credentials.problem else "this credential was revoked")
            return
        acp = shared.policy.config.acp
        binding = BindingId(declared.client, declared.agent)
        mode = acp.assigned_mode(binding) if declared.inquiry else declared.mode
        try:
            resolved = admit(acp, binding, declared.profile, mode)
        except BindingRefused as refusal:
            self._stop(str(refusal))
        else:
            meter = shared.meter_for(resolved, credential.principal)
            self._answers = Answers(resolved, credential.principal, shared.policy, shared.recorder, meter)
            self._send(self._answers.settings)

    def close(self) -> None:
        self._transport.close()

    def _shake_hands(self, data: bytes) -> bytes:
        """Returns what follows the handshake."""
        self._opening += data
        if self._handshake is None and len(self._opening) >= handshake.HELLO_BYTES:
            hello, self._opening = self._opening[: handshake.HELLO_BYTES], self._opening[handshake.HELLO_BYTES :]
            self._credential = self._shared.credentials.find(handshake.credential_id_in(hello))
            if self._credential is None:
                self._transport.write(handshake.UNKNOWN_CREDENTIAL)
                self._transport.close()
                return b""
            self._handshake = handshake.GatewayHandshake(self._credential.token, hello)
            self._transport.write(self._handshake.challenge)
        if self._handshake and len(self._opening) >= handshake.PROOF_BYTES:
            self._sealer, self._opener = self._handshake.accept(self._opening[: handshake.PROOF_BYTES])
            return self._opening[handshake.PROOF_BYTES :]
        return b""

    def _admit(self, declared: Declaration) -> None:
        self._deadline.cancel()
        self._declaration = declared
        if problem := self._outside_scope(declared) or declared.problem:
            self._stop(problem)
            return
        self._shared.connections.add(self)
        self.review()
        if declared.notice and self._answers:
            self._record("evaluation", "alert", declared.notice)
        if declared.inquiry:
            self._answers = None
            self._transport.close()

    def _outside_scope(self, declared: Declaration) -> str:
        scope = self._credential.scope if self._credential else None
        if scope is None:
            return "this gateway is not managed; run acp setup without --managed" if declared.inquiry else ""
        if not peer_is(scope.uid, *map(self._transport.get_extra_info, ("peername", "sockname"))):
            return "this credential belongs to another user"
        declared.profile = declared.profile or scope.profile
        if (declared.client, declared.agent, declared.profile) != (scope.client, scope.agent, scope.profile):
            return f"this credential is for {scope.client}/{scope.agent} with profile '{scope.profile}', and no other"
        return ""

    def _answer(self, answers: Answers, record: bytes) -> None:
        started = time.time_ns()
        question = messages.decode_question(record)
        size, activity = len(record), question.subject.activity if type(question) is Evaluate else None
        threads = None
        if (metering := metering_in(question)) and answers.meter:
            threads = self._shared.ledger_threads if answers.meter.is_enforcing else None
            self._open_turns[metering.turn] = partial(answers.meter.abandon, metering.turn)
        elif size <= _INLINE_COMMAND_BYTES or (size <= _INLINE_BYTES and not (activity and activity.commands)):
            self._send(answers.conclude(question, answers.decide(question), started))
            return
        judging = self._loop.run_in_executor(threads, answers.decide, question)
        judging.add_done_callback(partial(self._judged, answers, question, started))

    def _judged(self, answers: Answers, question: Question, started: int, judging: asyncio.Future[Verdict]) -> None:
        if self._answers and not judging.cancelled():
            self._send(answer := answers.conclude(question, judging.result(), started))
            if (
                (asked := metering_in(question))
                and asked.step != "report"
                and (asked.step != "reserve" or answer.verdict.action == "block")
            ):
                self._open_turns.pop(asked.turn, None)

    def _send(self, message: Reply) -> None:
        if self._sealer and not self._transport.is_closing():
            self._transport.write(b"".join(self._sealer.seal(messages.encode(message))))

    def _stop(self, reason: str) -> None:
        self._answers = None
        self._shared.connections.discard(self)
        self._record("refusal", "block", reason)
        self._send(Stop(reason))
        self._transport.close()

    def _record(self, kind: EventKind, action: Action, reason: str) -> None:
        policy = self._shared.policy
        event = Event(kind=kind, raw_action=action, effective_action=action, reason=inert(reason, 600))
        event.severity, event.config_generation = "HIGH" if action == "block" else "LOW", policy.generation
        event.principal = self._credential.principal if self._credential else ""
        if declared := self._declaration:
            event.client, event.agent = inert(declared.client, 64), inert(declared.agent, 64)
            event.profile, event.mode = inert(declared.profile, 64), declared.mode
        self._shared.recorder.add(event)


def _fault(error: Exception) -> str:
    return str(error) if isinstance(error, ChannelError) else "it runs another release; run `defenseclaw acp refresh`"
