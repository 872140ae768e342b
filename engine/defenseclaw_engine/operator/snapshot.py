"""Everything that an operator needs to know about this machine, read at one moment."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.events.exposures import exposures
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.launch.daemon import NOTIFICATIONS
from defenseclaw_engine.managed.inventory import delivered_tokens
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.found import ClientReport, FoundAgent
from defenseclaw_engine.operator.status import Status, read_status
from defenseclaw_engine.policy.loaded import policy_files

Remedy = Literal[
    "adopt", "repair", "set up", "repin", "promote", "start gateway", "restart gateway", "complete enrollment",
    "edit", "replace secrets", "doctor",
]  # fmt: skip


@dataclass(frozen=True)
class Concern:
    level: Literal["bad", "warn", "info"]
    text: str
    remedy: Remedy
    # The client, the binding or the file that the remedy is for.
    target: str = ""


@dataclass(frozen=True)
class Snapshot:
    status: Status
    clients: list[ClientReport]
    # The defaults, if config.yaml is broken.
    config: Config
    # Credentials that an administrator has left for this user, and that no binding uses yet.
    unused_tokens: dict[Path, BindingId]
    config_path: Path
    exposed_secrets: int

    @property
    def exposed(self) -> list[FoundAgent]:
        acknowledged = self.config.acp.acknowledged
        return [found for report in self.clients for found in report.found if found.is_exposed(acknowledged)]

    def concerns(self) -> Iterator[Concern]:
        """The worst first."""
        status = self.status
        for error, path in [(status.config_error, self.config_path), *((c.error, c.path) for c in self.clients)]:
            if error:
                yield Concern("bad", error, "edit", _file_named_in(error, path))
        if count := self.exposed_secrets:
            yield Concern("bad", f"{counted(count, 'secret')} reached a model", "replace secrets")
        if not status.config_error:
            for problem in status.gateway.problems if status.gateway else []:
                if not problem.startswith(NOTIFICATIONS):
                    yield Concern("bad", problem, "restart gateway")
            # A binding whose settings file is broken needs that file mended, not a new pin.
            broken = {report.editor.id for report in self.clients if report.error}
            for stopped in (each for each in status.bindings if not (each.healthy or each.id.client in broken)):
                text = f"{stopped.id} is {stopped.state}: {stopped.drifts[0].problem}"
                yield Concern("warn" if stopped.will_ask else "bad", text, "repin", str(stopped.id))
            if any(binding.coverage.lacks_sandbox for binding in status.bindings):
                yield Concern("warn", "This machine cannot build the full sandbox", "doctor")
        for mistake in status.policy_mistakes:
            yield Concern("warn", mistake, "edit", _file_named_in(mistake, self.config_path))
        for report in self.clients:
            exposed = [found for found in self.exposed if found.path == report.path]
            if names := _names(found for found in exposed if found.kind == "unbound"):
                text = f"{report.editor.name} cannot start {names}, set up on another machine"
                yield Concern("warn", text, "repair", report.editor.id)
            if names := _names(found for found in exposed if found.kind != "unbound"):
                yield Concern("warn", f"{report.editor.name} runs {names} unguarded", "adopt", report.editor.id)
        for enrolled in self.unused_tokens.values():
            yield Concern("warn", f"You are enrolled for {enrolled}", "complete enrollment")
        if not (status.bindings or self.exposed or self.unused_tokens or self.config.is_managed):
            yield Concern("warn", "No agent is guarded yet", "set up")
        if status.gateway and status.gateway.notify_error:
            yield Concern("info", f"{NOTIFICATIONS} {status.gateway.notify_error}", "doctor")
        if (status.bindings or self.config.is_managed) and not status.gateway and not status.is_managed:
            yield Concern("info", "The gateway is stopped; a guard starts it when needed", "start gateway")
        for binding in status.bindings:
            if binding.healthy and binding.mode == "observe" and binding.profile_source != "managed":
                yield Concern("info", f"{binding.id} only observes, so nothing is blocked", "promote", str(binding.id))

    @property
    def protection(self) -> tuple[Literal["good", "warn", "bad"], str]:
        levels, modes = {each.level for each in self.concerns()}, {binding.mode for binding in self.status.bindings}
        if "bad" in levels:
            return "bad", "Needs attention"
        if not modes and not self.config.is_managed:
            return "warn", "Not protected yet"
        if "action" not in modes and modes:
            return "warn", "Observing only"
        return ("warn", "Partly protected") if "warn" in levels or "observe" in modes else ("good", "Protected")


def _file_named_in(problem: str, fallback: Path) -> str:
    return found[1] if (found := re.match(r"(/.*?):\d+: ", problem)) else str(fallback)


def _names(entries: Iterable[FoundAgent]) -> str:
    return ", ".join(dict.fromkeys(found.agent or found.key for found in entries))


def take_snapshot(data_dir: DataDir) -> Snapshot:
    status = read_status(data_dir)
    try:
        config = load_config(data_dir)
    except DefenseClawError:
        config = Config()
    used = {binding.lock.token_file for binding in status.bindings if binding.lock}
    unused = {path: binding for path, binding in delivered_tokens(data_dir).items() if str(path) not in used}
    secrets = 0
    with suppress(StoreError):
        secrets = len(exposures(EventReader(data_dir.events)))
    return Snapshot(status, detect(), config, unused, data_dir.config, secrets)


def files_behind(data_dir: DataDir, last: Snapshot | None) -> list[Path]:
    """A change to one of these calls for a new snapshot."""
    launchers = [Path(binding.lock.agent_pin.path) for binding in last.status.bindings if binding.lock] if last else []
    settings = [path for editor in EDITORS.values() for path in editor.locations()]
    policy = policy_files(last.config, data_dir) if last else [data_dir.config]
    return [*policy, data_dir.trust, data_dir.gateway_state, data_dir.acp, data_dir.enrollments, *settings, *launchers]
