"""Makes one record of each thing that the agent does, though it may be seen coming from the model, in a permission
request, at the editor and in the agent's own report. One that the guard blocks is on the record as that verdict."""

import re
import time
from dataclasses import dataclass, field

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.base.json_values import Json, as_object
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Allow, Origin
from defenseclaw_engine.model.deed import RUNNING, AllowedBy, Deed, verb_of
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import ACTION_RANK
from defenseclaw_guard.session import wording
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.outbox import TO_EDITOR

# An action that takes longer is also recorded as running. One that is done waits this long for the agent's own report.
_RUNNING_SECONDS, _REPORT_SECONDS = 2.0, 0.5
_MAX_OPEN, _MAX_ENDED = 256, 32
_MAX_TARGET_CHARACTERS = 1 << 15
_WHO_COUNTS_MOST: tuple[AllowedBy, ...] = ("agent", "rules", "grant", "user")
_EXIT_KEYS = ("exit", "exit_code", "exitCode", "returncode")
_EXIT_TEXT = re.compile(r'(?im)(?:^Process exited with code|^Exit code:?|"returncode":) ?(-?\d{1,3})(?:$|,)')
# What Kimi puts in front of a command that it gives to the editor, without its quotes.
_WRAPPER = re.compile(r"\A\S*sh -l?c (?:cd .*? && )?")
_NO_QUOTES = str.maketrans("", "", "\"'\\")


@dataclass(slots=True, eq=False)
class _Action:
    intent: Intent
    name: str
    subjects: set[tuple[str, str]]
    started: float
    # Where it has been seen, each with its id there.
    seen: dict[str, str] = field(default_factory=dict)
    allowed_by: AllowedBy = "agent"
    verdict: Verdict | None = None
    ending: str = ""
    ends_seen: set[str] = field(default_factory=set)
    ended: float = 0
    # Its id on the record, once it is there.
    id: str = ""
    is_recorded: bool = False


class _Actions(list[_Action]):
    pass


@dataclass(slots=True)
class _Files:
    """The latest turn's, by real path."""

    edited: set[str] = field(default_factory=set)
    changed: list[str] = field(default_factory=list)


def deed_of(session: Session, intent: Intent, name: str = "", ending: str = "") -> Deed:
    paths = [session.absolute_path(path) for path in intent.writes or intent.reads]
    target = "\n".join(intent.commands[: 1 if intent.is_one_command else None] or paths or intent.urls) or name
    target = session.conversation.markers.hide(target[:_MAX_TARGET_CHARACTERS])
    verb = verb_of(intent.kind, intent.commands, intent.writes, intent.reads)
    return Deed(verb, to_utf8(target), session.workspace.cwd, ending=ending)


def note(
    session: Session,
    place: str,
    id: str,
    intent: Intent,
    *,
    name: str = "",
    allowed_by: AllowedBy = "agent",
    verdict: Verdict | None = None,
) -> None:
    """`place` is `model`, `call` for the agent's own report, `question` or `editor`."""
    if session.is_replaying or not session.id or intent.kind in ("think", "switch_mode", "mcp"):
        return
    actions, subjects = session.states.of(_Actions), _subjects_of(session, intent, place)
    if (action := _find(actions, place, id, subjects)) is None:
        # So that the record has them in the order in which they happened.
        for earlier in [each for each in actions if subjects and each.ended and each.seen.keys() == {"editor"}]:
            _record(session, earlier)
        actions.append(action := _Action(intent, name, subjects, session.conversation.host.awake_seconds()))
        session.conversation.out.wants_tick = True
        if len(actions) > _MAX_OPEN:
            _record(session, actions.pop(0))
    elif subjects and (
        not action.subjects or action.seen.keys() == {place} or action.intent.command_is_title > intent.command_is_title
    ):
        action.intent, action.subjects = intent, subjects
    action.seen[place], action.name = id, action.name or name
    action.allowed_by = max(action.allowed_by, allowed_by, key=_WHO_COUNTS_MOST.index)
    if (
        verdict
        and ACTION_RANK[verdict.raw_action] > ACTION_RANK[action.verdict.raw_action if action.verdict else "allow"]
    ):
        action.verdict = verdict


