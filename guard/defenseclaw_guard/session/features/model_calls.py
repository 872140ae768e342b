"""The tool calls in a model's answer, judged before the agent sees them, with their markers made values again."""

from typing import Any

from defenseclaw_engine.acp import texts
from defenseclaw_engine.base.json_values import as_object, as_text, dumps
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.channel.messages import Evaluate, Origin, Record
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.providers import tools
from defenseclaw_engine.providers.format import Call, input_of
from defenseclaw_guard.session import gate, judging, redaction, wording
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import (
    actions,
    dialogs,
    hosts,
    metering,
    model_sightings,
    secret_files,
    streams,
    taint_and_approvals,
    tool_calls,
    walls,
)
from defenseclaw_guard.session.lanes import Task

# A refused call keeps its name and gets this as its only input. The agent then finds it invalid, and its turn goes on.
_REFUSED = "blocked_by_defenseclaw"
_MOVES_SECRET = "This puts a secret somewhere other than the file that it came from."


def decide(session: Session, call: Call) -> Task[Any]:
    """The input that the agent is to get, or None for the model's own."""
    if tools.is_broken_json(call):
        # Some agents would repair it, and run what we have not read.
        return {_REFUSED: "This input is not valid JSON. It may have been cut short."}
    if tools.only_talks(call):
        return None
    shown, origin = tools.intent_of(call), judging.origin_in(session, "model/tool_call", "tool")
    if stopped := (yield from metering.count_model_call(session)):
        return _refused(call, stopped.reason)
    restored, moved, objection = yield from _restore(session, call, shown)
    if objection:
        origin.deed = actions.deed_of(session, shown, call.name, "blocked")
        verdict = yield Record(0, origin, Ruling("block", objection, "GUARD-MARKER", "HIGH"))
        return (yield from _block(session, call, verdict))
    intent = tools.intent_of(restored)
    verdict = yield from judging.evaluate(session, Evaluate(0, origin, Subject("permission")), intent)
    if moved and verdict.action != "block":
        verdict.action, verdict.severity = "confirm", "HIGH"
        verdict.reason, verdict.rule_ids = (
            f"{_MOVES_SECRET} {verdict.reason}".strip(),
            ["GUARD-SECRET-MOVED", *verdict.rule_ids],
        )
    by_editor = intent.kind in session.conversation.agent.asking.editor_does
    if ruling := walls.ruling_if_futile(session, verdict, intent, by_editor=by_editor):
        origin.deed = actions.deed_of(session, shown, call.name, "blocked")
        verdict = yield Record(0, origin, ruling)
    if verdict.action == "block":
        return (yield from _block(session, call, verdict))
    if verdict.action == "confirm" and not (yield from _ask(session, origin, call, shown, verdict)):
        return _refused(call, f"The user did not approve this. {verdict.reason}")
    is_approved = verdict.action == "confirm"
    tool_calls.note_mediated(session, intent)
    actions.note(
        session,
        "model",
        call.id,
        intent,
        name=call.name,
        allowed_by="user" if is_approved else "rules",
        verdict=verdict,
    )
    model_sightings.note_passed(session, call.id, intent, is_approved=is_approved)
    hosts.note_passed(session, intent, was_approved=is_approved or bool(verdict.approvals))
    walls.begin_call(session, intent, verdict, is_approved=bool(verdict.approvals))
    return None if restored.input == call.input else restored.input


def refusal_in(given: object) -> str:
    """Why we refused the call that has this input."""
    if type(given) is str and given.startswith(prefix := f"# {_REFUSED}: "):
        return given.removeprefix(prefix)
    return as_text(as_object(input_of(given)).get(_REFUSED))


def _refused(call: Call, why: str) -> Any:
    text = f"Blocked by DefenseClaw, and not run. {inert(why)}"
    return f"# {_REFUSED}: {text}" if type(call.input) is str else {_REFUSED: text}


def _block(session: Session, call: Call, verdict: Verdict) -> Task[Any]:
    yield from streams.release(session)
    session.tell("blocked this action", wording.explanation(verdict), once=True)
    return _refused(call, wording.cause(verdict))


def _ask(session: Session, origin: Origin, call: Call, shown: Intent, verdict: Verdict) -> Task[bool]:
    yield from streams.release(session)
    shown = shown if shown.subjects else Intent(commands=[f"{call.name} {dumps(call.input)}"])
    title, text = wording.question("this action", verdict, shown)
    options = dialogs.YES_OR_NO if "GUARD-SECRET-MOVED" in verdict.rule_ids else dialogs.ONCE_OR_SESSION
    edits = tools.edits_of(call)
    chosen = (yield from dialogs.ask(session, title, text, options=options, edits=edits)) if session.turn_id else ""
    if is_approved := (yield from gate.record_choice(session, origin, verdict, chosen, shown)):
        taint_and_approvals.approve_for_call(session, verdict, call.id)
    return is_approved


def _restore(session: Session, call: Call, intent: Intent) -> Task[tuple[Call, bool, str]]:
    """The call with its values; whether any goes to a new place; and why it must not run, if it would lose a secret."""
    markers, is_write, moved = session.conversation.markers, intent.kind == "edit" and not intent.commands, []
    mask = session.conversation.agent.asking.own_mask if is_write else ""
    if not any(redaction.may_be_in(text) or (mask and mask in text) for text in texts.strings_in(call.input)):
        return call, False, ""
    files = yield from secret_files.load(session, intent)

    def with_values(text: str, paths: list[str]) -> str:
        targets, values = [files.get(session.real_path(path)) for path in paths], {}
        for marker in markers.ours_in(text) & markers.values.keys():
            spellings = {file.spelling_of(marker, markers.values[marker]) if file else "" for file in targets}
            is_home = len(spellings) == 1 and "" not in spellings
            values[marker] = spellings.pop() if is_home else markers.values[marker]
            moved.extend([marker] * (not is_home))
        if mask and len(targets) == 1 and targets[0]:
            text = targets[0].unmasked(text, mask)
        markers.keep_hidden(values.values())
        return redaction.restore(text, values)

    restored = tools.with_texts(call, with_values)
    edits = tools.edits_of(restored)
    objection = secret_files.objection(session, texts.strings_in(restored.input), files, edits, is_write=is_write)
    return restored, bool(moved), objection
