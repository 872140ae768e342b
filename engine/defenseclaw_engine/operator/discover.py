"""Classifies every agent entry in every editor."""

import os
from collections.abc import Callable
from pathlib import Path

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.agents.recognise import agent_launch
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.editors import EDITORS, Editor, zed
from defenseclaw_engine.editors.defaults import with_defaults
from defenseclaw_engine.editors.settings import Entry, Settings
from defenseclaw_engine.operator.found import ClientReport, EntryClass, FoundAgent
from defenseclaw_engine.operator.unbound import guarded_agent, unbound_launch


def detect(read: Callable[[Path], bytes | None] = read_bytes) -> list[ClientReport]:
    catalog = load_catalog()
    installed = [name for name in catalog.native_ids if executables.installed_launch(catalog.agents[name])]
    reports = []
    for editor in EDITORS.values():
        for path in [path for path in editor.locations() if os.path.lexists(path)] or [editor.settings_path()]:
            reports.append(report := ClientReport(editor, path))
            try:
                _read_into(report, Settings(path, read(path)))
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


def _read_into(report: ClientReport, settings: Settings) -> None:
    editor, path = report.editor, report.path
    entries, defaults = with_defaults(editor, settings.entries(editor), settings.document.value)
    report.found += [classify(editor, path, entry) for entry in entries]
    report.found += [_default_entry(editor, path, entry) for entry in defaults]
    report.found += _installed_by_editor(editor, path)
    report.ssh_hosts = zed.ssh_hosts(settings.document.value) if editor.id == "zed" else []


def classify(editor: Editor, path: Path, entry: Entry) -> FoundAgent:
    if agent := guarded_agent(entry):
        return FoundAgent(editor.id, path, "guarded", entry.key, agent, entry)
    if guard := unbound_launch(entry):
        return FoundAgent(editor.id, path, "unbound", entry.key, guard.launch.agent, entry)
    if launch := agent_launch(entry.argv) if entry.type == "custom" else None:
        return FoundAgent(
            editor.id, path, _bridge_or("adoptable", launch.agent), entry.key, launch.agent, entry, launch
        )
    from_registry = entry.type in ("registry", "extension") or (
        not entry.argv and load_catalog().by_registry_id(entry.key)
    )
    if editor.custom_type and from_registry:
        return _registry_entry(editor, path, entry.key, entry)
    return FoundAgent(editor.id, path, "foreign", entry.key, None, entry)


def _bridge_or(kind: EntryClass, agent: str | None) -> EntryClass:
    return "bridge" if load_catalog().is_bridge(agent) else kind


def _default_entry(editor: Editor, path: Path, entry: Entry) -> FoundAgent:
    launch = agent_launch(entry.argv)
    agent = launch.agent if launch else None
    return FoundAgent(editor.id, path, _bridge_or("client_default", agent), entry.key, agent, entry, launch, True)


def _registry_entry(editor: Editor, path: Path, registry_id: str, entry: Entry | None) -> FoundAgent:
    agent = load_catalog().by_registry_id(registry_id)
    return FoundAgent(editor.id, path, _bridge_or("client_registry", agent), registry_id, agent, entry)


def _installed_by_editor(editor: Editor, path: Path) -> list[FoundAgent]:
    if editor.registry_file is None:
        return []
    file = editor.registry_file()
    listing = Settings(file, read_bytes(file)).document.value
    disabled = listing.get("disabledAgents") or []
    names = [name for name in as_object(listing.get("agents")) if name not in disabled]
    return [_registry_entry(editor, path, name.removeprefix("acp.registry."), None) for name in names]
