"""The folders from which git runs a repository's hooks."""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.model.workspace import index_names_folder

# husky writes this folder afresh at each install of the project's packages.
GENERATED_HOOKS = "/.husky/_"
_HOOKS_PATH = re.compile(r'^\s*hookspath\s*=\s*(?:"([^"\n]*)"|([^#;\n]*))', re.IGNORECASE | re.MULTILINE)
_MAX_DEPTH = 16


def hook_folders(git: str, trees: list[str]) -> list[str]:
    """Of a git folder, its submodules and its working trees. The usual ones are made, so that they can be walled off."""
    usual = [f"{folder}/hooks" for folder in _git_folders(git)]
    for folder in usual:
        with suppress(OSError):
            os.mkdir(folder)
    return [f"{git}/hooks", *usual, *_configured(git, trees)]


def _git_folders(folder: str, depth: int = 0) -> Iterator[str]:
    """A submodule's name can hold slashes, and it can have submodules of its own."""
    if os.path.isfile(f"{folder}/HEAD"):
        yield folder
        folder += "/modules"
    elif not depth:
        return
    with suppress(OSError):
        for entry in list(os.scandir(folder)) if depth < _MAX_DEPTH else ():
            if entry.is_dir(follow_symlinks=False):
                yield from _git_folders(entry.path, depth + 1)


def _configured(git: str, trees: list[str]) -> Iterator[str]:
    """`core.hooksPath`, unless git tracks files there: a checkout must write those, and a change shows in the diff."""
    shared = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/config")
    settings = "\n".join(map(text_or_nothing, (shared, Path.home() / ".gitconfig", Path(git, "config"))))
    for quoted, bare in _HOOKS_PATH.findall(settings)[-1:]:
        for tree in trees:
            folder = os.path.realpath(os.path.join(tree, os.path.expanduser(quoted or bare.strip())))
            if os.path.isdir(folder) and not is_within(tree, folder) and not _is_tracked(folder, tree, git):
                yield folder


def _is_tracked(folder: str, tree: str, git: str) -> bool:
    with suppress(OSError):
        pointer = text_or_nothing(Path(tree, ".git")).removeprefix("gitdir:").strip()
        if is_within(folder, tree) and (index := Path(tree, pointer or git, "index")).is_file():
            return _index_has(index, index.stat().st_mtime_ns, os.fsencode(os.path.relpath(folder, tree)))
    return False


@functools.lru_cache(maxsize=64)
def _index_has(index: Path, _changed: int, folder: bytes) -> bool:
    return index_names_folder(index.read_bytes(), folder)
