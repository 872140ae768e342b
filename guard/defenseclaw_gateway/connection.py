"""The gateway's end of one guard's channel."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import cast

import msgspec

from defenseclaw_engine.base.peers import peer_is
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.channel import handshake, messages
from defenseclaw_engine.channel.messages import (
    Allow,
    Answer,
    Cleared,
    Declaration,
    Evaluate,
    Inquiry,
    Interrupt,
    Origin,
    Record,
    Reply,
    Stop,
)
from defenseclaw_engine.channel.records import ChannelError, Opener, Sealer
from defenseclaw_engine.config.resolve import BindingRefused, Resolved, admit
from defenseclaw_engine.events.event import Event, EventKind
from defenseclaw_engine.managed.enrollment import require_bridge_listed
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.deed import RUNNING
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.model.vocabulary import Action
from defenseclaw_gateway.context import GatewayContext
from defenseclaw_gateway.credentials import Credential
from defenseclaw_gateway.evaluation import BindingEvaluator, metering_in
from defenseclaw_gateway.governed import Governed

_HANDSHAKE_SECONDS = 10
_OTHER_RELEASE = "it runs another release; run `defenseclaw acp refresh`"
_MAX_LAYERS = 64
_UNKNOWN_LAYER = "This agent has sessions in too many projects with a policy of their own. Restart it."
# A larger question is judged in a thread, so that it cannot hold up other guards.
_INLINE_BYTES = 1 << 17
_INLINE_COMMAND_BYTES = 1 << 12


class GuardConnection(asyncio.Protocol):
    def __init__(self, context: GatewayContext) -> None:
        self._context = context
        self._loop = asyncio.get_running_loop()
        self._unread = b""
        self._is_backed_up = False
        self._credential: Credential | None = None
        self._handshake: handshake.GatewayHandshake | None = None
        self._sealer: Sealer | None = None
        self._opener: Opener | None = None
        self._declaration: Declaration | None = None
        # For the folder that the agent was launched in. The others are by the key of their project's files.
        self._evaluator: BindingEvaluator | None = None
        self._evaluators: dict[str, BindingEvaluator] = {}
        self._projects: dict[str, str] = {}
        # For each turn that has a hold, what to do if its guard goes away.
        self._open_turns: dict[str, Callable[[], None]] = {}
        # Where each session's running turn began.
        self._running: dict[str, Origin] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = self._loop.call_later(_HANDSHAKE_SECONDS, self._transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        self._context.guards.discard(self)
        for abandon in self._open_turns.values():
            abandon()
        for origin in self._running.values() if self._evaluator else ():
            assert self._evaluator and origin.deed
            origin.deed.ending = "interrupted"
            ended = Allow(origin, b"", time.time_ns() // 1000, 0, False, is_action=True)
            self._evaluator.record(Cleared(0, origin, [ended]), Verdict(), 0)

    def pause_writing(self) -> None:
        self._is_backed_up = True
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._is_backed_up = False
        self._resume_reading()

    def _resume_reading(self) -> None:
        if not (self._is_backed_up or self._transport.is_closing()):
            self._transport.resume_reading()

    def data_received(self, data: bytes) -> None:
        if len(data) > _INLINE_BYTES:
            # The event loop would otherwise read megabytes from this guard before it turns to the others.
            self._transport.pause_reading()
            self._loop.call_soon(self._resume_reading)
        try:
            if self._opener is None:
                data = self._shake_hands(data)
            for record in self._opener.feed(data) if self._opener else ():
                if self._evaluator:
                    self._answer(self._evaluator, record)
                elif self._declaration is None:
                    self._open(messages.decode_opening(record))
        except (ChannelError, msgspec.DecodeError) as error:
            if self._opener:
                why = error if isinstance(error, ChannelError) else _OTHER_RELEASE
                self._record("refusal", "block", f"A guard's connection was closed: {why}.")
            self._transport.abort()

    def readmit(self) -> None:
        self._readmit({})

    def _readmit(self, kept: dict[str, BindingEvaluator]) -> None:
        """Admit the declared binding under the current policy and credentials, or stop it."""
        context, declared, credential = self._context, self._declaration, self._credential
        acp = context.policy.config.acp
        assert declared and credential
        if context.credentials.find(handshake.credential_id(credential.token)) != credential:
            if context.credentials.was_rotated(credential):
                # The guard reconnects with the new token. Whoever holds only the old one cannot.
                self._evaluator = None
                self._transport.close()
            else:
                closed = "the credential inventory is closed; tell your administrator"
                self._stop(closed if context.credentials.problem else "this credential was revoked")
            return
        try:
            resolved = admit(acp, BindingId(declared.client, declared.agent), declared.profile, declared.mode)
            if credential.scope:
                require_bridge_listed(resolved)
        except BindingRefused as refusal:
            self._stop(str(refusal))
        else:
            self._govern(resolved, declared, credential.principal, kept)

    def _govern(
        self, resolved: Resolved, declared: Declaration, principal: str, kept: dict[str, BindingEvaluator]
    ) -> None:
        self._evaluators = {}
        for key in dict.fromkeys([declared.launch_layer, "", *list(declared.layers)[:_MAX_LAYERS]]):
            if not (evaluator := kept.get(key)):
                governed = Governed(self._context, resolved, key, declared.layers.get(key, []), declared.running_mode)
                evaluator = BindingEvaluator(self._context, governed, principal, self._projects)
                declared.running_mode = governed.resolved.mode
                self._send(evaluator.settings)
            self._evaluators[key] = evaluator
        self._evaluator = self._evaluators[declared.launch_layer]

    def interrupt(self, session_id: str, client: str, agent: str, principal: str) -> bool:
        """False unless that session is in a turn here."""
        declared, credential = self._declaration, self._credential
        assert declared and credential
        is_ours = (client, agent, principal) == (declared.client, declared.agent, credential.principal)
        if is_running := is_ours and session_id in self._running:
            self._send(Interrupt(session_id))
        return is_running

    def close(self) -> None:
        """The gateway is stopping. The guard will be back after a restart, so its turns keep their holds."""
        self._open_turns.clear()
        self._running.clear()
        self._transport.close()

    def _shake_hands(self, data: bytes) -> bytes:
        """Returns what follows the handshake."""
        self._unread += data
        if self._handshake is None and len(self._unread) >= handshake.HELLO_BYTES:
            hello, self._unread = self._unread[: handshake.HELLO_BYTES], self._unread[handshake.HELLO_BYTES :]
            self._credential = self._context.credentials.find(handshake.credential_id_in(hello))
            if self._credential is None:
                self._transport.write(handshake.UNKNOWN_CREDENTIAL)
                self._transport.close()
                return b""
            self._handshake = handshake.GatewayHandshake(self._credential.token, hello)
            self._transport.write(self._handshake.challenge)
        if self._handshake and len(self._unread) >= handshake.PROOF_BYTES:
            self._sealer, self._opener = self._handshake.accept(self._unread[: handshake.PROOF_BYTES])
            return self._unread[handshake.PROOF_BYTES :]
        return b""

    def _open(self, first: Declaration | Inquiry) -> None:
        if isinstance(first, Declaration):
            self._admit(first)
            return
        # An inquiry is answered as a launch in the assigned mode would be, and the connection then ends.
        scope = self._credential.scope if self._credential else None
        mode = self._context.policy.config.acp.assigned_mode(BindingId(first.client, first.agent))
        problem = "" if scope else "this gateway is not managed; run acp setup without --managed"
        profile = first.profile or (scope.profile if scope else "")
        self._admit(Declaration(first.client, first.agent, profile, mode, problem))
        self._evaluator = None
        self._transport.close()

    def _admit(self, declared: Declaration) -> None:
        self._deadline.cancel()
        self._declaration = declared
        if self._context.policy.config.is_managed and declared.mode == "action":
            declared.running_mode = "action"
        if problem := self._outside_scope(declared) or declared.problem:
            self._stop(problem)
            return
        self._context.guards.add(self)
        self.readmit()
        if declared.notice and self._evaluator:
            self._record("evaluation", "alert", declared.notice)

    def _outside_scope(self, declared: Declaration) -> str:
        scope = self._credential.scope if self._credential else None
        if scope is None:
            return ""
        if not peer_is(scope.uid, *map(self._transport.get_extra_info, ("peername", "sockname"))):
            return "this credential belongs to another user"
        if (declared.client, declared.agent, declared.profile) != (scope.client, scope.agent, scope.profile):
            return f"this credential is for {scope.client}/{scope.agent} with profile '{scope.profile}', and no other"
        return ""

    def _answer(self, for_launch: BindingEvaluator, record: bytes) -> None:
        started, question = time.time_ns(), messages.decode_question(record)
        if type(question) is messages.Layers and self._declaration:
            self._declaration.layers = question.layers
            self._readmit(self._evaluators)
        if not (evaluator := self._evaluators.get(question.origin.layer)):
            evaluator = for_launch
            if type(question) is Evaluate:
                question = Record(question.id, question.origin, Ruling("block", _UNKNOWN_LAYER, severity="HIGH"))
        metering, activity = metering_in(question), question.subject.activity if type(question) is Evaluate else None

        if type(question) is Cleared:
            self._follow_turns(question)

        def reply(job: asyncio.Future[Verdict]) -> None:
            if self._evaluator and not job.cancelled():
                self._send(
                    Answer(
                        question.id, verdict := evaluator.record(question, job.result(), started), evaluator.may_clear
                    )
                )
                was_refused = verdict.action == "block"
                if metering and metering.step != "report" and (metering.step != "reserve" or was_refused):
                    self._open_turns.pop(metering.turn, None)

        is_large = len(record) > (_INLINE_COMMAND_BYTES if activity and activity.commands else _INLINE_BYTES)
        is_large |= evaluator.has_foreign_rules and type(question) in (Evaluate, messages.FindSecrets)
        if metering and evaluator.meter:
            self._open_turns[metering.turn] = partial(evaluator.meter.abandon, metering.turn)
            threads = self._context.ledger_threads if evaluator.meter.is_enforcing else None
            self._loop.run_in_executor(threads, evaluator.decide, question).add_done_callback(reply)
        elif type(question) in (messages.Remember, messages.Charge) or (is_large and type(question) is not Cleared):
            self._loop.run_in_executor(None, evaluator.decide, question).add_done_callback(reply)
        else:
            self._send(
                Answer(
                    question.id, evaluator.record(question, evaluator.decide(question), started), evaluator.may_clear
                )
            )

    def _follow_turns(self, cleared: Cleared) -> None:
        for origin in (allow.origin for allow in cleared.allows):
            if origin.deed and origin.deed.verb == "turn":
                self._running[origin.session_id] = origin
                if origin.deed.ending != RUNNING:
                    del self._running[origin.session_id]

    def _send(self, message: Reply) -> None:
        if self._sealer and not self._transport.is_closing():
            self._transport.write(b"".join(self._sealer.seal(messages.encode(message))))

    def _stop(self, reason: str) -> None:
        self._evaluator = None
        self._context.guards.discard(self)
        self._record("refusal", "block", reason)
        self._send(Stop(reason))
        self._transport.close()

    def _record(self, kind: EventKind, action: Action, reason: str) -> None:
        event = Event(kind=kind, raw_action=action, effective_action=action, reason=inert(reason, 600))
        event.severity = "HIGH" if action == "block" else "LOW"
        event.config_generation = self._context.policy.generation
        event.principal = self._credential.principal if self._credential else ""
        if declared := self._declaration:
            event.client, event.agent = inert(declared.client, 64), inert(declared.agent, 64)
            event.profile, event.mode = inert(declared.profile, 64), declared.mode
        self._context.recorder.add(event)
