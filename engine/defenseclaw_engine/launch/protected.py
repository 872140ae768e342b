"""The files that keep the guard in place, and that an agent therefore must not touch."""

import os
import sys
from pathlib import Path

import defenseclaw_engine
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.launch.lock import ContractLock

_PACKAGES = ("defenseclaw_engine", "defenseclaw_guard", "defenseclaw_gateway", "defenseclaw_tui")


def guard_files(data_dir: DataDir, lock: ContractLock | None = None) -> list[str]:
    """The data folder first. An editable install's source is left out, since its owner is working on it."""
    paths = [data_dir.root, *(path for editor in EDITORS.values() for path in editor.locations())]
    site = Path(defenseclaw_engine.__file__).parent.parent
    if site.name.endswith("-packages"):
        paths += [site / package for package in _PACKAGES]
    if lock:
        paths += map(Path, filter(None, [lock.config_path, lock.token_file, lock.guard_pin.path]))
    if sys.prefix != sys.base_prefix:
        paths.append(Path(sys.prefix, "pyvenv.cfg"))
    return list(dict.fromkeys(map(str, paths)))


def installed_code(lock: ContractLock) -> list[Path]:
    """Everything that the guard loads, as far as it is ours alone: a virtual environment is, a system Python is not."""
    prefix = Path(os.path.realpath(lock.guard_pin.path)).parent.parent
    sites = [*map(Path, lock.guard_pin.editable), Path(defenseclaw_engine.__file__).parent.parent]
    own = [prefix] if (prefix / "pyvenv.cfg").exists() else [Path(lock.guard_pin.path)]
    return own + [site / package for site in sites for package in _PACKAGES if (site / package).is_dir()]
