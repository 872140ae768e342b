"""Moves the sandbox's file walls: they follow the sessions, and open where the user says yes."""

import glob
import os
from dataclasses import dataclass, field

from msgspec.structs import replace

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.channel.messages import Record, Remember
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_guard.session import judging, symptoms, wording
from defenseclaw_guard.session.conversation import Sandbox, Session
from defenseclaw_guard.session.features import dialogs, streams
from defenseclaw_guard.session.lanes import Task, Wait

_RESTART = "This sandbox cannot open it for the running agent. `defenseclaw doctor` says how to get one that can."


@dataclass
class _Openings:
    """What the user has opened in one session."""

    for_a_call: list[str] = field(default_factory=list)
    for_the_turn: list[str] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)
    being_asked: list[Wait] = field(default_factory=list)


class _Opening(list[Workspace]):
    """Of the sessions that the agent has yet to confirm."""


def follow(session: Session) -> None:
    """Brings the walls up to date with all sessions. It is cheap, so it is also done before each command."""
    conversation = session.conversation
    conversation.refresh_ports()
    if (sandbox := conversation.sandbox) is None:
        return
    live = [conversation.no_session, *conversation.sessions.values()]
    opened = [other.states.of(_Openings) for other in live]
    folders = [*conversation.settings.allowed_paths, *(folder for other in live for folder in other.workspace.opened)]
    passing = [path for each in opened for path in each.for_a_call + each.for_the_turn]
    try:
        sandbox.follow({*(other.workspace for other in live), *conversation.states.of(_Opening)}, folders, passing)
    except (DefenseClawError, OSError) as error:
        session.tell(
            "could not move the sandbox's walls",
            f"They stay as they are, because {error}. Restart the agent.",
            once=True,
        )


def begin_opening(session: Session, workspace: Workspace) -> None:
    """An agent may write in a project before it has named the session."""
    session.conversation.states.of(_Opening).append(workspace)
    follow(session)


def end_opening(session: Session, workspace: Workspace) -> None:
    session.conversation.states.of(_Opening).remove(workspace)


def begin_turn(session: Session) -> None:
    follow(session)
    conversation, folder = session.conversation, session.workspace.cwd
    while conversation.launch_notices:
        session.tell(*conversation.launch_notices.pop(0))
    if (
        (sandbox := conversation.sandbox)
        and sandbox.plan.is_writable(folder)
        and not sandbox.agents_plan.is_writable(folder)
    ):
        session.tell(f"keeps {wording.inline_code(folder)} read-only", f"Start the agent from that folder. {_RESTART}")


def _closed(sandbox: Sandbox, verdict: Verdict, *, by_editor: bool) -> list[str]:
    """The names that a call must be able to write, and that only our walls keep it from."""
    plan = sandbox.plan if by_editor else sandbox.agents_plan
    paths = [path for path in verdict.needs.writes if not plan.is_writable(path) and sandbox.could_write(path)]
    # A copy into a folder names that folder too, but needs only the file.
    paths = [
        path for path in paths if not (sandbox.is_folder(path) and any(p != path and is_within(p, path) for p in paths))
    ]
    return list(dict.fromkeys(map(sandbox.first_missing, paths)))


def obstacle(session: Session, verdict: Verdict, intent: Intent | None, *, by_editor: bool) -> str:
    """Why the user's yes to this call could not take effect, if it could not."""
    # The editor's own file access has no walls.
    if (sandbox := session.conversation.sandbox) is None or (by_editor and not (intent and intent.commands)):
        return ""
    closed = _closed(sandbox, verdict, by_editor=by_editor)
    sealed = [
        *filter(sandbox.plan.is_hidden, verdict.needs.reads),
        *(p for p in closed if not sandbox.plan.can_open(p)),
    ]
    if sealed:
        return f"The sandbox never opens {wording.inline_code(sealed[0])}. Do this yourself, outside the agent."
    if verdict.needs.privileges and os.geteuid():
        return symptoms.NO_PRIVILEGES
    if closed and not (sandbox.is_complete or by_editor):
        return f"{wording.inline_code(closed[0])} is read-only. Add it to `allowed_paths` and restart the agent. {_RESTART}"
    return ""


