"""What an event is worth telling someone. A command is never quoted: no mask is sure to catch every password in one."""

import itertools
import os
import re
from typing import Literal, NamedTuple

from msgspec.structs import replace

from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event, user_of
from defenseclaw_engine.model import refusals
from defenseclaw_engine.model.hosts import address_of
from defenseclaw_engine.model.vocabulary import ACTION_RANK, Action

Topic = Literal["secret", "unasked", "block", "budget", "drift", "would block", "finding"]

_BUDGET = re.compile(r"The budget of \$?(?P<amount>[\d,.e+]+)(?P<unit>[a-z ]*) a (?P<per>day|session) has too little")
_DRIFT = re.compile(r"\S+ is stopped: |contract lock |the launch's |the \w+ changed since it was pinned")
_RULE_SUFFIX = re.compile(r" \[[\w:, -]+\]$")
_THINGS = {
    "run": "a command", "edit": "an edit of", "delete": "a deletion of", "move": "a move of", "read": "a read of",
    "search": "a search", "fetch": "a fetch", "tool": "a tool call", "connect": "a connection to", "wall": "a write in",
}  # fmt: skip
_OUTCOMES = {
    "would redact": "Would redact", "would ask": "Would ask about", "redacted": "Redacted", "approved": "The user allowed",
    "unasked": "Saw, too late to ask,",
}  # fmt: skip


class Notice(NamedTuple):
    topic: Topic
    text: str
    who: str
    # Notices with the same cause, topic and `who` share a line.
    cause: str
    # Told once a day, however often it happens.
    is_daily: bool = True


def notice_for(event: Event, at: Action) -> Notice | None:
    """`at` is the mildest action that is told. Secrets, budgets and drift are told whatever it is."""
    if event.exposure == "reached":
        return Notice("secret", text := f"The model got {_secret(event)}.", _who(event), text)
    if budget := event.raw_action == "block" and _BUDGET.match(event.reason):
        return _about_budget(event, budget)
    if not (event.verb or event.method) and (_DRIFT.match(event.reason) or event.kind == "refusal"):
        return _about_launch(event)
    # The rest are steps of an action that has an event of its own.
    if not (event.verb or event.kind == "refusal") or ACTION_RANK[action := _action(event)] < ACTION_RANK[at]:
        return None
    return _about_action(event, action)


def _action(event: Event) -> Action:
    """A person's own no counts as the question that it answered."""
    is_chosen = event.reason.startswith(refusals.CHOSEN) or event.exposure == "kept"
    return "confirm" if event.raw_action == "block" and is_chosen else event.flag or event.raw_action


def _about_action(event: Event, action: Action) -> Notice:
    outcome, who = describe.outcome(event), _who(event)
    why = f"Kept {_secret(event)} from the model." if event.exposure else _RULE_SUFFIX.sub("", event.reason)
    what = f"{_thing(event)}: {why}" + (f" ({event.rule_ids[0]})" if event.rule_ids else "")
    cause = event.rule_ids[0] if event.rule_ids else why
    if action != "block":
        return Notice("finding", f"{_OUTCOMES.get(outcome, outcome.capitalize())} {what}", who, f"{outcome} {cause}")
    if event.effective_action == "block":
        # Agents call home at every launch.
        is_host = event.verb == "connect"
        return Notice("block", f"Blocked {what}", who, _host(event) if is_host else cause, is_daily=is_host)
    if event.mode == "observe":
        return Notice("would block", f"Would block {what}", who, cause)
    return Notice("unasked", f"Could not stop {what}", who, cause)


def _about_budget(event: Event, budget: re.Match[str]) -> Notice:
    text = f"The budget of {budget['amount']}{budget['unit'] or ' USD'} a {budget['per']} is spent."
    cause = f"{event.profile} {text} {event.session_id if budget['per'] == 'session' else ''}"
    text += " Observe mode stops nothing." * (event.mode == "observe")
    return Notice("budget", text, _who(replace(event, project="")), cause)


def _about_launch(event: Event) -> Notice:
    # What follows is a fix for the user, or paths and versions.
    why = re.split(r"; | \(", event.reason.partition(" is stopped: ")[2] or event.reason)[0].rstrip(".")
    text = f"{'Refused a launch' if event.kind == 'refusal' else 'Allowed a launch'}: {why}."
    return Notice("drift" if _DRIFT.match(event.reason) else "block", text, _who(event), event.reason)


def _thing(event: Event) -> str:
    thing = _THINGS.get(event.verb) or ("a prompt" if event.surface == "prompt" else "a message")
    if event.verb == "connect":
        return f"{thing} {_host(event)}"
    if not thing.endswith((" of", " in")):
        return thing
    first = os.path.basename(event.target.partition("\n")[0].rstrip("/"))
    return f"{thing} {first[:80] or 'a file'}"


def _host(event: Event) -> str:
    """Without the labels in front that are more than a short word, since data can be smuggled out in those."""
    host = event.target.rpartition(":")[0].strip("[]") or event.target
    if address_of(host):
        return host
    labels = host.split(".")
    words = itertools.takewhile(lambda label: label.isalpha() and len(label) <= 12, labels[-3:-5:-1])
    return ".".join([*reversed(list(words)), *labels[-2:]])[-80:]


def _secret(event: Event) -> str:
    """Its kind, and its file's name. The source may be a command instead."""
    what = re.sub(r"^(?:The model got|Kept) |(?: from the model)?\.$", "", event.reason).partition(" in ")[0]
    is_file = re.fullmatch(r"[\w./~@-]+", event.target) and os.path.basename(event.target)
    return f"{what} in {os.path.basename(event.target)[:80]}" if is_file else what


def _who(event: Event) -> str:
    binding = f"{event.agent} in {event.client}" if event.client else ""
    project = os.path.basename(event.project)
    return ", ".join(
        filter(None, [binding, project and f"project {project[:60]}", event.user or user_of(event.principal)])
    )
