"""What detectors look at, and what they must offer."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import msgspec

from defenseclaw_engine.base.text import from_utf8
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.rules import Rule
from defenseclaw_engine.detect.shell import analyse
from defenseclaw_engine.detect.shell.script import Script, Touch
from defenseclaw_engine.detect.text.prefilter import Compiling
from defenseclaw_engine.detect.zones import Zones
from defenseclaw_engine.model.subject import Activity, Subject


class Inspection(msgspec.Struct, gc=False):
    """A subject with its commands analysed, once for all detectors."""

    subject: Subject
    zones: Zones | None = None
    scripts: list[Script] = []
    touches: list[Touch] = []
    # Set by a detector whose match runs on past the end of the first text.
    carry: str = ""
    # Only whether anything is found matters, so a detector may stop at its first finding.
    is_glance: bool = False

    def add(self, activity: Activity) -> None:
        self.touches += [Touch("read", from_utf8(path)) for path in activity.reads]
        for path in activity.writes:
            self.touches.append(Touch("delete-tree" if activity.kind == "delete" else "write", from_utf8(path)))
        for command in activity.commands:
            self.scripts.append(analyse(from_utf8(command), from_utf8(activity.cwd), activity.workspace))
            self.touches += self.scripts[-1].touches

    def real_paths(self, touch: Touch) -> list[str]:
        return list(map(from_utf8, self.subject.activity.real_paths[touch.spelling])) if self.subject.activity else []


class Hits(NamedTuple):
    """Findings of one rule that share their fate. A text can hold a million."""

    findings: list[Finding]
    # Which of the subject's texts they are in; None for a command or a path.
    text: int | None = None


class Detector(Protocol):
    # The families of rule that it takes from a pack.
    rule_types: ClassVar[tuple[type[Rule], ...]]
    # It looks only at commands and paths, and so is passed over for plain text.
    needs_activity: ClassVar[bool]

    def __init__(self, rules: Sequence[Any], compiling: Compiling) -> None: ...

    def inspect(self, inspection: Inspection) -> Iterator[Hits]: ...
