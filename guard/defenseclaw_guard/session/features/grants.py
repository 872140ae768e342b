"""When the guard may approve in the user's place: only what it has understood, and what their own choice covers."""

import hashlib
import json
from urllib.parse import urlsplit

from defenseclaw_engine.base.json_values import Json, as_text
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.model.intent import WRITING_KINDS, Intent
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import modes

_WORKSPACE_EDITS = "edit in the workspace"


class _Granted(set[str]):
    """What the user's "always allow" answers have covered in this session."""


def needed_for(session: Session, call: Json, intent: Intent, verdict: Verdict) -> frozenset[str]:
    """The grants that a request needs, all of which an "always allow" of it gives. None, if it was not understood."""
    if not _is_understood(session, call, intent):
        return frozenset()
    needed = {_write_grant(session, intent, path) for path in intent.writes}
    if intent.commands:
        # A tool that is not the shell may take a `command` too, and run it somewhere else.
        tool = as_text(call.get("name") or call.get("title")).partition(" ")[0] if intent.kind == "other" else ""
        folder = "" if _is_inside(session, intent.cwd or ".") else session.real_path(intent.cwd)
        programs = [step.grant for step in verdict.steps] or [_digest(intent.commands)]
        needed |= {f"run {tool} {folder} {program}" for program in programs}
    elif intent.kind in ("read", "search", *WRITING_KINDS) and intent.subjects:
        needed |= {f"read {session.real_path(path)}" for path in intent.reads}
    elif intent.kind == "fetch" and intent.urls:
        needed |= {f"fetch {urlsplit(url.replace('[', '%5B').replace(']', '%5D')).netloc}" for url in intent.urls}
    else:
        needed.add(_digest([intent.kind, *(call.get(key) for key in ("name", "title", "rawInput", "content"))]))
    return frozenset(needed)


def remember(session: Session, needed: frozenset[str]) -> None:
    session.states.of(_Granted).update(needed)


def is_covered(session: Session, intent: Intent, needed: frozenset[str]) -> bool:
    """By a no-prompts mode, by the profile's `auto_approve`, or by earlier answers."""
    reaches = modes.reaches(session)
    kinds = {"execute" if intent.commands else intent.kind or "other"}
    if intent.writes and intent.kind not in WRITING_KINDS:
        kinds.add("edit")
    return (
        "all" in reaches
        or ("edits" in reaches and needed == {_WORKSPACE_EDITS})
        or kinds.issubset(session.conversation.settings.auto_approve)
        or needed <= session.states.of(_Granted)
    )


def _is_understood(session: Session, call: Json, intent: Intent) -> bool:
    if intent.kind == "switch_mode" or intent.is_cut:
        return False
    if intent.commands or intent.kind == "execute":
        return bool(intent.commands) and (
            session.conversation.agent.asking.command_in_title or not intent.command_is_title
        )
    if intent.kind in ("read", *WRITING_KINDS):
        return bool(intent.subjects)
    return bool(intent.kind and (call.get("rawInput") or call.get("title")))


def _write_grant(session: Session, intent: Intent, path: str) -> str:
    is_plain_edit = intent.kind == "edit" and _is_inside(session, path)
    return _WORKSPACE_EDITS if is_plain_edit else f"{intent.kind} {session.real_path(path)}"


def _is_inside(session: Session, path: str) -> bool:
    real = session.real_path(path)
    return any(is_within(real, folder) for folder in session.workspace.folders)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