def open_for_call(session: Session, verdict: Verdict) -> None:
    if (sandbox := session.conversation.sandbox) and (closed := _closed(sandbox, verdict, by_editor=True)):
        session.states.of(_Openings).for_a_call += [
            path for path in closed if not is_within(session.workspace.home, path)
        ]
        follow(session)


def end_calls(session: Session, *, is_turn_over: bool = False) -> None:
    opened = session.states.of(_Openings)
    if opened.for_a_call or (is_turn_over and opened.for_the_turn):
        opened.for_a_call, opened.for_the_turn = [], [] if is_turn_over else opened.for_the_turn
        follow(session)


def await_answers(session: Session) -> Task[None]:
    """An agent that has hit a wall often gives up at once, and its turn must not end under the question."""
    while being_asked := session.states.of(_Openings).being_asked:
        yield being_asked[0]


def explain(session: Session, output: str, cwd: str = "") -> Task[str]:
    """Says which wall a tool's output shows, and offers to open it. Returns what has been opened, if anything."""
    conversation = session.conversation
    if (sandbox := conversation.sandbox) is None or not session.id or session.is_replaying:
        return ""
    if notice := symptoms.notice_for(output, sandbox, conversation.host.unlock_command()):
        yield from streams.release(session)
        session.tell(*notice, once=True)
    for spelling in symptoms.refused_paths(output, is_read_only=sandbox.is_complete):
        path = session.real_path(spelling if spelling[0] in "/~" or not cwd else f"{cwd}/{spelling}")
        if not sandbox.plan.can_open(path):
            session.tell(
                f"keeps {wording.inline_code(path)} closed", "The sandbox never opens it. Do this yourself.", once=True
            )
        elif not sandbox.agents_plan.is_writable(path) and sandbox.could_write(path):
            return (yield from _offer(session, sandbox, path, is_new_folder=symptoms.makes_folder(output)))
    return ""


def _offer(session: Session, sandbox: Sandbox, path: str, *, is_new_folder: bool) -> Task[str]:
    opened, missing = session.states.of(_Openings), sandbox.first_missing(path)
    is_folder = missing != path or is_new_folder or sandbox.is_folder(path)
    # Never the whole home, and never the folder of a start-up file that is walled off inside a project.
    is_one_file = not is_folder and (
        is_within(session.workspace.home, os.path.dirname(path)) or path in sandbox.plan.read_only
    )
    target = missing if is_folder or is_one_file else os.path.dirname(path)
    if target in opened.asked or is_within(session.workspace.home, target):
        return ""
    opened.asked.add(target)
    opened.being_asked.append(wait := Wait())
    yield from streams.release(session)
    origin = judging.origin_in(session, "sandbox/write", "filesystem", target)
    options = dialogs.lasting_options(session, "for now")
    chosen = yield from dialogs.ask(session, *wording.wall_question(target, path), options=options)
    is_allowed = chosen.startswith("allow")
    reason = f"The sandbox refused a write. {'Opened' if is_allowed else 'Kept closed'} by the user."
    yield Record(0, origin, Ruling("alert" if is_allowed else "block", reason, "SANDBOX-WRITE", "MEDIUM"))
    if chosen == "allow_always":
        yield from dialogs.remember(session, Remember(0, origin, "folder", glob.escape(target)))
    if is_allowed and is_one_file:
        opened.for_the_turn.append(target)
    elif is_allowed:
        sandbox.make_folder(target)
        session.workspace = replace(session.workspace, opened=(*session.workspace.opened, glob.escape(target)))
    if is_allowed:
        follow(session)
        then = "The agent can try again." if sandbox.is_complete else "The agent's own tools get it when it restarts."
        session.tell(f"opened {wording.inline_code(target)}", then)
    opened.being_asked.remove(wait)
    wait.finish()
    return target if is_allowed else ""
