"""Keeps both sides on the protocol version that the guard can read."""

from defenseclaw_engine.base.json_values import as_object, as_text
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_engine.model.vocabulary import PROTOCOL_VERSION
from defenseclaw_guard.session import gate
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task

_REASON = f"the agent does not speak protocol version {PROTOCOL_VERSION}"


class _Unreadable:
    """Present once the agent has insisted on a newer version."""


def _is_newer(version: object) -> bool:
    return isinstance(version, int | float) and version > PROTOCOL_VERSION


def fault(conversation: Conversation) -> str:
    """Why no frame can be judged, so that observe mode records none of them as allowed."""
    return _REASON if _Unreadable in conversation.states else ""


def initialize(context: FrameContext) -> Task[None]:
    # Version 2 has no `fs/*` or `terminal/*`, so the agent would do that work unseen.
    if _is_newer(context.frame.params.get("protocolVersion")):
        context.frame = context.frame.with_value(("params", "protocolVersion"), PROTOCOL_VERSION)
    return gate.relay(context, on_response=_initialized)


def _initialized(context: FrameContext) -> Task[None]:
    result = as_object(context.frame.message.get("result"))
    context.conversation.agent_version = as_text(as_object(result.get("agentInfo")).get("version"))
    if not _is_newer(result.get("protocolVersion")):
        if result:
            context.conversation.host.remember_opening(context.method, result)
        return gate.relay(context)
    context.conversation.states.of(_Unreadable)
    return gate.apply_ruling(context, Ruling("block", f"{_REASON.capitalize()}.", kind="refusal"))
