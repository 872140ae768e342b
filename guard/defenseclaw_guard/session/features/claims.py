"""Notices when the agent does what `acp status` said it could not, tells the user, and lowers the claim."""

from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_guard.session import judging, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.features import hosts, model_sightings, streams
from defenseclaw_guard.session.lanes import Task

_CLAIM_OF_VERB = {"run": "commands", "write": "file edits"}


class _Told(set[str]):
    pass


def note_unasked(context: FrameContext, intent: Intent) -> Task[None]:
    """A call that has run without crossing ACP first."""
    conversation, told = context.conversation, context.conversation.states.of(_Told)
    for verb in {verb for verb, _ in intent.subjects} - model_sightings.judged_verbs(context.session):
        if (claim := _CLAIM_OF_VERB.get(verb, "")) in conversation.claims and claim not in told:
            told.add(claim)
            conversation.host.note_unjudged(claim)
            detail = f"So its {claim} are no longer all checked first, and `acp status` now says so. The sandbox still holds."
            context.session.tell("saw this agent act before it could check", detail)
            yield from judging.record(
                context,
                Ruling("alert", f"Not all of this agent's {claim} are checked first.", "GUARD-UNJUDGED", "MEDIUM"),
            )


def check_model_is_seen(context: FrameContext) -> Task[None]:
    """At the end of a turn. The agent's usage or its connections show that a model was called."""
    conversation, told = context.conversation, context.conversation.states.of(_Told)
    if not conversation.inspects_model or "model" in told:
        return
    if model_sightings.requests_seen(conversation):
        told.add("model")
        conversation.host.note_unjudged("secrets", is_over=True)
        return
    reached, result = hosts.reached(conversation), as_object(context.frame.message.get("result"))
    if result.get("usage") or (reached and streams.streamed_bytes(context.session)):
        told.add("model")
        conversation.host.note_unjudged("secrets")
        context.session.tell(*wording.bypass(reached))
        yield from judging.record(
            context, Ruling("alert", "The agent's calls to its model bypass the guard.", "MODEL-BYPASS", "MEDIUM")
        )
