"""What a profile would do in action mode with one command, path or text, with no gateway."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import MAX_FRAME_BYTES
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.paths import real_paths
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.resolve import profile_named
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.launch.protected import guard_files
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject, activity_of
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import ScanSurface
from defenseclaw_engine.model.workspace import Workspace, find_workspace
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.loaded import rules_for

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

    @classmethod
    def of_profile(cls, data_dir: DataDir, name: str | None = None) -> Self:
        """The current folder is the workspace."""
        acp = load_config(data_dir).acp
        profile = profile_named(acp, name or acp.default_profile)
        rules = rules_for(profile, RuleBook.built_in(_rule_cache(data_dir)), data_dir)
        return cls(
            Judge(profile, "action", rules, (read_bytes(data_dir.marker_key) or b"").strip()),
            find_workspace([os.curdir], guard_files=guard_files(data_dir)),
        )

    def verdict(self, surface: ScanSurface, text: str, *, tainted: bool = False) -> Verdict:
        if len(data := to_utf8(text)) > MAX_FRAME_BYTES:
            raise DefenseClawError(f"the text is larger than the limit of {MAX_FRAME_BYTES >> 20} MiB")
        subject = Subject("protocol", operation=methods.PROMPT if surface == "prompt" else "", is_tainted=tainted)
        if surface in ("prompt", "content", "output"):
            subject.texts = [(surface, data)]
            return self.judge.judge(subject)
        intent = Intent({"command": "execute", "read": "read", "write": "edit"}[surface])
        {"command": intent.commands, "read": intent.reads, "write": intent.writes}[surface].append(text)
        subject.texts, subject.activity = [("verbatim", data)], activity_of(intent, self.workspace, real_paths)
        while (verdict := self.judge.judge(subject)).unresolved:
            subject.activity.resolve(verdict.unresolved, real_paths)
        return verdict

    def explanation(self, verdict: Verdict) -> list[str]:
        rules = [self.judge.rules.rules[rule_id] for rule_id in verdict.rule_ids]
        lines = [f"  {rule.id} ({rule.severity.lower()}): {rule.reason}" for rule in rules]
        denial = [f"  {verdict.reason}"] if verdict.reason and not rules else []
        return [f"{verdict.action}: {_EFFECTS[verdict.action]}", *lines, *denial]


def _rule_cache(data_dir: DataDir) -> Path:
    """The user's cache folder, so that a trial leaves the data folder alone. It borrows the gateway's compiled rules."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "defenseclaw")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for compiled in data_dir.cache.glob("rules-*.db"):
            with suppress(FileExistsError):
                (folder / compiled.name).symlink_to(compiled)
    return folder


def report(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in ("action", "severity", "rule_ids", "reason")}
