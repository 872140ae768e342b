"""Gives each session the policy of its project, and says what that policy could not do."""

import hashlib
from dataclasses import dataclass, field

from defenseclaw_engine.channel import messages
from defenseclaw_engine.channel.messages import GuardSettings, Layers, ProjectReport
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_guard.session import judging, wording
from defenseclaw_guard.session.conversation import Conversation, Session
from defenseclaw_guard.session.features import walls
from defenseclaw_guard.session.lanes import Task

_MANAGED = "Only your administrator can loosen the policy."


class _Folders(list[str]):
    pass


@dataclass
class _Launch:
    report: ProjectReport = field(default_factory=ProjectReport)


def _register(conversation: Conversation, files: list[ProjectFile]) -> str:
    if not files:
        return ""
    conversation.layers[key := hashlib.sha256(messages.encode(files)).hexdigest()[:16]] = files
    return key


def read_for_launch(conversation: Conversation) -> None:
    start = conversation.no_session
    start.layer = _register(conversation, conversation.host.project_files([start.workspace.cwd], []))


def take_settings(conversation: Conversation, settings: GuardSettings) -> None:
    conversation.layer_settings[settings.layer] = settings
    if settings.layer == conversation.no_session.layer:
        conversation.settings = settings


def note_launch(conversation: Conversation) -> None:
    """Just before the agent starts. With no gateway, it starts as it was pinned."""
    if conversation.layer_settings:
        conversation.is_enforcing = conversation.settings.mode == "action"
        conversation.states.of(_Launch).report = conversation.settings.project


def open_session(session: Session, folders: list[str]) -> Task[None]:
    is_new = _Folders not in session.states
    session.states.of(_Folders)[:] = folders
    return _follow_files(session, [] if is_new else session.conversation.layers.get(session.layer, []))


def begin_turn(session: Session) -> Task[str]:
    """Returns why the turn may not run, if it may not."""
    if _Folders in session.states:
        yield from _follow_files(session, session.conversation.layers.get(session.layer, []))
    report, launch = session.settings.project, session.conversation.states.of(_Launch).report
    if report.problems:
        problems = wording.code("\n".join(report.problems))
        walls.tell_once(session, "cannot use part of the project's policy", f"The rest applies.\n\n{problems}")
    if report.ignored:
        keys = ", ".join(map(wording.inline_code, report.ignored))
        fix = "If you trust it, run `defenseclaw policy trust` there." if session.settings.may_remember else _MANAGED
        walls.tell_once(session, "ignores what the project's policy would loosen", f"That is {keys}. {fix}")
    if waiting := [setting for setting in report.tighter_at_launch if setting not in launch.tighter_at_launch]:
        needs = (
            f"{wording.inline_code(', '.join(waiting))} applies once the agent is started from the project's folder."
        )
        walls.tell_once(session, "has yet to apply part of the project's policy", needs)
    if lapsed := [setting for setting in launch.looser_at_launch if setting not in report.looser_at_launch]:
        return f"The agent was started with `{', '.join(lapsed)}`, which no trusted file allows here. Restart it."
    return report.refusal


def _follow_files(session: Session, known: list[ProjectFile]) -> Task[None]:
    conversation = session.conversation
    session.layer = _register(conversation, conversation.host.project_files(session.states.of(_Folders), known))
    if session.layer and session.layer not in conversation.layer_settings:
        in_use = {"", conversation.no_session.layer, *(each.layer for each in conversation.sessions.values())}
        for key in conversation.layers.keys() - in_use:
            del conversation.layers[key]
            conversation.layer_settings.pop(key, None)
        yield Layers(0, judging.origin_in(session, "", "protocol", frame_count=0), conversation.layers)
