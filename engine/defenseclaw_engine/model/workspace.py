"""Works out a session's workspace: its folders, their git roots and worktrees, and the repository's remotes."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from defenseclaw_engine.base.files import text_or_nothing

_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/folders")
_REMOTE = re.compile(r'^\s*(?:(?:push)?url\s*=\s*|\[remote ")([^\s"]+)', re.MULTILINE)
_URL_USER = re.compile(r"(?<=://)[^/@]*@")


class Workspace(msgspec.Struct, frozen=True, array_like=True, cache_hash=True):
    """Where a session works. A managed gateway has another uid and home, so the guard tells it."""

    cwd: str
    home: str
    folders: tuple[str, ...] = ()
    temp: tuple[str, ...] = ()
    agent_state: tuple[str, ...] = ()
    guard_files: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    # Globs for the folders that the user has opened for this session.
    opened: tuple[str, ...] = ()


def find_workspace(
    folders: Iterable[str], *, agent_state: Iterable[str] = (), guard_files: Iterable[str] = ()
) -> Workspace:
    """The first folder is the working one."""
    home = Path.home().resolve()
    named = [Path(os.path.realpath(folder)) for folder in folders]
    workspace, remotes = list(named), []
    for folder in named:
        root = next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), None)
        # A dotfiles repository at home does not make all of home the workspace.
        if root and not home.is_relative_to(root):
            workspace.append(root)
            if not _is_own_git_folder(git := _common_git_folder(root), root):
                continue
            workspace += _worktrees(git)
            remotes += [_URL_USER.sub("", url) for url in _REMOTE.findall(text_or_nothing(git / "config"))]
    return Workspace(
        cwd=_plain(named[0]),
        home=_plain(home),
        folders=_real(workspace),
        temp=_real([*_TEMP_FOLDERS, os.environ.get("TMPDIR") or "/tmp"]),
        agent_state=_real(map(os.path.expanduser, agent_state)),
        guard_files=_real(guard_files),
        remotes=tuple(remotes),
    )


def repositories_in(folders: Iterable[str]) -> dict[str, list[str]]:
    """Each git folder with its working trees. It looks no higher up, so a `.git` planted there widens nothing."""
    found: dict[str, list[str]] = {}
    for root in folders:
        if not os.path.exists(f"{root}/.git") or any(root in trees for trees in found.values()):
            continue
        if (git := _common_git_folder(Path(root))).is_dir() and _is_own_git_folder(git, Path(root)):
            found[str(git)] = list(_real([root, *_worktrees(git)]))
    return found


def index_names_folder(index: bytes, folder: bytes) -> bool:
    """Each entry's name follows its length. git is not asked, since the project's config can make it run a program."""
    return any(
        int.from_bytes(index[found.start() - 2 : found.start()]) & 0xFFF == len(found[0])
        for found in re.finditer(re.escape(folder) + rb"/[^\0]+", index)
    )


def _common_git_folder(root: Path) -> Path:
    git = root / ".git"
    if pointer := text_or_nothing(git).removeprefix("gitdir:").strip():
        git = root / pointer
    return Path(os.path.realpath(git / text_or_nothing(git / "commondir").strip()))


def _is_own_git_folder(git: Path, root: Path) -> bool:
    """An agent can rewrite a `.git` file, so a folder elsewhere must point back, as a worktree's or a submodule's does."""
    named = re.findall(r"^\s*worktree\s*=\s*(.+)", text_or_nothing(git / "config"), re.MULTILINE)
    return git.is_relative_to(root) or root in [
        *_worktrees(git),
        *(Path(os.path.realpath(git / tree)) for tree in named),
    ]


def _worktrees(git: Path) -> list[Path]:
    # Each side must point at the other: an agent can write in `.git`, and could otherwise widen its workspace.
    linked = [Path(text_or_nothing(pointer).strip()).parent for pointer in git.glob("worktrees/*/gitdir")]
    return [tree for tree in (git.parent, *linked) if tree.is_absolute() and _common_git_folder(tree) == git]


def _real(paths: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_plain(os.path.realpath(path)) for path in paths))


def _plain(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")
