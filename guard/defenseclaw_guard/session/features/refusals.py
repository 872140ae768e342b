"""Says which wall a tool has hit, and offers to open it."""

import glob
import os
import shlex
from dataclasses import dataclass, field

from msgspec.structs import replace

from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Record, Remember
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.refusals import WALL_KEPT_CLOSED
from defenseclaw_engine.model.verdict import Ruling, Write
from defenseclaw_guard.session import judging, own_output, refused_writes, symptoms, wording
from defenseclaw_guard.session.conversation import Sandbox, Session
from defenseclaw_guard.session.features import dialogs, streams, walls
from defenseclaw_guard.session.lanes import Task, Wait
from defenseclaw_guard.session.refused_writes import Refusal

_ADD_FOLDER = "If it lies outside the project, add its folder to `allowed_paths`."


@dataclass
class _Questions:
    declined: set[str] = field(default_factory=set)
    being_asked: list[Wait] = field(default_factory=list)


class _Asked(set[str]):
    """In this turn, without a yes."""


def await_answers(session: Session) -> Task[None]:
    """An agent that has hit a wall often gives up at once, and its turn must not end under the question."""
    while being_asked := session.states.of(_Questions).being_asked:
        yield being_asked[0]


def explain_finished(session: Session, output: str, intent: Intent) -> Task[None]:
    if not session.is_replaying:
        # The command may have made a repository, and the next one may come unannounced.
        walls.follow(session)
        yield from explain(session, output, intent)
        session.turn_states.of(walls.Explained).clear()


def explain(session: Session, output: str, intent: Intent) -> Task[str]:
    """Returns what has been opened, if anything."""
    conversation = session.conversation
    if (sandbox := conversation.sandbox) is None or not session.id or session.is_replaying:
        return ""
    folders = own_output.folders_of(intent.commands, intent.cwd or session.workspace.cwd, session.workspace.home)
    output = own_output.edges(output)
    if not (symptoms.may_show(output) or refused_writes.may_show(output)):
        return ""
    output = own_output.without_quoted(output, intent.commands, lambda name: _read(session, folders, name))
    if notice := symptoms.notice_for(output, sandbox, conversation.host.unlock_command()):
        yield from streams.release(session)
        session.tell(*notice, once=True)
    if notice := symptoms.caveat_for(output, sandbox):
        yield from streams.release(session)
        walls.tell_once(session, *notice)
    for refusal in refused_writes.found_in(output, intent.commands, is_read_only=sandbox.is_complete):
        if refusal.line in session.turn_states.of(walls.Explained):
            return ""
        paths = [_real(session, at, refusal) for name in refusal.names for at in _spellings(name, folders)]
        if path := next((at for at in paths if _is_walled(sandbox, at, refusal)), ""):
            session.turn_states.of(walls.Explained).add(refusal.line)
            yield from streams.release(session)
            return (yield from _meet(session, sandbox, intent, path, refusal))
        if notice := _unplaced(sandbox, paths, refusal):
            yield from streams.release(session)
            session.tell(*notice, once=True)
    return ""


def _spellings(name: str, folders: list[str]) -> list[str]:
    return [name] if name[0] in "/~" else [f"{folder}/{name}" for folder in folders]


def _real(session: Session, spelling: str, refusal: Refusal) -> str:
    folder, _, name = spelling.rpartition("/")
    is_kept = refusal.is_about_name and folder and name.strip(".")
    return f"{session.real_path(folder)}/{name}" if is_kept else session.real_path(spelling)


def _read(session: Session, folders: list[str], name: str) -> str:
    return "\n".join(session.conversation.host.read_text(session.real_path(at)) for at in _spellings(name, folders))


def _file_behind(sandbox: Sandbox, path: str) -> str:
    return path if sandbox.exists(path) or sandbox.is_folder(found := refused_writes.file_behind(path)) else found


def _is_walled(sandbox: Sandbox, path: str, refusal: Refusal) -> bool:
    plan, path = sandbox.agents_plan, _file_behind(sandbox, path)
    if refusal.cause == "missing":
        return not (plan.is_writable(path) or sandbox.exists(path)) and sandbox.could_write(path)
    if refusal.cause == "denied" and not refusal.is_write and sandbox.is_lost(path):
        return True
    # An open file cannot be replaced, nor an open folder deleted, while the folder above it is closed.
    is_pinned = path in (*plan.granted, *plan.writable) and not plan.is_writable(os.path.dirname(path))
    if refusal.cause == "busy":
        return is_pinned or _is_kept_in_place(sandbox, path)
    return not plan.can_open(path) or ((is_pinned or not plan.is_writable(path)) and sandbox.could_write(path))


def _is_kept_in_place(sandbox: Sandbox, path: str) -> bool:
    """A read-only file in an open folder, such as a project's policy."""
    plan = sandbox.agents_plan
    return path in plan.read_only and plan.is_writable(os.path.dirname(path)) and not sandbox.is_folder(path)


