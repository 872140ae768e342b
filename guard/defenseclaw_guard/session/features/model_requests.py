"""Checks one call to the model: what goes out, what it may cost, and the tool calls that come back."""

import json
from typing import Any

from defenseclaw_engine.base.json_values import dumps
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Record
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_engine.providers.format import Call
from defenseclaw_engine.providers.request import Request
from defenseclaw_engine.providers.response import Response
from defenseclaw_guard.session import judging
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import (
    hosts,
    metering,
    model_calls,
    model_sightings,
    model_texts,
    streams,
)
from defenseclaw_guard.session.features.checked_items import CheckedItems
from defenseclaw_guard.session.lanes import Task

_PROMPT_CHARACTERS = 200


class _CheckedUnchangeable(CheckedItems):
    pass


class Exchange:
    def __init__(self, conversation: Conversation, host: str, request: Request, *, is_signed: bool) -> None:
        self._conversation, self._host, self._request = conversation, host, request
        self._can_change = bool(request.format) and not is_signed
        self._usage: metering.ModelCallUsage | None = None
        self._decided: dict[str, Any] = {}
        self.response = Response(request.format) if request.format and request.is_billed else None

    @property
    def is_metered(self) -> bool:
        return bool(self._usage and self._usage.has_budget)

    def check(self) -> Task[bytes]:
        """The body to send. Raises DefenseClawError if none may be."""
        self._session = session = _session_of(self._conversation, self._request)
        model_sightings.note_request(session, is_read=bool(self.response))
        checked = self._conversation.states.of(CheckedItems if self._can_change else _CheckedUnchangeable)
        outcomes = checked.known(items := self._request.items, session.settings.generation)
        fresh = [item for item in items if item not in outcomes]
        for item, replacement in zip(fresh, (yield from self._check_items(fresh)), strict=True):
            checked.remember(item, replacement)
            outcomes[item] = replacement
        if self.response:
            self._usage = yield from metering.begin_model_call(session, self._request)
        return self._request.with_items({at: new for at, item in enumerate(items) if (new := outcomes[item])})

    def decide(self, calls: list[Call]) -> Task[list[Any]]:
        """The input that each is to have, or None for its own. A stream may repeat a call."""
        keys = [dumps(call) for call in calls]
        for key, call in zip(keys, calls, strict=True):
            if key not in self._decided and call.name and call.input:
                self._decided[key] = yield from model_calls.decide(self._session, call)
        return list(map(self._decided.get, keys))

    def settle(self, *, may_be_billed: bool) -> Task[None]:
        if self._usage and self.response:
            yield from self._usage.settle(self.response if may_be_billed else None)

    def _check_items(self, items: list[bytes]) -> Task[list[bytes | None]]:
        request = self._request
        nodes = [_parsed(item) if request.is_json else item.decode(errors="replace") for item in items]
        if not nodes:
            return []
        self._session.conversation.refresh_known_secrets(searches_again=any(b".env" in item for item in items))
        if not (request.format and self._can_change):
            yield from model_texts.ask_before_sending(self._session, self._host, nodes)
            return [None] * len(items)
        changed = yield from model_texts.hide_secrets(self._session, self._host, request.format, nodes)
        return [to_utf8(dumps(changed[at])) if at in changed else None for at in range(len(items))]


def _parsed(item: bytes) -> Any:
    return json.loads(item.decode(errors="replace"))


def _session_of(conversation: Conversation, request: Request) -> Session:
    """A request names no session. Where several are running, its text shows whose prompt it answers."""
    running = conversation.running()
    history = b"".join(request.history) if len(running) > 1 else b""

    def likeness(session: Session) -> tuple[bool, int]:
        prompt = hosts.prompt_of(session)
        whole, start = (
            {to_utf8(dumps(text)), json.dumps(text).encode()} for text in (prompt, prompt[:_PROMPT_CHARACTERS])
        )
        is_there = any(spelled[1:-1] in history for spelled in start)
        return any(spelled in history for spelled in whole), len(prompt) * is_there

    return max(running, key=likeness) if history else conversation.current_session()


def report_stop(conversation: Conversation, why: str) -> Task[None]:
    session = conversation.current_session()
    yield from streams.release(session)
    session.tell("stopped a call to the model", f"{why[0].upper()}{why[1:]}.", once=True)
    ruling = Ruling("block", f"A call to the model was stopped: {why}.", severity="MEDIUM")
    yield Record(0, judging.origin_in(session, "model/request", "model"), ruling)
