"""Where each editor keeps its agent entries, and what an entry looks like there."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from defenseclaw_engine.errors import DefenseClawError


@dataclass(frozen=True)
class Editor:
    id: str
    name: str
    # Every place where the settings may be. A new entry goes to the first that exists, else to the first.
    locations: Callable[[], list[Path]]
    section: str
    # The value of `type` in an entry that names its own command, if the editor has one.
    custom_type: str = ""

    def settings_path(self) -> Path:
        paths = self.locations()
        return next((path for path in paths if os.path.lexists(path)), paths[0])

    def launch_fields(self, argv: list[str]) -> dict[str, Any]:
        return {**({"type": self.custom_type} if self.custom_type else {}), "command": argv[0], "args": argv[1:]}


def _xdg(variable: str, default: str) -> Path:
    given = os.environ.get(variable, "")
    return Path(given) if os.path.isabs(given) else Path.home() / default


def _zed_locations() -> list[Path]:
    if sys.platform == "darwin":
        return [Path.home() / ".config/zed/settings.json"]
    folders = _xdg("XDG_CONFIG_HOME", ".config"), Path.home() / ".var/app/dev.zed.Zed/config"
    return [folder / "zed/settings.json" for folder in folders]


EDITORS = {editor.id: editor for editor in [Editor("zed", "Zed", _zed_locations, "agent_servers", "custom")]}


def editor_named(client: str) -> Editor:
    if client not in EDITORS:
        raise DefenseClawError(f"unknown client '{client}'; choose one of {', '.join(EDITORS)}")
    return EDITORS[client]
