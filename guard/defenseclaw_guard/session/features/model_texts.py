"""The text on its way to a model: secrets become markers, and what came from the web is scanned for injections."""

from collections import defaultdict, deque
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Evaluate, FindSecrets, Origin, Record
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.secrets import SecretNote
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.model.vocabulary import Action, Role
from defenseclaw_engine.providers import tools
from defenseclaw_engine.providers.format import Call, Format, Slot, input_of
from defenseclaw_engine.providers.texts import visited
from defenseclaw_guard.session import gate, judging, wording
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import (
    actions,
    dialogs,
    exposures,
    model_calls,
    model_sightings,
    streams,
    taint_and_approvals,
    walls,
)
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.redaction import spans_by_string

_WITHHELD = (
    "DefenseClaw withheld this result, because it holds a prompt injection and the user chose not to pass it on."
)
Text = tuple[str, str]


class _Sendable(set[str]):
    """The markers of the secrets that the user has let go to the model."""


def hide_secrets(session: Session, host: str, format: Format, items: list[Any]) -> Task[dict[int, Any]]:
    """The items that change, by position. Each result is judged apart, so that its event can name its source."""
    markers = session.conversation.markers
    known_before = set(markers.seen)
    calls: defaultdict[str, deque[Call]] = defaultdict(deque)
    results: list[tuple[int, Slot, Any, Any]] = []
    for position, item in enumerate(map(as_object, items)):
        for slot in format.calls_in_item(item):
            calls[slot.id].append(Call(slot.id, slot.name, input_of(slot.value)))
        for slot in [slot for slot in format.results_in_item(item) if slot.value]:
            call = calls[slot.id].popleft() if calls[slot.id] else Call(slot.id, "", None)
            results.append((position, slot, slot.value, (yield from _checked_result(session, host, call, slot.value))))
            slot.holder[slot.field] = None
    replacements, _ = yield from _judge(session, host, "context", _texts_in(items), "")
    changed: dict[int, Any] = {}
    for position, slot, old, new in results:
        slot.holder[slot.field] = new
        changed |= {position: items[position]} if new != old else {}
    # A value that one item has shown to be a secret may stand bare in another, which was judged before it.
    learned = set(markers.seen) - known_before
    for position, item in enumerate(items if replacements or learned else ()):
        new = _replaced(item, replacements)
        if (new := visited(new, lambda _, text: markers.hide(text, learned)) if learned else new) != item:
            changed[position] = new
    if results and not model_sightings.pending(session):
        walls.end_calls(session)
    return changed


def ask_before_sending(session: Session, host: str, items: list[Any]) -> Task[None]:
    """For a request that cannot be changed, or whose answer we could not put a secret back into."""
    markers, sendable = session.conversation.markers, session.conversation.states.of(_Sendable)
    subject = Subject("model", [("context", data := _joined(_texts_in(items, is_data=True)))])
    subject.known_secrets, origin = markers.known_in([data]), _origin(session, host)
    subject.reported = [value for value in subject.known_secrets if markers.of(value) in sendable]
    verdict: Verdict = yield FindSecrets(0, origin, subject)
    if verdict.action == "block":
        raise DefenseClawError(verdict.reason)
    hidden = markers.redact(data, verdict.spans)[1] if verdict.secret else {}
    if not (verdict.secret and hidden.keys() - sendable):
        return
    yield from streams.release(session)
    title, text = wording.send_question(verdict.secret.what, host)
    chosen = (yield from dialogs.ask(session, title, text, options=dialogs.YES_OR_NO)) if session.turn_id else ""
    note = SecretNote(verdict.secret.what, "", "reached" if chosen.startswith("allow") else "kept")
    action: Action = "alert" if note.exposure == "reached" else "block"
    yield Record(0, origin, Ruling(action, note.sentence, verdict.rule_ids[0], verdict.severity, secret=note))
    if note.exposure == "kept":
        raise DefenseClawError(f"it holds {note.what}, which cannot be hidden from this model; start a new thread")
    sendable.update(hidden)


def _checked_result(session: Session, host: str, call: Call, result: Any) -> Task[Any]:
    model_sightings.note_result(session, call.id)
    actions.note_end(session, "model", call.id, actions.ending_for_model(session, call.id, result))
    if refusal := model_calls.refusal_in(call.input):
        return _in_form_of(result, refusal)
    intent = tools.intent_of(call)
    # The results of files and commands are scanned as they cross ACP.
    is_foreign = bool(call.name) and (intent.kind == "fetch" or (intent.kind == "other" and not intent.commands))
    is_data, source = type(result) is dict, session.shown_path(intent.summary) or call.name
    texts = _texts_in(result, is_data=is_data)
    replacements, verdict = yield from _judge(
        session, host, "content" if is_foreign else "context", texts, source, intent
    )
    if verdict.action == "confirm":
        yield from streams.release(session)
        origin, source = _origin(session, host), session.conversation.markers.hide(source)
        origin.deed = Deed("finding", to_utf8(source))
        title, text = wording.question("a tool's result", verdict, Intent(reads=[source]))
        chosen = (yield from dialogs.ask(session, title, text)) if session.turn_id else ""
        if not (yield from gate.record_choice(session, origin, verdict, chosen)):
            return _in_form_of(result, _WITHHELD)
    taint_and_approvals.note_passed(session, verdict, "model")
    return _replaced(result, replacements, is_data=is_data) if replacements else result


def _in_form_of(result: Any, text: str) -> Any:
    return {"error": text} if type(result) is dict else text


def _judge(
    session: Session, host: str, role: Role, texts: list[Text], source: str, result_of: Intent | None = None
) -> Task[tuple[dict[Text, str], Verdict]]:
    markers = session.conversation.markers
    subject = Subject("model", [(role, _joined(texts))], source=to_utf8(source), exposure="kept")
    subject.found_in = judging.files_behind(session, result_of)
    verdict = yield from judging.evaluate(session, Evaluate(0, _origin(session, host), subject))
    if verdict.action == "block":
        raise DefenseClawError(verdict.reason)
    replacements: dict[Text, str] = {}
    hidden: dict[str, str] = {}
    strings = _in_context(texts) if verdict.spans else []
    by_string = dict(zip(strings, texts, strict=False))
    for string, spans, start in spans_by_string(strings, verdict.spans, 0):
        before, text = by_string[string]
        replacements[before, text], values = markers.redact(to_utf8(text), spans, start + len(to_utf8(before)))
        hidden |= values
    if verdict.secret:
        yield from streams.release(session)
        exposures.tell(session, verdict, hidden)
    return replacements, verdict


def _origin(session: Session, host: str) -> Origin:
    return judging.origin_in(session, "model/request", "model", host, frame_count=0)


def _texts_in(node: Any, *, is_data: bool = False) -> list[Text]:
    found: dict[Text, None] = {}

    def note(before: str, text: str) -> str:
        found[before, text] = None
        return text

    visited(node, note, is_data=is_data)
    return list(found)


def _joined(texts: list[Text]) -> bytes:
    return judging.join(_in_context(texts))


def _in_context(texts: list[Text]) -> list[str]:
    return [f'{before}{text}"' if before else text for before, text in texts]


def _replaced(node: Any, replacements: dict[Text, str], *, is_data: bool = False) -> Any:
    return visited(node, lambda before, text: replacements.get((before, text), text), is_data=is_data)