def note_stopped(session: Session, place: str, id: str, intent: Intent) -> None:
    """By the guard, whose verdict is its record. The agent will still report it as failed."""
    note(session, place, id, intent)
    if action := _at(session, place, id):
        action.ending, action.is_recorded = "blocked", not action.id


def note_end(session: Session, place: str, id: str, ending: str) -> None:
    if action := _at(session, place, id):
        is_weaker = action.ending.startswith("exit") or action.ending in ("refused", "blocked")
        is_weaker |= place == "model" and ending == "done" and bool(action.ending)
        action.ending = action.ending if is_weaker else ending
        action.ended = action.ended or session.conversation.host.awake_seconds()
        action.ends_seen.add(place)
        # Some agents tell only the model how a command ended.
        is_told_more = action.intent.commands and action.ending == "done" and "model" in action.seen
        if action.ends_seen >= ({"call", "model"} if is_told_more else {"call"}):
            _record(session, action)


def is_expected(session: Session, path: str) -> bool:
    """Whether an action that is under way accounts for a read of this file, as an edit does."""
    waiting = [action for action in session.states.get(_Actions, ()) if not action.is_recorded]
    return bool(waiting) and any(what == session.real_path(path) for action in waiting for _, what in action.subjects)


def ending_in(report: Json, fallback: str) -> str:
    """Each agent has its own place for a command's exit status."""
    output = as_object(report.get("rawOutput"))
    places = (
        output, output.get("metadata"), report.get("exitStatus"), report,
        as_object(report.get("_meta")).get("terminal_exit"), *(output.get("contents") or ()),
    )  # fmt: skip
    codes = [code for place in places for key in _EXIT_KEYS if type(code := as_object(place).get(key)) is int]
    edges = (
        f"{text[:80]}\n{text[-200:]}" for text in texts.strings_in([report.get("content"), report.get("rawOutput")])
    )
    codes = codes or [int(found[1]) for text in edges if (found := _EXIT_TEXT.search(text))]
    return f"exit {codes[0]}" if codes and abs(codes[0]) < 256 else fallback


def ending_for_model(session: Session, call_id: str, result: object) -> str:
    action = _at(session, "model", call_id)
    return ending_in({"content": result}, "done") if action and action.intent.commands else "done"


def record_due(conversation: Conversation) -> None:
    now = conversation.host.awake_seconds()
    for session in list(conversation.sessions.values()):
        for action in [action for action in session.states.get(_Actions, ()) if not action.is_recorded]:
            is_awaited = "call" in action.seen.keys() - action.ends_seen
            if action.ended and not is_awaited and now - action.ended >= _REPORT_SECONDS:
                _record(session, action)
            elif not (action.id or action.ended) and _has_begun(action) and now - action.started >= _RUNNING_SECONDS:
                _record(session, action, is_running=True)
            conversation.out.wants_tick |= not action.is_recorded and bool(session.turn_id or action.ended)


def note_changes(session: Session, turn_id: str, paths: list[str]) -> None:
    """What the checkpoint found. In a large project, that is known only after the turn."""
    session.states.of(_Files).changed = paths
    if turn_id != session.turn_id:
        _record_changes(session, turn_id)


def _record_changes(session: Session, turn_id: str) -> None:
    files = session.states.of(_Files)
    paths, files.changed = [path for path in files.changed if path not in files.edited], []
    if paths:
        _send(session, Deed("change", to_utf8("\n".join(paths)), session.workspace.cwd), turn_id=turn_id)


def begin_turn(session: Session) -> None:
    session.states.pop(_Files, None)
    _send(session, Deed("turn", project=session.workspace.cwd, ending=RUNNING))


