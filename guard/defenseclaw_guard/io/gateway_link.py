"""Keeps the guard connected: holds questions through an outage, then answers them as `fail_mode` says."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.handshake import UnknownCredential
from defenseclaw_engine.channel.messages import (
    Answer,
    Declaration,
    Evaluate,
    FindSecrets,
    GuardSettings,
    Question,
    Reply,
    Stop,
)
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.io.channel import Channel

PATIENCE_SECONDS = 10.0
_HANDSHAKE_SECONDS = 3.0
_RETRY_SECONDS = 0.1
_RETRY_WHEN_DOWN_SECONDS = 0.25
_CHECK_SECONDS = 0.25
_HURRIED_SECONDS = 1.0
_REVIVE_SECONDS = 5.0
# Far slower than the gateway scans, even on a busy machine.
_SLOWEST_BYTES_PER_SECOND = 250_000


@dataclass(frozen=True)
class Credentials:
    address: tuple[str, int]
    # Read for each connection, so that a rotated token is picked up.
    token: Callable[[], bytes]
    declaration: Declaration


class GatewayLink:
    def __init__(
        self,
        credentials: Credentials,
        on_reply: Callable[[Reply], None],
        on_lost: Callable[[], None],
        revive: Callable[[], None] | None,
        *,
        fails_open: bool,
    ) -> None:
        self._on_lost, self._revive = on_lost, revive
        self._credentials, self._on_reply, self._fails_open = credentials, on_reply, {"": fails_open}
        self._loop = asyncio.get_running_loop()
        self._channel: Channel | None = None
        self._unanswered: dict[int, Question] = {}
        # Counted down check by check, and not read from a clock, so that a suspend does not use it up.
        self._patience = PATIENCE_SECONDS
        self._watching = self._down = self._stopped = False
        self._reconnecting: asyncio.Task[None] | None = None

    async def connect(self) -> Reply:
        """One attempt. Returns the gateway's settings or its refusal; raises OSError or ChannelError."""
        credentials = self._credentials
        channel = Channel(credentials.token(), credentials.declaration, self._receive, self._lost)
        async with asyncio.timeout(_HANDSHAKE_SECONDS):
            await self._loop.create_connection(lambda: channel, *credentials.address)
            try:
                reply = await channel.accepted
            except BaseException:
                channel.close()
                raise
        credentials.declaration.notice = ""
        if type(reply) is GuardSettings:
            credentials.declaration.running_mode = reply.mode
        self._channel, self._down = channel, False
        self._receive(reply)
        return reply

    def start_down(self) -> None:
        """Go on without a gateway, and keep looking for one."""
        self._down = True
        self._reconnecting = self._loop.create_task(self._reconnect())

    def ask(self, question: Question) -> None:
        if not self._unanswered and self._channel:
            self._patience = PATIENCE_SECONDS
        self._unanswered[question.id] = question
        if self._channel:
            self._channel.send(question)
        elif self._down:
            self._loop.call_soon(self._answer_offline)
        self._watch()

    def close(self) -> None:
        self._stopped = True
        if self._channel:
            self._channel.close()

    def hurry(self) -> None:
        self._patience = min(self._patience, _HURRIED_SECONDS)

    def _receive(self, reply: Reply) -> None:
        if type(reply) is Answer:
            self._patience = PATIENCE_SECONDS
            if self._unanswered.pop(reply.id, None) is None:
                return
        elif type(reply) is GuardSettings:
            self._fails_open[reply.layer] = reply.fail_mode == "open"
        elif type(reply) is Stop:
            self._stopped = True
        self._on_reply(reply)

    def _lost(self, channel: Channel) -> None:
        if channel is self._channel:
            self._channel, self._patience = None, PATIENCE_SECONDS
            self._on_lost()
            if not self._stopped:
                self._reconnecting = self._loop.create_task(self._reconnect())
                self._watch()

    async def _reconnect(self) -> None:
        unknown, revive_at = False, 0.0
        while not self._stopped:
            try:
                await self.connect()
            except UnknownCredential:
                # During a rotation the user's copy of the token trails the gateway's by a moment.
                if unknown:
                    self._receive(Stop("this credential was revoked or replaced; enroll or run acp setup again"))
                unknown = True
                await asyncio.sleep(5 * _RETRY_SECONDS)
            except Exception as error:
                if self._revive and isinstance(error, ConnectionRefusedError) and self._loop.time() >= revive_at:
                    with suppress(DefenseClawError, OSError):
                        await asyncio.to_thread(self._revive)
                    revive_at = self._loop.time() + _REVIVE_SECONDS
                else:
                    await asyncio.sleep(_RETRY_WHEN_DOWN_SECONDS if self._down else _RETRY_SECONDS)
            else:
                break
        waiting, self._unanswered = self._unanswered, {}
        for question in waiting.values():
            self.ask(question)

    def _answer_offline(self) -> None:
        reason = "The gateway is not answering. Run `defenseclaw-gateway start`; this session resumes by itself."
        for question_id in list(self._unanswered) if self._down else []:
            fails_open = self._fails_open.get(self._unanswered[question_id].origin.layer, self._fails_open[""])
            verdict = Verdict("allow" if fails_open else "block", reason=reason, offline=True)
            self._receive(Answer(question_id, verdict))

    def _watch(self) -> None:
        if not (self._watching or self._down):
            self._watching = True
            self._loop.call_later(_CHECK_SECONDS, self._check)

    def _check(self) -> None:
        self._watching = False
        if self._channel and not self._unanswered:
            return
        self._patience -= _CHECK_SECONDS
        size = sum(map(_text_size, self._unanswered.values()))
        if self._patience + (size / _SLOWEST_BYTES_PER_SECOND if self._channel else 0) > 0:
            self._watch()
            return
        self._down = True
        if self._channel:
            self._channel.close()
        self._answer_offline()


def _text_size(question: Question) -> int:
    return sum(len(text) for _, text in question.subject.texts) if isinstance(question, Evaluate | FindSecrets) else 0
