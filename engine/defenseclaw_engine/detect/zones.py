"""Which part of the machine a real path is in, seen from a session's workspace."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable

import re2

from defenseclaw_engine.detect.rules import Zone
from defenseclaw_engine.model.project_file import PROJECT_FILE
from defenseclaw_engine.model.workspace import Workspace

_SYSTEM = re.compile(
    r"(?:/private)?(?:/|/(?:bin|boot|dev|etc|home|lib|lib32|lib64|opt|proc|root|sbin|srv|sys|usr|var|mnt|media"
    r"|usr/(?:bin|sbin|lib|lib64|local|share|include|local/bin|local/lib)|var/(?:lib|log)|(?:home|users)/[^/]+"
    r"|applications|library|system|users|volumes|windows|windows/system32|program files(?: \(x86\))?|programdata))"
)


_WILDCARDS = {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_BRACES = {"{": "(?:", ",": "|", "}": ")"}


def _glob_pattern(glob: str) -> str:
    parts = re.split(r"(/\*\*|\*\*|[*?{},])", glob := glob.casefold().removeprefix("**/"))
    depths = list(itertools.accumulate((part == "{") - (part == "}") for part in parts))
    is_balanced = min(depths) == depths[-1] == 0
    body = "".join(
        _WILDCARDS.get(part)
        or (_BRACES[part] if is_balanced and part in _BRACES and (depth or part == "}") else re2.escape(part))
        for part, depth in zip(parts, depths, strict=True)
    )
    return body if glob[:1] in "/~" else f".*/{body}"


def glob_matcher(
    globs: Iterable[str], *, with_contents: bool = False, is_ours: bool = False
) -> Callable[[str], object]:
    """For lower-case paths with home written as `~`. A glob that starts with a name matches in any folder.

    A project's file can supply globs, so they run on RE2, which takes linear time whatever they hold. Python's
    own engine is quicker to call, and serves the globs that are known to be plain.
    """
    if not (patterns := [_glob_pattern(glob.encode(errors="replace").decode()) for glob in globs]):
        return lambda _: False
    pattern = f"(?:{'|'.join(patterns)}){'(?:/.*)?' * with_contents}"
    if is_ours:
        return re.compile(pattern, re.DOTALL).fullmatch
    options = re2.Options()
    options.log_errors, options.dot_nl, options.never_capture, options.max_mem = False, True, True, 64 << 20
    matches = re2.compile(pattern.encode(), options).fullmatch
    return lambda path: matches(path.encode(errors="replace"))


class Zones:
    """Letter case is ignored throughout, as the file systems of macOS and Windows do."""

    def __init__(
        self,
        workspace: Workspace,
        allowed: Iterable[str] = (),
        denied: Iterable[str] = (),
        policy_files: Iterable[str] = (),
    ) -> None:
        self._policy_files = {path.casefold() for path in policy_files}
        self._home = workspace.home.casefold().rstrip("/")
        self._workspace = self._folders(workspace.folders)
        # Opening home, or `/`, as a project does not make all of it disposable.
        self._too_wide = tuple(folder for folder in self._workspace if f"{self._home}/".startswith(folder))
        self._workspace = tuple(folder for folder in self._workspace if folder not in self._too_wide)
        self._guard, self._temp = self._folders(workspace.guard_files), self._folders(workspace.temp)
        # The data folder and the credentials. The guard's other files may be read.
        self._private = self._folders(
            f for at, f in enumerate(workspace.guard_files) if at == 0 or f.endswith(".token")
        )
        self._agent = self._folders(workspace.agent_state)
        self._allowed, self.is_denied = self._matcher(tuple(allowed)), self._matcher(tuple(denied))
        self._matchers = functools.cache(self._matcher)

    def _matcher(self, globs: tuple[str, ...]) -> Callable[[str], bool]:
        matches = glob_matcher((self.name(glob.rstrip("/") or "/**") for glob in globs), with_contents=True)
        return lambda name: bool(globs and (matches(name) or (name[:1] == "~" and matches(self._home + name[1:]))))

    def is_among(self, path: str, globs: tuple[str, ...]) -> bool:
        return self._matchers(globs)(self.name(path))

    def is_policy(self, path: str) -> bool:
        return (name := path.casefold()) in self._policy_files or name.endswith(f"/{PROJECT_FILE}")

    @staticmethod
    def _folders(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path.casefold().rstrip("/") + "/" for path in paths)

    def name(self, path: str) -> str:
        """The spelling that globs are matched against."""
        path = path.casefold()
        if self._home and f"{path}/".startswith(f"{self._home}/"):
            return "~" + path[len(self._home) :]
        return path.removeprefix("/private") if path.startswith("/private/etc") else path

    def of(self, path: str, *, tree: bool, is_read: bool = False) -> Zone:
        """With `tree`, the path stands for everything below it too."""
        name, folder = self.name(path), path.casefold().rstrip("/") + "/"
        if folder.startswith(self._private if is_read else self._guard):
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
        if self._allowed(name):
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
