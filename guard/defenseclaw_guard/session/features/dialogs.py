"""The guard's own questions to the user, which the editor shows as permission requests."""

from collections.abc import Iterable

from defenseclaw_engine.acp import methods
from defenseclaw_engine.base.json_values import Json
from defenseclaw_engine.channel.messages import Remember
from defenseclaw_engine.model.intent import Edit
from defenseclaw_guard.session import replies
from defenseclaw_guard.session.conversation import OpenRequest, Session
from defenseclaw_guard.session.lanes import Task, Wait
from defenseclaw_guard.session.outbox import TO_EDITOR

ONCE_OR_SESSION = [
    {"optionId": "once", "name": "Allow once", "kind": "allow_once"},
    {"optionId": "session", "name": "Allow for this session", "kind": "allow_always"},
    {"optionId": "block", "name": "Block", "kind": "reject_once"},
]
YES_OR_NO = [ONCE_OR_SESSION[0], ONCE_OR_SESSION[-1]]


class _OpenDialogs(dict[Wait, OpenRequest | None]):
    """With the request that each is about."""


def ask(
    session: Session,
    title: str,
    text: str,
    about: OpenRequest | None = None,
    *,
    options: list[Json] = ONCE_OR_SESSION,
    edits: Iterable[Edit] = (),
    even_if_cancelled: bool = False,
) -> Task[str]:
    """The kind of option that the user chose; nothing if the question was withdrawn or they chose none."""

    def is_moot() -> bool:
        return bool(about and about.is_cancelled) or (session.is_cancelled and not even_if_cancelled)

    if is_moot():
        return ""
    conversation, wait = session.conversation, Wait()
    request_id = conversation.new_request_id(TO_EDITOR)
    diffs = [
        {"type": "diff", "path": session.real_path(path), "oldText": old or None, "newText": new}
        for path, old, new in edits
    ]
    question = replies.question(request_id, session.id, title, [replies.text_content(text), *diffs], options)
    conversation.send_own_request(TO_EDITOR, question, wait.finish)
    session.states.of(_OpenDialogs)[wait] = about
    response = yield wait
    del session.states.of(_OpenDialogs)[wait]
    if response is None:
        conversation.out.send(TO_EDITOR, replies.notification(methods.CANCEL_REQUEST, {"requestId": request_id}))
    chosen = "" if response is None or is_moot() else replies.chosen_kind(response, options)
    conversation.out.send(
        TO_EDITOR, replies.question_ended(request_id, session.id, is_allowed=chosen.startswith("allow"))
    )
    return chosen


def lasting_options(session: Session, how_long: str) -> list[Json]:
    """For a host or a folder, where "always" changes the profile."""
    options = [{"optionId": "session", "name": f"Allow {how_long}", "kind": "allow_once"}]
    if session.conversation.settings.may_remember:
        options.append({"optionId": "always", "name": "Always allow", "kind": "allow_always"})
    return [*options, {"optionId": "block", "name": "Block", "kind": "reject_once"}]


def remember(session: Session, question: Remember) -> Task[None]:
    verdict = yield question
    if verdict.action == "block":
        session.tell("could not save that answer", f"It holds for this session only: {verdict.reason}")


def withdraw(session: Session, request: OpenRequest | None = None, *, but_prompts: bool = False) -> None:
    """Close the dialog about this request, or all of the session's."""
    for wait, about in list(session.states.of(_OpenDialogs).items()):
        if request in (None, about) and not (but_prompts and about and about.method == methods.PROMPT):
            wait.finish()
