"""When the guard may approve in the user's place: only what it has understood, and what their own choice covers."""

import hashlib
import json

from defenseclaw_engine.acp.intent import other_arguments
from defenseclaw_engine.base.json_values import Json
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.model.intent import WRITING_KINDS, Intent
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import modes

_WORKSPACE_EDITS = "edit in the workspace"


class _Granted(set[str]):
    """What the user's "always allow" answers have covered in this session."""


def needed_for(session: Session, call: Json, intent: Intent, verdict: Verdict) -> frozenset[str]:
    """The grants that a request needs, all of which an "always allow" of it gives. Empty if only the user may answer."""
    exact = [intent.kind, *(call.get(key) for key in ("name", "title", "rawInput", "content"))]
    if intent.kind == "switch_mode" or intent.is_cut or not (intent.subjects or call.get("rawInput") or intent.kind):
        return frozenset()
    needed = {_write_grant(session, intent, path) for path in intent.writes}
    # Any other argument, such as a host, a variable or a method, can change what the same words do.
    others = _digest([session.real_path(intent.cwd or "."), other_arguments(call)])
    if intent.kind == "execute" and verdict.steps and _is_understood(session, intent):
        needed |= {f"run {others} {step.grant}" for step in verdict.steps}
    elif intent.kind in ("read", "search", *WRITING_KINDS) and not intent.commands:
        needed |= {f"read {session.real_path(path)}" for path in intent.reads}
    elif intent.kind == "fetch" and intent.urls:
        needed |= {f"fetch {others} {'/'.join(url.split('/')[:3])}" for url in intent.urls}
    else:
        needed.add(_digest(exact))
    return frozenset(needed or [_digest(exact)] * (intent.kind == "search"))


def remember(session: Session, needed: frozenset[str]) -> None:
    session.states.of(_Granted).update(needed)


def is_covered(session: Session, intent: Intent, needed: frozenset[str], *, is_own_rule: bool) -> bool:
    """By earlier answers, the agent's own settings, a no-prompts mode or the profile's `auto_approve`."""
    reaches, kinds = modes.reaches(session), {"execute" if intent.commands else intent.kind or "other"}
    if intent.writes and intent.kind not in WRITING_KINDS:
        kinds.add("edit")
    is_allowed = (
        is_own_rule
        or "all" in reaches
        or ("edits" in reaches and needed == {_WORKSPACE_EDITS})
        or kinds.issubset(session.settings.auto_approve)
    )
    is_blind = intent.kind == "execute" and not intent.commands
    return not is_blind and (needed <= session.states.of(_Granted) or (is_allowed and _is_understood(session, intent)))


def _is_understood(session: Session, intent: Intent) -> bool:
    return session.conversation.agent.asking.command_in_title or not intent.command_is_title


def _write_grant(session: Session, intent: Intent, path: str) -> str:
    is_plain_edit = intent.kind == "edit" and not intent.removes_files and _is_inside(session, path)
    return _WORKSPACE_EDITS if is_plain_edit else f"{intent.kind} {session.real_path(path)}"


def _is_inside(session: Session, path: str) -> bool:
    real = session.real_path(path)
    return any(is_within(real, folder) for folder in session.workspace.folders)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
