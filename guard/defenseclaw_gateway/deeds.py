"""Which verdicts an operator sees among the actions. The others are steps of an action that has a record of its own."""

from defenseclaw_engine.channel.messages import Origin
from defenseclaw_engine.model.deed import Deed, verb_of
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.policy.evidence import masked


def deed_for(origin: Origin, subject: Subject | None, verdict: Verdict) -> Deed | None:
    if verdict.secret:
        return Deed("secret")
    # A question and its answer count once, as the answer.
    if verdict.action == "confirm":
        return None
    if subject and (activity := subject.activity) and verdict.action == "block":
        verb = verb_of(activity.kind, activity.commands, activity.writes, activity.reads)
        target = b"\n".join(activity.commands[:1] or activity.writes or activity.reads)
        return Deed(verb, masked(target, subject.known_secrets), activity.workspace.cwd, ending="blocked")
    if origin.deed or verdict.raw_action == "allow":
        return origin.deed
    is_step = origin.surface not in ("prompt", "protocol") and bool(subject and subject.activity)
    # A secret in a tool's output is on the record where it meets the model.
    if is_step or (verdict.raw_action, origin.surface) == ("redact", "tool"):
        return None
    return Deed("finding", masked(subject.source, subject.known_secrets) if subject else b"")