def _unplaced(sandbox: Sandbox, paths: list[str], refusal: Refusal) -> tuple[str, str] | None:
    """A script may have changed its folder, so that a relative name leads nowhere."""
    if refusal.cause == "database" and not paths:
        return "may have refused SQLite a write", f"The output does not name the database. {_ADD_FOLDER}"
    relative = [name for name in refusal.names if name[0] not in "/~"]
    if refusal.cause == "read-only" and relative and all(map(sandbox.agents_plan.is_writable, paths)):
        name = wording.inline_code(relative[0])
        return f"refused a write to {name}", f"The output does not say which folder that is in. {_ADD_FOLDER}"
    return None


def _meet(session: Session, sandbox: Sandbox, intent: Intent, refused: str, refusal: Refusal) -> Task[str]:
    path, home = _file_behind(sandbox, refused), session.workspace.home
    missing, folder, shown = sandbox.first_missing(path), os.path.dirname(path), wording.inline_code(path)
    is_link = session.real_path(path) != path
    is_folder = not is_link and (missing != path or refusal.makes_folder or sandbox.is_folder(path))
    # Never the whole home, and never the folder of a start-up file that is walled off inside a project.
    is_one_file = not is_folder and (is_within(home, folder) or path in sandbox.plan.read_only + sandbox.plan.granted)
    target = missing if is_folder or is_one_file else folder
    write = Write(target, "replace" if refusal.replaces or refused != path or _is_open(sandbox, target) else "write")
    if not sandbox.plan.can_open(path):
        notice = f"keeps {shown} closed", "The sandbox never opens it. Do this yourself."
    elif refusal.cause == "denied" and not refusal.is_write and sandbox.is_lost(path):
        notice = (
            f"cannot let the agent read {shown}",
            "Landlock knows only the files from its launch. Restart the agent.",
        )
    elif refusal.is_checkout and _is_kept_in_place(sandbox, path):
        # git has gone on without it, so the same command would not try again.
        mend = wording.inline_code(
            shlex.join(["git", "restore", path] if "unlink old" in refusal.line else ["rm", path])
        )
        notice = (
            f"kept git from updating {shown}",
            "It is read-only for the agent, so git did only part of its work. Finish that outside the agent before you "
            f"commit: `git status` shows what is left, and after a checkout {mend} is enough.",
        )
    elif is_folder and _is_open(sandbox, target):
        notice = f"kept the folder {shown}", "It is open, but the folder above it is not. Remove it with `rmdir`."
    elif is_within(home, target) or (is_one_file and (is_link or (refusal.is_temporary and refused == path))):
        notice = (
            f"keeps {wording.inline_code(target if is_folder else folder)} read-only",
            "Only a command that names its file can be allowed to change one there. Have the agent run that step alone.",
        )
    elif is_one_file and (why := sandbox.why_closed(sandbox.opening_for([write], sandbox.plan))):
        notice = f"keeps {shown} read-only", why
    else:
        return (yield from _offer(session, sandbox, intent, write, path, is_one_file=is_one_file))
    session.tell(*notice, once=True)
    return ""


def _is_open(sandbox: Sandbox, path: str) -> bool:
    return path in sandbox.agents_plan.writable


def _offer(
    session: Session, sandbox: Sandbox, intent: Intent, write: Write, path: str, *, is_one_file: bool
) -> Task[str]:
    target, shown = write.path, wording.inline_code(write.path)
    if target in session.turn_states.of(_Asked):
        return ""
    if target in session.states.of(_Questions).declined:
        session.tell(f"kept {shown} read-only, as you chose", "To open it, add it to `allowed_paths`.", once=True)
        return ""
    if target not in sandbox.plan.granted and not (yield from _ask(session, target, path)):
        return ""
    if not is_one_file:
        sandbox.make_folder(target)
    walls.follow(session)
    if is_one_file and not walls.allow_retry(session, sandbox, intent, write):
        session.tell(f"could not open {shown} for this command", "Run it yourself, outside the agent.", once=True)
        return ""
    is_ready = sandbox.is_complete or walls.is_in_terminal(session, intent)
    then = "The agent can try again." if is_ready else "The agent's own tools get it when it restarts."
    session.tell(f"opened {shown}", then)
    return target


def _ask(session: Session, target: str, path: str) -> Task[bool]:
    questions, asked = session.states.of(_Questions), session.turn_states.of(_Asked)
    asked.add(target)
    questions.being_asked.append(wait := Wait())
    origin = judging.origin_in(session, "sandbox/write", "filesystem", target)
    options = dialogs.lasting_options(session, "for now")
    chosen = yield from dialogs.ask(session, *wording.wall_question(target, path), options=options)
    is_allowed = chosen.startswith("allow")
    reason = "The sandbox refused a write. Opened by the user." if is_allowed else WALL_KEPT_CLOSED
    origin.deed = Deed("wall", to_utf8(target), session.workspace.cwd, "user" if is_allowed else "")
    yield Record(0, origin, Ruling("alert" if is_allowed else "block", reason, "SANDBOX-WRITE", "MEDIUM"))
    if chosen == "allow_always":
        yield from dialogs.remember(session, Remember(0, origin, "folder", glob.escape(target)))
    if is_allowed:
        asked.discard(target)
        session.workspace = replace(session.workspace, opened=(*session.workspace.opened, glob.escape(target)))
    elif chosen:
        questions.declined.add(target)
    questions.being_asked.remove(wait)
    wait.finish()
    return is_allowed
