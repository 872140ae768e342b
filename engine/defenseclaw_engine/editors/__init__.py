"""Where each editor keeps its agent entries, and what an entry looks like there."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.editors.folders import user_folder

# An editor that is configured in code. Setup prints the command for it.
CUSTOM = "custom"


@dataclass(frozen=True)
class Editor:
    id: str
    name: str
    # Every place where the settings may be. A new entry goes to the first that exists, else to the first.
    locations: Callable[[], list[Path]]
    section: str
    # The objects, besides the root, that may hold the section.
    overlays: Callable[[dict[str, Any]], list[tuple[str, ...]]] = lambda _: []
    # The value of `type` in an entry that names its own command, if the editor has one.
    custom_type: str = ""
    # An entry is one `argv` list, with no `env`, under a name that is typed on a command line.
    is_command_line: bool = False
    # Where it lists agents that it installed itself, if not among its entries.
    registry_file: Callable[[], Path] | None = None
    # What it does with a terminal's arguments: keeps each whole, or joins them into a shell line without quotes.
    terminal_arguments: Literal["kept", "joined", "unknown"] = "unknown"

    def settings_path(self) -> Path:
        paths = self.locations()
        return next((path for path in paths if os.path.lexists(path)), paths[0])

    def sections(self, settings: dict[str, Any]) -> list[tuple[str, ...]]:
        return [(*holder, self.section) for holder in [(), *self.overlays(settings)]]

    def own_key(self, agent_id: str, agent_name: str) -> str:
        return f"defenseclaw-{agent_id}" if self.is_command_line else f"DefenseClaw · {agent_name}"

    def launch_fields(self, argv: list[str], existing: dict[str, Any]) -> dict[str, Any]:
        if self.is_command_line and "command" not in existing:
            return {"argv": argv}
        return {**({"type": self.custom_type} if self.custom_type else {}), "command": argv[0], "args": argv[1:]}


def _zed_locations() -> list[Path]:
    if sys.platform == "darwin":
        return [Path.home() / ".config/zed/settings.json"]
    folders = user_folder("XDG_CONFIG_HOME", ".config"), Path.home() / ".var/app/dev.zed.Zed/config"
    return [folder / "zed/settings.json" for folder in folders]


def _zed_overlays(settings: dict[str, Any]) -> list[tuple[str, ...]]:
    fixed = [(name,) for name in ("linux", "macos", "windows", "stable", "preview", "nightly", "dev")]
    profiles = [("profiles", name) for name in as_object(settings.get("profiles"))]
    return [*fixed, *profiles, *[(*profile, "settings") for profile in profiles]]


EDITORS = {
    editor.id: editor
    for editor in [
        Editor(
            "zed",
            "Zed",
            _zed_locations,
            "agent_servers",
            _zed_overlays,
            custom_type="custom",
            terminal_arguments="kept",
        ),
        Editor(
            "jetbrains",
            "JetBrains",
            lambda: [Path.home() / ".jetbrains/acp.json"],
            "agent_servers",
            registry_file=lambda: user_folder("XDG_DATA_HOME", ".local/share") / "JetBrains/acp-agents/installed.json",
        ),
        Editor(
            "vscode",
            "VS Code",
            lambda: [user_folder("XDG_CONFIG_HOME", ".config") / "Code/User/settings.json"],
            "acp.agents",
            terminal_arguments="joined",
        ),
        Editor(
            "acpx",
            "acpx",
            lambda: [Path.home() / ".acpx/config.json"],
            "agents",
            is_command_line=True,
            terminal_arguments="kept",
        ),
    ]
}
CLIENTS = [*EDITORS, CUSTOM]


def editor_named(client: str) -> Editor:
    if client not in EDITORS:
        raise DefenseClawError(f"unknown client '{client}'; choose one of {', '.join(CLIENTS)}")
    return EDITORS[client]


def terminal_arguments(client: str) -> str:
    return EDITORS[client].terminal_arguments if client in EDITORS else "unknown"
