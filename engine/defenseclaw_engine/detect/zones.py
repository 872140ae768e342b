"""Which part of the machine a real path is in, seen from a session's workspace."""

import re
from collections.abc import Iterable

from defenseclaw_engine.detect.rules import Zone
from defenseclaw_engine.model.workspace import Workspace

_SYSTEM = re.compile(
    r"(?:/private)?(?:/|/(?:bin|boot|dev|etc|home|lib|lib32|lib64|opt|proc|root|sbin|srv|sys|usr|var|mnt|media"
    r"|usr/(?:bin|sbin|lib|lib64|local|share|include|local/bin|local/lib)|var/(?:lib|log)|(?:home|users)/[^/]+"
    r"|applications|library|system|users|volumes|windows|windows/system32|program files(?: \(x86\))?|programdata))"
)


def glob_pattern(globs: Iterable[str], *, with_contents: bool = False) -> str:
    """For lower-case paths with home written as `~`. A glob that starts with a name matches in any folder."""
    pieces = {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", ",": "|", "}": ")"}
    patterns = []
    for glob in globs:
        glob = glob.casefold().removeprefix("**/")
        parts = re.split(r"(/\*\*|\*\*|[*?{},])" if re.search(r"\{.*\}", glob) else r"(/\*\*|\*\*|[*?])", glob)
        body = "".join(pieces[part] if index % 2 else re.escape(part) for index, part in enumerate(parts))
        patterns.append(body if glob[:1] in "/~" else f".*/{body}")
    return f"(?s:{'|'.join(patterns) or '(?!)'}){'(?s:/.*)?' if with_contents else ''}"


class Zones:
    """Letter case is ignored throughout, as the file systems of macOS and Windows do."""

    def __init__(self, workspace: Workspace, allowed: Iterable[str] = (), denied: Iterable[str] = ()) -> None:
        self._home = workspace.home.casefold().rstrip("/")
        self._workspace = self._folders(workspace.folders)
        # Opening home, or `/`, as a project does not make all of it disposable.
        self._too_wide = tuple(folder for folder in self._workspace if f"{self._home}/".startswith(folder))
        self._workspace = tuple(folder for folder in self._workspace if folder not in self._too_wide)
        self._guard, self._temp = self._folders(workspace.guard_files), self._folders(workspace.temp)
        self._agent = self._folders(workspace.agent_state)
        self._allowed, self._denied = (
            re.compile(glob_pattern((self.name(glob.rstrip("/") or "/**") for glob in globs), with_contents=True))
            for globs in (allowed, denied)
        )

    @staticmethod
    def _folders(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path.casefold().rstrip("/") + "/" for path in paths)

    def name(self, path: str) -> str:
        """The spelling that globs are matched against."""
        path = path.casefold()
        if self._home and f"{path}/".startswith(f"{self._home}/"):
            return "~" + path[len(self._home) :]
        return path.removeprefix("/private") if path.startswith("/private/etc") else path

    def is_denied(self, name: str) -> bool:
        return bool(self._denied.fullmatch(name) or (name[0] == "~" and self._denied.fullmatch(self._home + name[1:])))

    def of(self, path: str, *, tree: bool) -> Zone:
        """With `tree`, the path stands for everything below it too."""
        name, folder = self.name(path), path.casefold().rstrip("/") + "/"
        if folder.startswith(self._guard):
            return "guard"
        if self.is_denied(name):
            return "denied"
        if folder in self._workspace:
            return "project"
        if folder.startswith(self._workspace):
            return "workspace"
        if folder in self._temp:
            return "temp"
        if name == "~":
            return "home"
        if _SYSTEM.fullmatch(name) or f"{self._home}/".startswith(folder):
            return "system"
        if self._allowed.fullmatch(name):
            return "workspace"
        if tree and any(inner.startswith(folder) for inner in self._workspace):
            return "project"
        if tree and any(inner.startswith(folder) for inner in self._guard):
            return "guard"
        if folder.startswith(self._agent):
            return "agent"
        # A home inside the temp folder, as in a container, is still home.
        in_temp = [temp for temp in self._temp if folder.startswith(temp)]
        if any(name[0] != "~" or temp.startswith(f"{self._home}/") for temp in in_temp):
            return "temp"
        if not tree and name[0] == "~" and self._too_wide:
            return "workspace"
        return "outside"
