"""Moves the sandbox's file walls: they follow the sessions, and open where the user says yes."""

import os
import re
from dataclasses import dataclass, field

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.verdict import Ruling, Verdict, Write
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.sandbox.hooks import GENERATED_HOOKS
from defenseclaw_engine.sandbox.leftovers import Opened
from defenseclaw_guard.session import symptoms, wording
from defenseclaw_guard.session.conversation import Sandbox, Session

RESTART = "This sandbox cannot open it for the running agent. `defenseclaw doctor` says how to get one that can."
_INSTALLS_PACKAGES = re.compile(r"\b(?:npm|pnpm|bun|yarn) (?:i|ci|install|run prepare)\b|\byarn\s*(?:$|[;&|])")
_MAX_NAMED = 10


@dataclass
class _Calls:
    opened: list[Opened] = field(default_factory=list)
    # What the user has allowed since a command was refused it, by that command.
    retries: dict[str, list[Write]] = field(default_factory=dict)


class _Started(set[str]):
    """The commands and files of this turn's calls that we saw before they ran."""


class Explained(set[str]):
    """The refusals since the last call began. A terminal and its tool call both report the same one."""


class _Opening(list[Workspace]):
    """Of the sessions that the agent has yet to confirm."""


class _UsesTerminals:
    """Present once the agent has had the editor run a command."""


def follow(session: Session) -> None:
    """Brings the walls up to date with all sessions and the disk. It is cheap, so it is done around each command."""
    conversation = session.conversation
    conversation.refresh_ports()
    if (sandbox := conversation.sandbox) is None:
        return
    live = [conversation.no_session, *conversation.sessions.values()]
    workspaces = {*(other.workspace for other in live), *conversation.states.of(_Opening)}
    allowed = [folder for other in live for folder in (*other.settings.allowed_paths, *other.workspace.opened)]
    denied = [path for other in live for path in other.settings.denied_paths]
    policy_files = {path for other in live for path in other.settings.policy_files}
    openings = [each.opening for other in live for each in other.states.of(_Calls).opened]
    try:
        sandbox.follow(workspaces, list(dict.fromkeys(allowed)), set(denied), policy_files, openings)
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
    if (sandbox := conversation.sandbox) is None:
        return
    if sandbox.plan.is_writable(folder) and not sandbox.agents_plan.is_writable(folder):
        session.tell(f"keeps {wording.inline_code(folder)} read-only", f"Start the agent from that folder. {RESTART}")
    for path in sandbox.plan.hidden:
        if not sandbox.agents_plan.is_hidden(path):
            tell_once(session, f"cannot hide {wording.inline_code(path)} from the running agent", "Restart the agent.")


class _Told(set[str]):
    pass


def tell_once(session: Session, headline: str, detail: str) -> None:
    """Once in a session, for what would otherwise be said in every turn."""
    if (notice := f"{headline} {detail}") not in (told := session.states.of(_Told)):
        told.add(notice)
        session.tell(headline, detail)


def is_in_terminal(session: Session, intent: Intent | None) -> bool:
    return bool(intent and intent.commands) and _UsesTerminals in session.conversation.states


def ruling_if_futile(session: Session, verdict: Verdict, intent: Intent | None, *, by_editor: bool) -> Ruling | None:
    """A block in place of a question, for a call that the sandbox would stop whatever the user answered."""
    if verdict.action == "confirm" and (why := _obstacle(session, verdict, intent, by_editor=by_editor)):
        return Ruling("block", f"{verdict.reason} {why}", "SANDBOX-CLOSED", verdict.severity)
    return None


