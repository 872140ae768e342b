"""An event in plain words."""

from datetime import date, datetime

from defenseclaw_engine.base.money import USERTOKENS_PER_DOLLAR
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.model.deed import RUNNING
from defenseclaw_engine.model.refusals import NOT_APPROVED
from defenseclaw_engine.model.vocabulary import FINGERPRINT

_MAX_NAMED = 8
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
    "exposed": "The model got this secret. Replace it if it is real.",
    "approved": "The user was asked, and said yes.",
    "declined": "The user said no to the agent's own question.",
    "noticed": "These files differed after the turn, and no edit named them. A command changed them, or someone else.",
    "turn": "A turn is one prompt, and all that the agent does for it.",
    "refused": "It was turned away without being judged.",
    "changed": "An operator did this.",
    "retention": "Old events were removed, as the retention settings say.",
    "posture": "The periodic check for unguarded agents and drift.",
    "gateway": "The gateway reported this about itself.",
}
_VERBS = {
    "run": ("ran", "running", "run"),
    "edit": ("edited", "editing", "edit"),
    "delete": ("deleted", "deleting", "delete"),
    "move": ("moved", "moving", "move"),
    "read": ("read", "reading", "read"),
    "search": ("searched", "searching", "search"),
    "fetch": ("fetched", "fetching", "fetch"),
    "tool": ("used", "using", "use"),
    "connect": ("reached", "reaching", "reach"),
    "wall": ("was allowed to write in", "writing in", "write in"),
}
_ALLOWED_BY = {
    "": "",
    "rules": "The rules checked it first, and nobody was asked.",
    "user": "The user said yes.",
    "grant": "An earlier answer, a mode or a setting of the user's covered it.",
    "agent": "The agent did it without asking, and the guard saw it only afterwards.",
}


def outcome(event: Event) -> str:
    """What happened, in a word or two."""
    if event.kind == "action":
        return _outcome_of_action(event)
    if event.exposure:
        return "exposed" if event.exposure == "reached" else "redacted" if event.raw_action == "redact" else "blocked"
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


def line(event: Event) -> str:
    """One readable line, such as `ran pytest -q, exit 1`. A command is given whole."""
    if event.verb == "finding" and event.target:
        why = event.reason.removeprefix(f"{NOT_APPROVED} ")
        return f"found in {event.target}: {why}" + f" {NOT_APPROVED}" * (why != event.reason)
    if event.kind == "evaluation" and not event.verb:
        return f"{event.method} {summary(event)}".strip()
    if event.verb in ("", "finding"):
        return summary(event)
    if event.verb == "secret":
        return event.reason[:1].lower() + event.reason[1:].removesuffix(".")
    if event.verb == "turn":
        return "began a turn" if event.ending == RUNNING else f"ended a turn: {event.ending}"
    if event.verb == "change":
        paths = _shown_paths(event)
        return f"also changed {', '.join(paths[:_MAX_NAMED])}" + " and more" * (len(paths) > _MAX_NAMED)
    done, doing, to_do = _VERBS[event.verb]
    what = _shown_target(event)
    if event.effective_action == "block" or event.ending in ("blocked", "refused"):
        return f"was not allowed to {to_do} {what}"
    if event.ending == RUNNING:
        return f"is {doing} {what}"
    return f"{done} {what}" + (f", {event.ending}" if event.ending not in ("", "done") else "")


def can_allow(event: Event) -> bool:
    """No setting opens a metadata address."""
    return event.verb in ("connect", "wall") and "NET-METADATA" not in event.rule_ids


def who_allowed(event: Event) -> str:
    return _ALLOWED_BY[event.allowed_by]


def moment(time_us: int) -> str:
    at = datetime.fromtimestamp(time_us / 1e6)
    day = {0: "today", 1: "yesterday"}.get((date.today() - at.date()).days, f"{at:%Y-%m-%d}")
    return f"{day} {at:%H:%M}"


def cost(usertokens: int) -> str:
    cents = round(usertokens * 100 / USERTOKENS_PER_DOLLAR)
    return f"${cents / 100:,.2f}" if cents else "<$0.01" if usertokens else ""


def findings(count: int, blocked: int, exposed: int) -> str:
    counts = {
        f"secret exposure{'s' * (exposed > 1)}": exposed,
        "blocked": blocked,
        "flagged": count - blocked - exposed,
    }
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number > 0)


def _shown_target(event: Event) -> str:
    if event.verb == "connect":
        return event.target.removesuffix(":443")
    if event.verb in ("run", "fetch", "tool"):
        return event.target
    return ", ".join(_shown_paths(event))


def _shown_paths(event: Event) -> list[str]:
    return [path.removeprefix(event.project and f"{event.project}/") for path in event.target.splitlines()]


def _outcome_of_action(event: Event) -> str:
    if event.verb == "change":
        return "noticed"
    if event.verb == "turn" or event.ending in ("blocked", "refused"):
        return {"blocked": "blocked", "refused": "declined"}.get(event.ending, "turn")
    if event.flag in ("confirm", "block") and event.mode == "action":
        return "unasked" if event.allowed_by == "agent" else "approved"
    return _OBSERVED.get(event.flag, "allowed")


def summary(event: Event) -> str:
    if event.kind == "action":
        return line(event)
    if event.raw_action == "allow" and event.kind == "evaluation":
        frames = f"{event.frame_count} chunks" if event.frame_count > 1 else ""
        return event.reason or event.evidence or frames
    return f"{event.evidence} · {event.reason}" if _is_quotation(event) else event.reason


def _is_quotation(event: Event) -> bool:
    return bool(event.evidence) and event.kind != "retention" and not event.evidence.startswith(FINGERPRINT)


def local_time(event: Event) -> datetime:
    return datetime.fromtimestamp(event.time_us / 1e6)
