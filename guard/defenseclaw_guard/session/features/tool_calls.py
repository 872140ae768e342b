"""A turn's tool calls, each merged from its reports, and which of them were judged before the fact."""

from dataclasses import dataclass, field

from defenseclaw_engine.acp.intent import intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, as_object, as_text
from defenseclaw_engine.model.intent import Intent
from defenseclaw_guard.session.conversation import Session

MAX_OPEN_CALLS = 4096
_DESCRIBING = ("toolCallId", "kind", "name", "title", "status", "rawInput", "locations", "content", "_meta")
FINISHED = ("completed", "failed")


@dataclass(slots=True)
class ToolCall:
    """A `tool_call` and its updates, merged."""

    fields: Json = field(default_factory=dict)
    was_asked: bool = False


@dataclass
class _ToolCalls:
    open: dict[str, ToolCall] = field(default_factory=dict)
    # Commands and paths that were judged before the fact.
    mediated: set[tuple[str, str]] = field(default_factory=set)


def open_calls(session: Session) -> int:
    return len(session.turn_states.of(_ToolCalls).open)


def merge(session: Session, change: Json) -> ToolCall:
    """The first report of a call is often empty, and a permission request may hold only its id."""
    calls, call_id = session.turn_states.of(_ToolCalls).open, as_text(change.get("toolCallId"))
    if call_id not in calls and len(calls) >= MAX_OPEN_CALLS:
        del calls[next(iter(calls))]
    call = calls.setdefault(call_id, ToolCall()) if call_id else ToolCall()
    known = {key: change[key] for key in _DESCRIBING if change.get(key)}
    if as_object(known.get("rawInput")) and as_object(call.fields.get("rawInput")):
        known["rawInput"] = call.fields["rawInput"] | known["rawInput"]
    if call.fields.get("status") and known.get("status") in FINISHED and call.fields.get("title"):
        # At the end, some agents replace the command in the title with a summary.
        known.pop("title", None)
    call.fields |= known
    return call


def note_mediated(session: Session, intent: Intent, call: ToolCall | None = None) -> None:
    session.turn_states.of(_ToolCalls).mediated |= intent.subjects
    if call and intent.subjects:
        call.was_asked = True


def done_unasked(session: Session, call: ToolCall) -> Intent | None:
    if call.was_asked or session.is_replaying:
        return None
    intent, mediated = intent_of_tool_call(call.fields), session.turn_states.of(_ToolCalls).mediated
    if call.fields.get("status") == "failed":
        # An edit fails when we block the read that comes before it.
        touched = {subject for _, subject in mediated}
        return None if all(subject in touched for _, subject in intent.subjects) else intent
    return None if intent.subjects <= mediated else intent


def finish(session: Session, call_id: str) -> None:
    session.turn_states.of(_ToolCalls).open.pop(call_id, None)


def unasked_intents(session: Session, status: str = "") -> list[Intent]:
    """Of the calls that are still open."""
    calls = (
        call for call in session.turn_states.of(_ToolCalls).open.values() if status in ("", call.fields.get("status"))
    )
    return [intent for call in calls if (intent := done_unasked(session, call))]
