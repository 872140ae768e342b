"""Which findings a profile's exceptions excuse."""

import fnmatch
import functools
from collections.abc import Callable, Sequence

from defenseclaw_engine.base.text import from_utf8
from defenseclaw_engine.config.models import RuleException
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.zones import Zones
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.policy.evidence import fingerprint


class Exceptions:
    def __init__(self, entries: Sequence[RuleException], key: bytes, zones: Callable[[Workspace], Zones]) -> None:
        self._entries, self._key, self._zones = entries, key, zones

    def left_of(self, findings: list[Finding], subject: Subject) -> list[Finding]:
        """They are all of one rule."""
        rule = findings[0].rule
        if not (entries := [entry for entry in self._entries if fnmatch.fnmatchcase(rule.id, entry.rule)]):
            return findings
        known = set(map(from_utf8, subject.known_secrets))

        @functools.cache
        def is_excused(target: str, source: str) -> bool:
            source = fingerprint(target, self._key) if rule.family == "secret" else source
            # A real secret does not become a made-up one by being copied among the fixtures.
            paths = [target] if rule.family == "path" else [] if target in known else _files_of(subject, rule.family)
            return any(
                _covers(entry.match, text) and (not entry.paths or self._are_among(paths, entry.paths, subject))
                for entry in entries
                for text in filter(None, (target, source))
            )

        return [finding for finding in findings if not is_excused(finding.target, finding.source)]

    def _are_among(self, paths: list[str], globs: tuple[str, ...], subject: Subject) -> bool:
        workspace = subject.activity.workspace if subject.activity else subject.found_in and subject.found_in.workspace
        return bool(workspace and paths and all(self._zones(workspace).is_among(path, globs) for path in paths))


def _files_of(subject: Subject, family: str) -> list[str]:
    """That the text comes from, or is written to."""
    if family == "command":
        return []
    if subject.found_in:
        return list(map(from_utf8, subject.found_in.paths))
    if (activity := subject.activity) and not activity.commands:
        return [from_utf8(real) for path in activity.writes + activity.reads for real in activity.real_paths[path]]
    return []


def _covers(glob: str, text: str) -> bool:
    """An exception's glob is for the whole text, or for its end from the start of a word or a path segment."""
    glob, text = glob.removeprefix("~/"), " ".join(text.split())
    return any(fnmatch.fnmatchcase(text, start + glob) for start in ("", "* ", "*/"))
