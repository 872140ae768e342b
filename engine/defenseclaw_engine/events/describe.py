"""An event in plain words."""

from datetime import datetime

from defenseclaw_engine.events.event import Event
from defenseclaw_engine.model.vocabulary import FINGERPRINT

_DONE = {"allow": "allowed", "alert": "flagged", "redact": "redacted", "confirm": "asked", "block": "blocked"}
_OBSERVED = {"alert": "flagged", "redact": "would redact", "confirm": "would ask", "block": "would block"}
_MEANINGS = {
    "allowed": "It was forwarded unchanged.",
    "flagged": "It was forwarded, and flagged for review.",
    "redacted": "It was forwarded with a marker in place of the secret.",
    "asked": "The user was asked in the editor. Their answer is an event of its own.",
    "blocked": "It never reached the other side.",
    "would redact": "Observe mode let it through. Action mode would have hidden the secret.",
    "would ask": "Observe mode let it through. Action mode would have asked the user.",
    "would block": "Observe mode let it through. Action mode would have blocked it.",
    "unasked": "The agent did this without asking, so it could not be stopped.",
    "refused": "It was turned away without being judged.",
    "changed": "An operator changed the setup.",
    "retention": "Old events were removed, as the retention settings say.",
    "posture": "The periodic check for unguarded agents and drift.",
    "gateway": "The gateway reported this about itself.",
}


def outcome(event: Event) -> str:
    """What happened, in a word or two."""
    if event.kind not in ("evaluation", "refusal"):
        return {"change": "changed", "lifecycle": "gateway"}.get(event.kind, event.kind)
    if event.unmediated and event.raw_action in ("confirm", "block"):
        return "unasked"
    if event.effective_action == "allow" != event.raw_action:
        return _OBSERVED[event.raw_action]
    return "refused" if event.kind == "refusal" else _DONE[event.effective_action]


def meaning(event: Event) -> str:
    return _MEANINGS[outcome(event)]


def binding(event: Event) -> str:
    return f"{event.client}/{event.agent}" if event.client else ""


def summary(event: Event) -> str:
    if event.raw_action == "allow" and event.kind == "evaluation":
        frames = f"{event.frame_count} chunks" if event.frame_count > 1 else ""
        return event.reason or event.evidence or frames
    return f"{event.evidence} · {event.reason}" if _is_quotation(event) else event.reason


def _is_quotation(event: Event) -> bool:
    return bool(event.evidence) and event.kind != "retention" and not event.evidence.startswith(FINGERPRINT)


def local_time(event: Event) -> datetime:
    return datetime.fromtimestamp(event.time_us / 1e6)
