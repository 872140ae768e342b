"""Has the project saved before and after each turn. A checkpoint can delay a turn briefly, and never stops one."""

from functools import partial
from typing import Literal, NamedTuple

from defenseclaw_engine.acp import methods
from defenseclaw_engine.base.paths import absolute
from defenseclaw_engine.checkpoints.messages import Report, Request
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import actions
from defenseclaw_guard.session.lanes import Task, Wait
from defenseclaw_guard.session.wording import inline_code

_MAX_NAMED = 5


class _Hold(NamedTuple):
    context: FrameContext
    saved: Wait
    # For the frames behind it.
    passed: Wait


class Holds(dict[tuple[str, str], _Hold]):
    """The prompts and results that wait for a checkpoint, by step and turn id."""


class _Project:
    def __init__(self) -> None:
        self.folders: list[str] = []
        self.open_turns: set[str] = set()
        self.last_problem = ""


def prepare(conversation: Conversation, named: list[str]) -> list[str]:
    """Starts the first checkpoint while the agent is still opening the session. Returns the folders, made absolute."""
    start = conversation.no_session.workspace
    folders = [absolute(folder, start.cwd, start.home) for folder in named] or [start.cwd]
    if conversation.settings.checkpoints:
        _send(conversation, Request("open", "", folders=folders))
    return folders


def note_folders(session: Session, folders: list[str]) -> None:
    session.states.of(_Project).folders = folders


def begin_turn(context: FrameContext) -> Task[None]:
    conversation, project = context.conversation, context.session.states.of(_Project)
    if context.session.settings.checkpoints and conversation.host.checkpoint and context.session.id:
        project.open_turns.add(context.turn_id)
        yield from _hold(context, "begin", context.turn_id)


def end_turn(context: FrameContext, turn_id: str) -> Task[None]:
    if turn_id in (open_turns := context.session.states.of(_Project).open_turns):
        open_turns.remove(turn_id)
        yield from _hold(context, "end", turn_id)


def keep_order(context: FrameContext) -> Task[None]:
    """No frame overtakes a held one of its own session. Stop ends the wait."""
    frame = context.frame
    for hold in list(context.conversation.states.of(Holds).values()):
        held = hold.context
        is_withdrawn = frame.method == methods.CANCEL_REQUEST and frame.params.get("requestId") == held.frame.id
        if held.session is context.session or is_withdrawn:
            if is_withdrawn or frame.method == methods.CANCEL:
                hold.saved.finish()
            if held.direction == context.direction and hold in context.conversation.states.of(Holds).values():
                yield hold.passed


def _hold(context: FrameContext, step: Literal["begin", "end"], turn_id: str) -> Task[None]:
    holds, session = context.conversation.states.of(Holds), context.session
    hold = holds[step, turn_id] = _Hold(context, Wait(is_brief=True), Wait(is_brief=True))
    _send(context.conversation, Request(step, session.label, turn_id, _folders(session)))
    yield hold.saved
    del holds[step, turn_id]
    hold.passed.finish()


def _folders(session: Session) -> list[str]:
    return session.states.of(_Project).folders or [session.workspace.cwd]


def _send(conversation: Conversation, request: Request) -> None:
    if conversation.host.checkpoint:
        conversation.host.checkpoint(request, partial(_reported, conversation))


def _reported(conversation: Conversation, report: Report) -> None:
    hold = conversation.states.of(Holds).get((report.step, report.turn_id))
    if session := hold.context.session if hold else conversation.sessions.get(report.session_id):
        _tell(session, report)
        if report.changed:
            actions.note_changes(session, report.turn_id, report.changed)
    if hold:
        hold.saved.finish()


def _tell(session: Session, report: Report) -> None:
    project = session.states.of(_Project)
    if report.step == "begin" and report.is_slow:
        detail = "The turn goes on, and `defenseclaw undo` may miss its first changes."
        session.tell("is still saving this turn's checkpoint", detail)
    elif report.step == "begin":
        # A lasting problem is told once.
        if report.problem and report.problem != project.last_problem:
            detail = f"Until that changes, what the agent does there cannot be undone: {inline_code(report.problem)}."
            session.tell("could not save a checkpoint", detail)
        project.last_problem = report.problem
    elif report.problem:
        detail = f"`defenseclaw undo` will compare with the files as it finds them: {inline_code(report.problem)}."
        session.tell("could not save the end of this turn", detail)
    if report.lost_repositories:
        detail = f"{_named(session, report.lost_repositories)} lost its history. `defenseclaw undo` puts it back."
        session.tell("saw this turn delete a git repository", detail)
    if report.runs_later:
        detail = f"{_named(session, report.runs_later)}. See it with `defenseclaw diff`, or take it back with `defenseclaw undo`."
        session.tell("saw this turn change what runs later", detail)


def _named(session: Session, paths: list[str]) -> str:
    names = ", ".join(inline_code(session.shown_path(path)) for path in paths[:_MAX_NAMED])
    return names + " and more" * (len(paths) > _MAX_NAMED)
