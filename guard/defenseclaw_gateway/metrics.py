"""Prometheus counters and latency, updated when events are committed and not on the way to a verdict."""

import operator
from collections import Counter as Tally
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from defenseclaw_engine.events.event import Event

_LABELS = ("client", "agent", "surface", "raw_action", "effective_action")
_BUCKETS = (0.00005, 0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._evaluations = Counter("defenseclaw_evaluations", "Recorded evaluations.", _LABELS, registry=registry)
        self._frames = Counter("defenseclaw_frames", "Frames judged.", registry=registry)
        self._rules = Counter(
            "defenseclaw_rule_hits", "Evaluations in which a rule matched.", ["rule"], registry=registry
        )
        self._refusals = Counter("defenseclaw_refusals", "Bindings and frames turned away unjudged.", registry=registry)
        self._latency = Histogram(
            "defenseclaw_evaluation_seconds", "Time to a verdict.", buckets=_BUCKETS, registry=registry
        )

    def count(self, events: Sequence[Event]) -> None:
        judged = [event for event in events if event.kind == "evaluation"]
        for labels, times in Tally(map(operator.attrgetter(*_LABELS), judged)).items():
            self._evaluations.labels(*labels).inc(times)
        for event in judged:
            self._latency.observe(event.latency_us / 1e6)
            for rule in event.rule_ids:
                self._rules.labels(rule).inc()
        self._frames.inc(sum(event.frame_count for event in events))
        self._refusals.inc(sum(event.kind == "refusal" for event in events))

    def render(self) -> bytes:
        return generate_latest(self._registry)
