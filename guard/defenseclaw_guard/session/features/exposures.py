"""Tells the user, once for each secret, whether the model got it."""

from collections.abc import Iterable

from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session import wording
from defenseclaw_guard.session.conversation import Session

_MAX_REMEMBERED = 1 << 16


class _Told(set[tuple[str, str]]):
    """Each marker with what became of it."""


def was_kept(session: Session, marker: str) -> bool:
    return (marker, "kept") in session.conversation.states.of(_Told)


def tell(session: Session, verdict: Verdict, markers: Iterable[str]) -> None:
    note, told = verdict.secret, session.conversation.states.of(_Told)
    if note and note.exposure and (news := {(marker, note.exposure) for marker in markers} - told):
        if len(told) > _MAX_REMEMBERED:
            told.clear()
        told |= news
        session.tell(*wording.exposure(note))