def _obstacle(session: Session, verdict: Verdict, intent: Intent | None, *, by_editor: bool) -> str:
    """Why the user's yes to this call could not take effect, if it could not."""
    # The editor's own file access has no walls.
    if (sandbox := session.conversation.sandbox) is None or (by_editor and not (intent and intent.commands)):
        return ""
    can_move = sandbox.is_complete or by_editor or is_in_terminal(session, intent)
    opening = sandbox.opening_for(verdict.needs.writes, sandbox.plan if can_move else sandbox.agents_plan)
    hidden = next(filter(sandbox.plan.is_hidden, verdict.needs.reads), "")
    if sealed := hidden or sandbox.sealed_in(opening):
        return f"The sandbox never opens {wording.inline_code(sealed)}. Do this yourself, outside the agent."
    if verdict.needs.privileges and os.geteuid():
        return symptoms.NO_PRIVILEGES
    if can_move or not opening.paths:
        return sandbox.why_closed(opening)
    # A rule can name only a file that is there, and holds only while that same file is.
    path = opening.paths[0]
    what = "it" if sandbox.exists(path) and path not in opening.names else "its folder"
    if what != "it" and os.path.dirname(path) == session.workspace.home:
        return f"{wording.inline_code(path)} cannot be made or replaced. Do this yourself, outside the agent. {RESTART}"
    return f"{wording.inline_code(path)} is read-only. Add {what} to `allowed_paths` and restart the agent. {RESTART}"


def begin_call(session: Session, intent: Intent, verdict: Verdict, *, is_approved: bool) -> None:
    """Opens what the user has approved now, or has allowed before."""
    if intent.commands:
        follow(session)
    if (sandbox := session.conversation.sandbox) is None:
        return
    session.turn_states.of(Explained).clear()
    session.turn_states.of(_Started).update(intent.commands + intent.writes)
    writes = [write for write in verdict.needs.writes if is_approved or _is_granted(sandbox, write)]
    for refused, allowed in session.states.of(_Calls).retries.items():
        writes += allowed if any(refused in command for command in intent.commands) else []
    if any(map(_INSTALLS_PACKAGES.search, intent.commands)):
        writes += [Write(path, "write") for path in sandbox.plan.read_only if path.endswith(GENERATED_HOOKS)]
    if intent.commands or intent.kind not in session.conversation.agent.asking.editor_does:
        _open(session, sandbox, writes)


def begin_terminal(session: Session, intent: Intent, verdict: Verdict) -> None:
    session.conversation.states.of(_UsesTerminals)
    begin_call(session, intent, verdict, is_approved=bool(verdict.approvals))


def _is_granted(sandbox: Sandbox, write: Write) -> bool:
    return write.path in sandbox.plan.granted and write.change != "remove"


def _open(session: Session, sandbox: Sandbox, writes: list[Write]) -> None:
    if not (writes and (opening := sandbox.opening_for(writes, sandbox.plan)).paths):
        return
    if why := sandbox.why_closed(opening):
        session.tell("could not open the sandbox for this call", why, once=True)
    else:
        session.states.of(_Calls).opened.append(sandbox.prepare_opening(opening))
        follow(session)


def allow_retry(session: Session, sandbox: Sandbox, intent: Intent, write: Write) -> bool:
    """Opens a name for the command that was refused it, and for no other. False if that has been tried."""
    if intent.summary not in session.turn_states.of(_Started):
        # This agent does not say what it is about to run, so the name opens until its next call ends.
        _open(session, sandbox, [write])
    elif write in (allowed := session.states.of(_Calls).retries.setdefault(intent.summary, [])):
        return False
    else:
        allowed.append(write)
    return True


def end_calls(session: Session) -> None:
    calls = session.states.of(_Calls)
    ended, calls.opened = calls.opened, []
    if not ended:
        return
    follow(session)
    approved = {path for each in ended for path in each.opening.paths}
    if found := sorted({path for each in ended for path in each.end()} - approved):
        more = f"\n\nand {len(found) - _MAX_NAMED} more" if len(found) > _MAX_NAMED else ""
        session.tell(
            "found files that you did not approve",
            "They appeared or changed while their folder was open for a call. Look at them: a start-up file or a hook "
            f"runs outside the sandbox.\n\n{wording.code(chr(10).join(found[:_MAX_NAMED]))}{more}",
        )
