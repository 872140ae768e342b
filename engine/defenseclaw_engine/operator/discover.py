"""Classifies every agent entry in every editor."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.agents.recognise import AgentLaunch, agent_launch, guard_launch
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.editors import EDITORS, Editor
from defenseclaw_engine.editors.settings import Entry, Settings
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_engine.model.binding_id import BindingId

EntryClass = Literal["guarded", "adoptable", "client_registry", "bridge", "foreign", "installable"]


@dataclass(frozen=True)
class FoundAgent:
    client: str
    path: Path
    kind: EntryClass
    key: str
    agent: str | None
    # None for an agent that has no entry in the settings file.
    entry: Entry | None = None
    launch: AgentLaunch | None = None

    @property
    def binding(self) -> BindingId:
        return BindingId(self.client, self.agent or "")

    @property
    def can_adopt(self) -> bool:
        return self.kind in ("adoptable", "client_registry")

    @property
    def is_unguarded(self) -> bool:
        return self.can_adopt or self.kind == "bridge"

    @property
    def label(self) -> str:
        holder = ".".join(self.entry.pointer[:-2]) if self.entry else ""
        return f"{self.key} (in {holder})" if holder else self.key

    @property
    def advice(self) -> str:
        if self.kind == "client_registry":
            remedy = f"replace with a guarded {self.agent} entry" if self.agent else "it is not in the catalog"
            return f"launched from the client's own registry; {remedy}"
        return {
            "adoptable": f"launches {self.agent} directly; adopt it to put the guard in front",
            "bridge": "a third-party bridge; adopt it with --allow-bridge",
        }.get(self.kind, "")

    def is_exposed(self, acknowledged: tuple[str, ...] = ()) -> bool:
        names = {name for own in (self.key, self.agent) for name in (own, f"{self.client}/{own}")}
        return self.is_unguarded and names.isdisjoint(acknowledged)


@dataclass
class ClientReport:
    editor: Editor
    path: Path
    found: list[FoundAgent] = field(default_factory=list)
    error: str = ""

    @property
    def is_present(self) -> bool:
        return self.path.parent.exists() or any(found.kind != "installable" for found in self.found)

    def to_json(self) -> dict[str, Any]:
        classes = {
            kind: [{"entry": found.key, "agent": found.agent} for found in self.found if found.kind == kind]
            for kind in get_args(EntryClass)
        }
        return {"client": self.editor.id, "config_path": str(self.path), **classes, "error": self.error or None}


def detect(read: Callable[[Path], bytes | None] = read_bytes) -> list[ClientReport]:
    catalog = load_catalog()
    installed = [name for name in catalog.native_ids if executables.installed_launch(catalog.agents[name])]
    reports = []
    for editor in EDITORS.values():
        for path in [path for path in editor.locations() if os.path.lexists(path)] or [editor.settings_path()]:
            reports.append(report := ClientReport(editor, path))
            try:
                report.found += [classify(editor, path, entry) for entry in Settings(path, read(path)).entries(editor)]
                report.found += _installed_by_editor(editor, path)
            except DefenseClawError as error:
                report.error = str(error)
            else:
                configured = {found.agent for found in report.found}
                report.found += [
                    FoundAgent(editor.id, path, "installable", name, name)
                    for name in installed
                    if name not in configured
                ]
    return reports


def classify(editor: Editor, path: Path, entry: Entry) -> FoundAgent:
    if agent := _guarded_agent(entry):
        return FoundAgent(editor.id, path, "guarded", entry.key, agent, entry)
    if launch := agent_launch(entry.argv) if entry.type == "custom" else None:
        kind: EntryClass = "bridge" if load_catalog().agents[launch.agent].kind == "bridge" else "adoptable"
        return FoundAgent(editor.id, path, kind, entry.key, launch.agent, entry, launch)
    from_registry = entry.type in ("registry", "extension") or (
        not entry.argv and load_catalog().by_registry_id(entry.key)
    )
    if editor.custom_type and from_registry:
        return _registry_entry(editor, path, entry.key, entry)
    return FoundAgent(editor.id, path, "foreign", entry.key, None, entry)


def _guarded_agent(entry: Entry) -> str | None:
    """A file that is merely named like the guard is not enough: the lock must exist and name that very file."""
    if entry.type == "custom" and (guard := guard_launch(entry.argv)):
        with suppress(DefenseClawError):
            lock = read_lock(guard.launch.contract_lock)
            pinned = [found.command for known in lock.entries if (found := guard_launch(known.argv))]
            if guard.command in [*pinned, [lock.guard_pin.path]]:
                return lock.agent
    return None


def _registry_entry(editor: Editor, path: Path, registry_id: str, entry: Entry | None) -> FoundAgent:
    agent = load_catalog().by_registry_id(registry_id)
    is_bridge = agent and load_catalog().agents[agent].kind == "bridge"
    return FoundAgent(editor.id, path, "bridge" if is_bridge else "client_registry", registry_id, agent, entry)


def _installed_by_editor(editor: Editor, path: Path) -> list[FoundAgent]:
    if editor.registry_file is None:
        return []
    file = editor.registry_file()
    listing = Settings(file, read_bytes(file)).document.value
    disabled = listing.get("disabledAgents") or []
    names = [name for name in as_object(listing.get("agents")) if name not in disabled]
    return [_registry_entry(editor, path, name.removeprefix("acp.registry."), None) for name in names]
