"""The gateway's end of one guard's channel."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import cast

import msgspec

from defenseclaw_engine.config.resolve import BindingRefused, admit
from defenseclaw_engine.events.event import Event, EventKind, now_us
from defenseclaw_engine.inert import inert
from defenseclaw_engine.vocabulary import Action
from defenseclaw_engine.wire import handshake, messages
from defenseclaw_engine.wire.messages import Declaration, Question, Stop, Terms, Verdict
from defenseclaw_engine.wire.records import ChannelError, Opener, Sealer
from defenseclaw_gateway.authority import Authority
from defenseclaw_gateway.credentials import Credential, peer_is
from defenseclaw_gateway.examiner import Examiner

_HANDSHAKE_SECONDS = 10
# A larger question is judged in a thread, so that it cannot hold up other guards.
_INLINE_BYTES = 1 << 17
_INLINE_COMMAND_BYTES = 1 << 12


class Connection(asyncio.Protocol):
    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._loop = asyncio.get_running_loop()
        self._opening = b""
        self._is_backed_up = False
        self._credential: Credential | None = None
        self._handshake: handshake.GatewayHandshake | None = None
        self._sealer: Sealer | None = None
        self._opener: Opener | None = None
        self._declaration: Declaration | None = None
        self._examiner: Examiner | None = None
        # For each turn that has a hold, what to do if its guard goes away.
        self._open_turns: dict[str, Callable[[], None]] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = self._loop.call_later(_HANDSHAKE_SECONDS, self._transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        self._authority.connections.discard(self)
        for abandon in [] if self._authority.is_stopping else self._open_turns.values():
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
                if self._examiner:
                    self._answer(self._examiner, record)
                elif self._declaration is None:
                    self._admit(messages.decode_declaration(record))
        except (ChannelError, msgspec.DecodeError) as error:
            if self._opener:
                self._record("refusal", "block", f"A guard's connection was closed: {_fault(error)}.")
            self._transport.abort()

    def review(self) -> None:
        """Admit the declared binding under the current policy and credentials, or stop it."""
        authority, declared, credential = self._authority, self._declaration, self._credential
        assert declared and credential
        if authority.credentials.find(handshake.credential_id(credential.token)) != credential:
            if authority.credentials.was_rotated(credential):
                # The rightful holder comes back with the new token; a thief cannot.
                self._examiner = None
                self._transport.close()
            else:
                closed = "the credential inventory is closed; tell your administrator"
                self._stop(closed if authority.credentials.problem else "this credential was revoked")
            return
        acp = authority.policy.config.acp
        mode = acp.assigned_mode(declared.client, declared.agent) if declared.inquiry else declared.mode
        try:
            resolved = admit(acp, declared.client, declared.agent, declared.profile, mode)
        except BindingRefused as refusal:
            self._stop(str(refusal))
        else:
            meter = authority.meter_for(resolved, credential.principal)
            self._examiner = Examiner(resolved, credential.principal, authority.policy, authority.recorder, meter)
            self._send(self._examiner.terms)

    def close(self) -> None:
        self._transport.close()

    def _shake_hands(self, data: bytes) -> bytes:
        """Returns what follows the handshake."""
        self._opening += data
        if self._handshake is None and len(self._opening) >= handshake.HELLO_BYTES:
            hello, self._opening = self._opening[: handshake.HELLO_BYTES], self._opening[handshake.HELLO_BYTES :]
            self._credential = self._authority.credentials.find(handshake.credential_id_in(hello))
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
        self._authority.connections.add(self)
        self.review()
        if declared.notice and self._examiner:
            self._record("evaluation", "alert", declared.notice)
        if declared.inquiry:
            self._examiner = None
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

    def _answer(self, examiner: Examiner, record: bytes) -> None:
        started = time.time_ns()
        question = messages.decode_question(record)
        size, acts = len(record), question.acts
        threads = None
        if (metering := question.metering) and examiner.meter:
            threads = self._authority.ledger_threads if examiner.meter.is_enforcing else None
            self._open_turns[metering.turn] = partial(examiner.meter.abandon, metering.turn)
        elif size <= _INLINE_COMMAND_BYTES or (size <= _INLINE_BYTES and not (acts and acts.commands)):
            self._send(examiner.conclude(question, examiner.judge(question), started))
            return
        judging = self._loop.run_in_executor(threads, examiner.judge, question)
        judging.add_done_callback(partial(self._judged, examiner, question, started))

    def _judged(self, examiner: Examiner, question: Question, started: int, judging: asyncio.Future[Verdict]) -> None:
        if self._examiner and not judging.cancelled():
            verdict = examiner.conclude(question, judging.result(), started)
            self._send(verdict)
            if (
                (asked := question.metering)
                and asked.step != "report"
                and (asked.step != "reserve" or verdict.action == "block")
            ):
                self._open_turns.pop(asked.turn, None)

    def _send(self, message: Verdict | Terms | Stop) -> None:
        if self._sealer and not self._transport.is_closing():
            self._transport.write(b"".join(self._sealer.seal(messages.encode(message))))

    def _stop(self, reason: str) -> None:
        self._examiner = None
        self._authority.connections.discard(self)
        self._record("refusal", "block", reason)
        self._send(Stop(reason))
        self._transport.close()

    def _record(self, kind: EventKind, action: Action, reason: str) -> None:
        policy = self._authority.policy
        event = Event(now_us(), kind, raw_action=action, effective_action=action, reason=inert(reason, 600))
        event.severity, event.config_generation = "HIGH" if action == "block" else "LOW", policy.generation
        event.principal = self._credential.principal if self._credential else ""
        if declared := self._declaration:
            event.client, event.agent = inert(declared.client, 64), inert(declared.agent, 64)
            event.profile, event.mode = inert(declared.profile, 64), declared.mode
        self._authority.recorder.add(event)


def _fault(error: Exception) -> str:
    return str(error) if isinstance(error, ChannelError) else "it runs another release; run `defenseclaw acp refresh`"