def end_turn(session: Session, ending: str) -> None:
    for action in session.states.pop(_Actions, ()):
        action.ending = action.ending or ("" if ending == "done" else "cancelled")
        if _has_begun(action) or action.ended:
            _record(session, action)
    _record_changes(session, session.turn_id)
    _send(session, Deed("turn", project=session.workspace.cwd, ending=ending))


def _has_begun(action: _Action) -> bool:
    """A call that has only been announced may still be waiting for its input, or for the user."""
    return action.allowed_by != "agent" or (bool(action.subjects) and "question" not in action.seen)


def _at(session: Session, place: str, id: str) -> _Action | None:
    found = [action for action in session.states.get(_Actions, ()) if action.seen.get(place) == id]
    # Some formats give calls no id, and their results come in order.
    return next((action for action in found if not action.ended), found[-1] if found else None)


def _subjects_of(session: Session, intent: Intent, place: str) -> set[tuple[str, str]]:
    subjects = session.real_subjects(intent)
    for command in (command.strip() for command in intent.commands if len(command) <= _MAX_TARGET_CHARACTERS):
        bare = command.translate(_NO_QUOTES)
        subjects.add(("bare", _WRAPPER.sub("", bare) if place == "editor" else bare))
        # Codex reports a command that only shows a file as a read of it.
        if place == "model" and bare.startswith(("cat ", "sed -n ", "head ", "tail ", "nl ")):
            subjects.add(("read", session.real_path(bare.partition("|")[0].split()[-1])))
    return subjects


def _find(actions: list[_Action], place: str, id: str, subjects: set[tuple[str, str]]) -> _Action | None:
    if place == "model":
        return None
    same_id = (a for a in reversed(actions) if a.seen.get(place) == id or (place != "editor" and id in a.seen.values()))
    known = next(same_id, None) if id else None
    may_follow = (a for a in actions if place not in a.seen and (place == "call" or not a.is_recorded))
    alike = (a for a in may_follow if a.subjects & subjects)
    # Its first report may have been too empty to show which of the model's calls it is.
    if (
        known
        and not (known.id or "model" in known.seen)
        and (first := next((a for a in alike if len(a.seen) == 1 and "model" in a.seen), None))
    ):
        actions.remove(first)
        known.seen, known.intent, known.subjects = known.seen | first.seen, first.intent, first.subjects
        known.allowed_by = max(known.allowed_by, first.allowed_by, key=_WHO_COUNTS_MOST.index)
        known.verdict = known.verdict or first.verdict
    return known or next(alike, None)


def _record(session: Session, action: _Action, *, is_running: bool = False) -> None:
    if action.is_recorded:
        return
    action.id, action.is_recorded = action.id or session.conversation.new_turn_id(), not is_running
    deed = deed_of(session, action.intent, action.name, RUNNING if is_running else action.ending)
    deed.allowed_by = "" if action.ending in ("refused", "blocked") else action.allowed_by
    if action.verdict:
        deed.flag, deed.reason = action.verdict.raw_action, wording.cause(action.verdict)
        deed.rule_ids, deed.severity = action.verdict.rule_ids, action.verdict.severity
    _send(session, deed, action.id)
    if deed.verb != "run" and deed.allowed_by:
        session.states.of(_Files).edited.update(map(session.real_path, action.intent.writes))
    actions = session.states.of(_Actions)
    if len(ended := [other for other in actions if other.is_recorded]) > _MAX_ENDED:
        actions.remove(ended[0])


def _send(session: Session, deed: Deed, id: str = "", *, turn_id: str = "") -> None:
    method, turn_id = methods.PROMPT if deed.verb == "turn" else "", turn_id or session.turn_id
    origin = Origin(TO_EDITOR, method, "tool", session.label, id, turn_id, 0, deed=deed, layer=session.layer)
    session.conversation.report(Allow(origin, b"", time.time_ns() // 1000, 0, False, is_action=True))
