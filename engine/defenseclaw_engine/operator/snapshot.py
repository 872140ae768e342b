"""Everything that an operator needs to know about this machine, read at one moment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.managed.inventory import delivered_tokens
from defenseclaw_engine.operator.discover import ClientReport, Found, detect
from defenseclaw_engine.operator.status import Status, read_status

Remedy = Literal["adopt", "set up", "repin", "promote", "start gateway", "complete enrollment", "read"]


@dataclass(frozen=True)
class Concern:
    level: Literal["bad", "warn", "info"]
    text: str
    remedy: Remedy
    # The client or the binding that the remedy is for.
    subject: str = ""


@dataclass(frozen=True)
class Offer:
    """A credential that an administrator has left for this user."""

    client: str
    agent: str
    token_file: Path


@dataclass(frozen=True)
class Snapshot:
    status: Status
    clients: list[ClientReport]
    # The defaults, if config.yaml is broken.
    config: Config
    offers: list[Offer]

    @property
    def exposed(self) -> list[Found]:
        return [
            found for report in self.clients for found in report.found if found.is_exposed(self.config.acp.acknowledged)
        ]

    @property
    def concerns(self) -> list[Concern]:
        """The worst first."""
        status = self.status
        faults = [*filter(None, [status.config_error]), *(report.error for report in self.clients if report.error)]
        faults += [
            problem for problem in (status.gateway.problems if status.gateway else []) if not status.config_error
        ]
        found = [Concern("bad", fault, "read") for fault in faults]
        for binding in status.bindings:
            if not binding.healthy and not status.config_error:
                found.append(
                    Concern("bad", f"{binding.pair} is stopped: {binding.drifts[0].problem}", "repin", binding.pair)
                )
        for report in self.clients:
            if names := [entry.agent or entry.key for entry in self.exposed if entry.path == report.path]:
                found.append(
                    Concern(
                        "warn", f"{report.editor.name} runs {', '.join(names)} unguarded", "adopt", report.editor.id
                    )
                )
        found += [
            Concern("warn", f"You are enrolled for {o.client}/{o.agent}", "complete enrollment") for o in self.offers
        ]
        if not status.bindings and not self.exposed and not self.offers and not self.config.is_managed:
            found.append(Concern("warn", "No agent is guarded yet", "set up"))
        if (status.bindings or self.config.is_managed) and not status.gateway and not status.is_managed:
            found.append(Concern("info", "The gateway is stopped; a guard starts it when needed", "start gateway"))
        observing = [
            b.pair for b in status.bindings if b.healthy and b.mode == "observe" and b.profile_source != "managed"
        ]
        return found + [
            Concern("info", f"{pair} only observes, so nothing is blocked", "promote", pair) for pair in observing
        ]

    @property
    def verdict(self) -> tuple[Literal["good", "warn", "bad"], str]:
        levels, modes = {concern.level for concern in self.concerns}, {binding.mode for binding in self.status.bindings}
        if "bad" in levels:
            return "bad", "Needs attention"
        if not modes and not self.config.is_managed:
            return "warn", "Not protected yet"
        if "action" not in modes and modes:
            return "warn", "Observing only"
        return ("warn", "Partly protected") if "warn" in levels or "observe" in modes else ("good", "Protected")


def take_snapshot(data_dir: DataDir) -> Snapshot:
    status = read_status(data_dir)
    try:
        config = load_config(data_dir)
    except DefenseClawError:
        config = Config()
    used = {binding.lock.token_file for binding in status.bindings if binding.lock}
    offers = [Offer(client, agent, path) for client, agent, path in delivered_tokens(data_dir) if str(path) not in used]
    return Snapshot(status, detect(), config, offers)


def files_behind(data_dir: DataDir, last: Snapshot | None) -> list[Path]:
    """A change to one of these calls for a new snapshot."""
    launchers = [Path(binding.lock.agent_pin.path) for binding in last.status.bindings if binding.lock] if last else []
    settings = [path for editor in EDITORS.values() for path in editor.locations()]
    return [data_dir.config, data_dir.gateway_state, data_dir.acp, data_dir.enrollments, *settings, *launchers]
