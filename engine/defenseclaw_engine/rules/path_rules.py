"""Matches path rules against a file that would be touched."""

import functools
import re
from collections.abc import Iterator, Sequence

from defenseclaw_engine.paths import normal, shortened
from defenseclaw_engine.rules.finding import Finding
from defenseclaw_engine.rules.models import PathRule
from defenseclaw_engine.rules.shell.script import Touch
from defenseclaw_engine.rules.zones import Zones, glob_pattern


class PathRules:
    def __init__(self, rules: Sequence[PathRule]) -> None:
        compiled = [(r, re.compile(glob_pattern(r.paths)), re.compile(glob_pattern(r.unless))) for r in rules]
        self._candidates = functools.cache(
            lambda access, zone: [
                entry for entry in compiled if access in entry[0].access and zone in (entry[0].zones or [zone])
            ]
        )

    def findings(self, touch: Touch, real_paths: list[str], zones: Zones) -> Iterator[Finding]:
        """A name counts as spelled and as resolved: `~/.ssh` may be a link, and a link may lead into it."""
        spelled = zones.name(shortened(normal(touch.path)))
        for real in real_paths:
            name = zones.name(shortened(real))
            names = (name,) if name == spelled else (name, spelled)
            zone = zones.of(real, tree=touch.access in ("delete-tree", "permit-tree", "move"))
            if name != spelled and zones.is_denied(spelled):
                zone = "denied"
            for rule, paths, unless in self._candidates(touch.access, zone):
                for candidate in names if rule.paths else names[:1]:
                    if (not rule.paths or paths.fullmatch(candidate)) and not unless.fullmatch(candidate):
                        yield Finding(rule, real, source=touch.source)
                        break
