"""Matches path rules against a file that would be touched."""

import functools
from collections.abc import Callable, Iterator, Sequence

from defenseclaw_engine.base.paths import normal, shortened
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Hits, Inspection
from defenseclaw_engine.detect.rules import Access, PathRule, Zone
from defenseclaw_engine.detect.shell.script import Touch
from defenseclaw_engine.detect.text.prefilter import Compiling
from defenseclaw_engine.detect.zones import Zones, glob_matcher

_Matcher = Callable[[str], object]
_Compiled = tuple[PathRule, _Matcher, _Matcher]
_CHANGES = ("write", "create", "move", "delete", "delete-tree")


class Detector:
    rule_types, needs_activity = (PathRule,), True

    def __init__(self, rules: Sequence[PathRule], compiling: Compiling) -> None:
        matcher = functools.partial(glob_matcher, is_ours=not compiling.is_foreign)
        compiled = [(r, matcher(r.paths), matcher(r.unless)) for r in rules]

        @functools.cache
        def candidates(access: Access, zone: Zone) -> tuple[list[_Compiled], _Matcher]:
            """With one pattern for them all, since most paths match none."""
            found = [entry for entry in compiled if access in entry[0].access and zone in (entry[0].zones or [zone])]
            return found, matcher(glob for rule, _, _ in found for glob in rule.paths or ["/**", "~/**"])

        self._candidates = candidates

    def inspect(self, inspection: Inspection) -> Iterator[Hits]:
        for touch in inspection.touches:
            assert inspection.zones
            for finding in self._findings(touch, inspection.real_paths(touch), inspection.zones):
                yield Hits([finding])

    def _findings(self, touch: Touch, real_paths: list[str], zones: Zones) -> Iterator[Finding]:
        """A name counts as spelled and as resolved: `~/.ssh` may be a link, and a link may lead into it."""
        spelled = zones.name(shortened(normal(touch.path)))
        for real in real_paths:
            name = zones.name(shortened(real))
            names = (name,) if name == spelled else (name, spelled)
            zone = zones.of(
                real, tree=touch.access in ("delete-tree", "permit-tree", "move"), is_read=touch.access == "read"
            )
            if name != spelled and zones.is_denied(spelled):
                zone = "denied"
            if touch.access in _CHANGES and zone not in ("guard", "denied") and zones.is_policy(real):
                zone = "policy"
            candidates, any_of_them = self._candidates(touch.access, zone)
            for rule, paths, unless in candidates if any(map(any_of_them, names)) else ():
                for candidate in names if rule.paths else names[:1]:
                    if (not rule.paths or paths(candidate)) and not unless(candidate):
                        yield Finding(rule, real, source=touch.source)
                        break
