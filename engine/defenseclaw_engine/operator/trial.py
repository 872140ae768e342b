"""What a profile would do in action mode with one command, path or text, with no gateway."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import MAX_FRAME_BYTES
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.paths import real_paths
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.launch.protected import guard_files
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject, activity_of, found_in
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import ScanSurface
from defenseclaw_engine.model.workspace import Workspace, find_workspace
from defenseclaw_engine.operator.in_force import policy_in
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.loaded import policy_files

_EFFECTS = {
    "allow": "nothing was found",
    "alert": "it would be forwarded and flagged",
    "redact": "it would be forwarded with the secret hidden",
    "confirm": "the user would be asked first",
    "block": "it would never reach the other side",
}


@dataclass(frozen=True)
class Trial:
    judge: Judge
    workspace: Workspace
    # What the project's policy asks for, and did not get.
    notes: Sequence[str] = ()

    @classmethod
    def of_profile(cls, data_dir: DataDir, name: str | None = None) -> Self:
        """The current folder is the workspace, and its project's policy applies."""
        in_force = policy_in(data_dir, os.curdir, name, with_rules=True)
        files = [*map(os.path.realpath, policy_files(in_force.files.config, data_dir)), *in_force.layered.paths]
        key = (read_bytes(data_dir.marker_key) or b"").strip()
        judge = Judge(in_force.layered.profile, "action", in_force.layered.rules, key, files)
        return cls(judge, find_workspace([os.curdir], guard_files=guard_files(data_dir)), in_force.layered.notes)

    def verdict(self, surface: ScanSurface, text: str, *, tainted: bool = False, path: str = "") -> Verdict:
        """`path` is the file that the text comes from."""
        return self._judged(self._subject(surface, text, tainted, path))

    def matching_rules(self, surface: ScanSurface, text: str) -> set[str]:
        """All of them, where a verdict names only the strongest."""
        self._judged(subject := self._subject(surface, text, True, ""))
        return self.judge.matching_rules(subject)

    def _judged(self, subject: Subject) -> Verdict:
        while (verdict := self.judge.judge(subject)).unresolved and subject.activity:
            subject.activity.resolve(verdict.unresolved, real_paths)
        return verdict

    def _subject(self, surface: ScanSurface, text: str, tainted: bool, path: str) -> Subject:
        if len(data := to_utf8(text)) > MAX_FRAME_BYTES:
            raise DefenseClawError(f"the text is larger than the limit of {MAX_FRAME_BYTES >> 20} MiB")
        subject = Subject("protocol", operation=methods.PROMPT if surface == "prompt" else "", is_tainted=tainted)
        if surface in ("prompt", "content", "output"):
            subject.texts = [(surface, data)]
            subject.found_in = found_in(Intent("read", reads=[path]), self.workspace, real_paths) if path else None
            return subject
        intent = Intent({"command": "execute", "read": "read", "write": "edit"}[surface])
        {"command": intent.commands, "read": intent.reads, "write": intent.writes}[surface].append(text)
        subject.texts, subject.activity = [("verbatim", data)], activity_of(intent, self.workspace, real_paths)
        return subject

    def explanation(self, verdict: Verdict) -> list[str]:
        rules = [self.judge.rules.rules[rule_id] for rule_id in verdict.rule_ids]
        lines = [f"  {rule.id} ({rule.severity.lower()}): {rule.reason}" for rule in rules]
        denial = [f"  {verdict.reason}"] if verdict.reason and not rules else []
        return [f"{verdict.action}: {_EFFECTS[verdict.action]}", *lines, *denial]


def report(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in ("action", "severity", "rule_ids", "reason")}
