"""The agents that an editor offers without any entry in its settings. An entry of the same name overrides one."""

import os
import re
import shutil
from pathlib import Path

from defenseclaw_engine.base.json_values import Json, as_object
from defenseclaw_engine.editors import Editor
from defenseclaw_engine.editors.settings import Entry, entry_from, read_object

_VSCODE_EXTENSION = "formulahendry.acp-client"


def with_defaults(editor: Editor, entries: list[Entry], settings: Json) -> tuple[list[Entry], list[Entry]]:
    """The user's entries as the editor reads them, and the defaults that they leave in force."""
    if editor.id == "vscode":
        defaults = _vscode_defaults()
        given = as_object(settings.get(editor.section))
        # VS Code merges objects, so an entry that names no command or arguments has the default's.
        entries = [entry_from(e.pointer, as_object(defaults.get(e.key)) | given[e.key]) for e in entries]
    else:
        defaults = _acpx_defaults(editor) if editor.id == "acpx" else {}
        given = {entry.key.strip().lower(): entry for entry in entries}
    left = [
        entry_from((editor.section, key), as_object(fields)) for key, fields in defaults.items() if key not in given
    ]
    return entries, [entry for entry in left if entry.argv]


def _vscode_defaults() -> Json:
    """From the manifest of the newest version that is installed."""
    extensions = Path(os.environ.get("VSCODE_EXTENSIONS") or Path.home() / ".vscode/extensions")
    uninstalled = read_object(extensions / ".obsolete")
    folders = [path for path in extensions.glob(f"{_VSCODE_EXTENSION}-[0-9]*") if not uninstalled.get(path.name)]
    if not folders:
        return {}
    newest = max(folders, key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)])
    declared = as_object(read_object(newest / "package.json").get("contributes")).get("configuration")
    for group in declared if isinstance(declared, list) else [declared]:
        if setting := as_object(as_object(group).get("properties")).get("acp.agents"):
            return as_object(as_object(setting).get("default"))
    return {}


def _acpx_defaults(editor: Editor) -> Json:
    """acpx has them in its code, so they are listed here. One whose program is missing cannot run, and is left out."""
    if not (shutil.which("acpx") or editor.settings_path().parent.exists()):
        return {}
    listed = read_object(Path(__file__).with_name("acpx_defaults.json"))["agents"]
    # Wherever acpx runs there is npx, though perhaps not on this process's PATH.
    return {key: at for key, at in listed.items() if at["argv"][0] == "npx" or shutil.which(at["argv"][0])}
