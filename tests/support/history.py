"""Made-up history for an event store."""

import random
from contextlib import closing

from defenseclaw_engine.events.event import Event, now_us
from defenseclaw_engine.events.writer import EventWriter

_CLEAN = [
    ("session/update", "output", ""),
    ("session/update", "tool", ""),
    ("fs/read_text_file", "filesystem", "/home/dev/project/src/module_{}.py"),
    ("terminal/create", "terminal", "pytest -q tests/test_{}.py"),
    ("session/request_permission", "permission", "git commit -m 'Change {}'"),
    ("session/prompt", "prompt", ""),
]
_FOUND = [
    ("redact", "SEC-GITHUB-TOKEN", "HIGH"),
    ("confirm", "CMD-GIT-RESET-HARD", "HIGH"),
    ("block", "PATH-SSH-KEY", "CRITICAL"),
]


def append(store, *events):
    store.parent.mkdir(parents=True, exist_ok=True)
    with closing(EventWriter(store)) as writer:
        writer.append(events)


def typical(count, days=30, seed=0):
    """Evenly spread up to now, with a finding in one of fifty."""
    rng, end, step = random.Random(seed), now_us(), int(days * 86400e6 / count)
    for n in range(count):
        (method, surface, evidence), agent = rng.choice(_CLEAN), ["kiro", "gemini", "opencode"][n // 400 % 3]
        mode = "observe" if agent == "gemini" else "action"
        event = Event(
            time_us=end - (count - n) * step,
            client="zed",
            agent=agent,
            profile="default",
            mode=mode,
            principal="uid:1000",
            method=method,
            direction="agent_to_client",
            surface=surface,
        )
        event.session_id, event.turn_id, event.request_id = (
            f"d6c66a11-9a33-4ccb-98c0-{n // 400:012}",
            f"6fed401441c3-{n // 40}",
            str(n % 400),
        )
        event.evidence, event.frame_count, event.latency_us = evidence.format(n), 1, rng.randrange(20, 300)
        if rng.random() < 0.02:
            event.raw_action, rule, event.severity = rng.choice(_FOUND)
            event.effective_action = event.raw_action if mode == "action" else "allow"
            event.rule_ids, event.finding_count, event.reason = (
                (rule,),
                1,
                "A reason of the usual length, in one plain sentence.",
            )
        yield event
