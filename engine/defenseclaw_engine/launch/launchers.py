"""Finds the code behind a launcher by reading it. Nothing is run."""

import csv
import itertools
import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.base.json_values import as_object

_MAX_SCRIPT_BYTES = 1 << 16
_MAX_WRAPPERS = 4
# Native launchers, which cannot be read, and the program beside each that does its work.
_WORKERS = {"kiro-cli": "kiro-cli-chat"}
_DEPENDENCY_KINDS = ("dependencies", "optionalDependencies", "peerDependencies")
_PACKAGE_NAME = re.compile(r"(?:@[\w.~-]+/)?[\w~-][\w.~-]*", re.ASCII)
_RELEASE = re.compile(r"(?:v_?)?(\d+\.\d+\.\d+(?:-[a-z\d.]+)?)(?:_\w+)?", re.ASCII)
# pip and uv start a script this way when the interpreter's path is long or has a space.
_SHELL_TRAMPOLINE = re.compile(r"\A#!/bin/sh\n'''exec' (.+?) \"\$0\"")
_IMPORT = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)
_OWN_FOLDER = re.compile(r"\$\(\s*dirname [^)]*\)+|`dirname [^`]*`|\$\{0%/\*\}|\$\{?\w*(?:dir|DIR|HERE|here)\w*\}?")
# The system's package manager updates these, and that is not the agent changing.
_RUNTIMES = re.compile(r"(?:node|bun|deno|env|java|python[\d.]*|(?:ba|da|z)?sh)\Z")


@dataclass
class Code:
    """Files and folders to hash, and the folders of editable installs."""

    roots: list[Path] = field(default_factory=list)
    editable: list[str] = field(default_factory=list)
    version: str = ""

    def include(self, inner: "Code") -> None:
        self.roots += inner.roots
        self.editable += inner.editable
        self.version = self.version or inner.version


def python_of(launcher: Path) -> Path | None:
    """The interpreter of a Python console script."""
    text = _script(launcher)
    if trampoline := _SHELL_TRAMPOLINE.match(text):
        # A relocatable environment names its interpreter relative to the script.
        word = trampoline[1].strip("'\"")
        return Path(word) if word.startswith("/") else launcher.resolve().with_name(Path(word).name.strip("'"))
    words = text[2:].partition("\n")[0].split()
    return Path(words[0]) if words and Path(words[0]).name.startswith("python") else None


def code_behind(launcher: Path, depth: int = 0) -> Code:
    target = Path(os.path.realpath(launcher))
    code, text = Code([target]), _script(target)
    if worker := _WORKERS.get(target.name):
        code.roots += [Path(os.path.realpath(beside.with_name(worker))) for beside in (launcher, target)]
    if package := _node_package(target):
        code.roots += map(Path, _with_dependencies(package))
        code.version = str(_manifest(package).get("version", ""))
    elif (python := python_of(target)) or "python" in text.partition("\n")[0]:
        _add_python_code(code, target, python or target, set(_IMPORT.findall(text)))
    elif depth < _MAX_WRAPPERS:
        for wrapped in _programs_run_by(text, target):
            code.include(code_behind(wrapped, depth + 1))
    code.version = code.version or _version_in(target, launcher.name)
    return code


def _version_in(target: Path, name: str) -> str:
    """Homebrew, Zed and vendors' installers keep each release in `NAME/VERSION` or `NAME/versions/VERSION`."""
    parts = [part for part in target.parts if part != "versions"]
    for owner, part in itertools.pairwise(parts):
        if name.partition("-")[0] in owner and not is_runtime(name) and (found := _RELEASE.fullmatch(part)):
            return found[1]
    return ""


def package_version(launcher: Path) -> str:
    """Of the npm package behind a launcher; empty for anything else."""
    package = _node_package(Path(os.path.realpath(launcher)))
    return str(_manifest(package).get("version", "")) if package else ""


def needs_node(launcher: Path) -> bool:
    return "node" in _script(launcher).partition("\n")[0].split()


def is_runtime(program_name: str) -> bool:
    return bool(_RUNTIMES.match(program_name))


def _script(path: Path) -> str:
    with suppress(OSError), open(path, "rb") as file:
        if (start := file.read(_MAX_SCRIPT_BYTES)).startswith(b"#!"):
            return os.fsdecode(start)
    return ""


def _manifest(package: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((package / "package.json").read_bytes()), dict):
            return manifest
    return {}


def _node_package(target: Path) -> Path | None:
    for folder in target.parents:
        holder = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
        if holder.name == "node_modules" and not folder.name.startswith((".", "@")):
            return folder
    for folder in target.parents[:3]:
        declared = _manifest(folder).get("bin") or {}
        if any(
            folder / str(bin) == target for bin in (declared.values() if isinstance(declared, dict) else [declared])
        ):
            return folder
    return None


def _with_dependencies(package: Path) -> list[str]:
    """However deep: a bridge's native core is an optional dependency of one of its dependencies."""
    packages, seen = [str(package)], {str(package)}
    for dependent in packages:
        manifest = _manifest(Path(dependent))
        for name in (name for kind in _DEPENDENCY_KINDS for name in as_object(manifest.get(kind))):
            if (found := _installed_beside(dependent, name)) and found not in seen:
                seen.add(found)
                packages.append(found)
    # One that is installed inside another is hashed with it.
    return [found for found in packages if found.rpartition("/node_modules/")[0] not in seen]


def _installed_beside(folder: str, name: str) -> str | None:
    """Where Node finds the package."""
    if not _PACKAGE_NAME.fullmatch(name):
        return None
    while not os.path.isdir(place := f"{folder}/node_modules/{name}"):
        if not folder:
            return None
        folder = folder.rpartition("/")[0]
    return os.path.realpath(place)


def _add_python_code(code: Code, script: Path, python: Path, modules: set[str]) -> None:
    prefixes = dict.fromkeys([python.parent.parent, script.parent.parent])
    sites = [site for prefix in prefixes for site in prefix.glob("lib/python*/*-packages")]
    for module in modules:
        for folder in script.parent, *sites:
            code.roots += [path for path in (folder / module, folder / f"{module}.py") if path.is_dir() or path.suffix]
    # The rest of the distribution that installed this script.
    for record in (record for site in sites for record in site.glob("*.dist-info/RECORD")):
        if f"/bin/{script.name}," not in text_or_nothing(record) and f"\n{script.name} =" not in text_or_nothing(
            record.with_name("entry_points.txt")
        ):
            continue
        site, code.version = record.parent.parent, record.parent.stem.rpartition("-")[2]
        for name in {row[0].partition("/")[0] for row in csv.reader(text_or_nothing(record).splitlines()) if row}:
            if name.endswith(".pth"):
                code.editable += [line for line in text_or_nothing(site / name).splitlines() if line.startswith("/")]
            if name not in ("..", "__pycache__") and not name.endswith(".dist-info"):
                code.roots.append(site / name)


def _programs_run_by(text: str, script: Path) -> Iterator[Path]:
    lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()[1:]]
    for line in lines:
        if re.search(r"\bexec\b|\$@", line) and not line.startswith("#"):
            line = _OWN_FOLDER.sub(lambda _: "\0", line).replace("${HOME}", "~").replace("$HOME", "~")
            with suppress(ValueError):
                for word in shlex.split(line):
                    path = Path(os.path.expanduser(word.replace("\0", str(script.parent))))
                    is_code = os.access(path, os.X_OK) or path.suffix in (".js", ".mjs", ".cjs", ".py", ".jar")
                    if path.is_absolute() and is_code and path.is_file() and not is_runtime(path.name):
                        yield path
