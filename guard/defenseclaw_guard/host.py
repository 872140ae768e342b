"""The session's view of this machine."""

import fnmatch
import functools
import glob
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import MAX_FRAME_BYTES
from defenseclaw_engine.agents.catalog import Agent
from defenseclaw_engine.agents.known_secrets import env_files, secrets_among, secrets_in_env_file
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.json_values import Json
from defenseclaw_engine.base.paths import real_paths
from defenseclaw_engine.checkpoints.messages import Report, Request
from defenseclaw_engine.launch.memo import Memo, MemoFile
from defenseclaw_engine.model.hosts import Standing
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.workspace import Workspace, find_workspace
from defenseclaw_engine.policy.project_files import project_files, with_history
from defenseclaw_engine.providers.endpoints import Endpoints, configured_endpoints
from defenseclaw_engine.sandbox.configured_hosts import (
    Endpoint,
    agent_endpoints,
    endpoints_in,
    project_hosts,
    ssh_hosts,
)

# The clock is read four times a second while a turn is metered, so a longer gap is time that the guard did not run.
_MAX_GAP_SECONDS = 2.0


class LocalHost:
    real_paths = staticmethod(real_paths)
    ssh_hosts = staticmethod(ssh_hosts)

    def __init__(self, folder: str, agent: Agent | None, guard_files: list[str], *, joins_arguments: bool) -> None:
        self._folder, self.agent, self._guard_files = folder, agent, guard_files
        self.joins_arguments = joins_arguments
        self.unlock_command: Callable[[], str] = str
        self.checkpoint: Callable[[Request, Callable[[Report], None]], None] | None = None
        # Read once, as each workspace opens, so that a script cannot name a host of its own in one of those files.
        self._configured = functools.cache(self._read_configured)
        self._endpoints = functools.cache(self._read_endpoints)
        self._update_memo: Callable[[Callable[[Memo], object]], None] = lambda _: None
        self._agent_sha256 = ""
        self._env_secrets = secrets_among(os.environ)
        self._env_files: dict[str, list[str]] = {}
        self._secrets_in = functools.lru_cache(maxsize=256)(lambda path, _: secrets_in_env_file(self.read_text(path)))
        self._awake, self._last_read = 0.0, time.monotonic()

    def workspace(self, folders: list[str]) -> Workspace:
        folders = [os.path.join(self._folder, folder) for folder in folders] or [self._folder]
        state = self.agent.located(self.agent.state_folders, os.environ) if self.agent else ()
        self._configured(workspace := find_workspace(folders, agent_state=state, guard_files=self._guard_files))
        self._endpoints(workspace.cwd)
        return workspace

    def project_files(self, folders: list[str], known: list[ProjectFile]) -> list[ProjectFile]:
        return with_history(known, project_files(folders))

    def configured_as(self, host: str, workspaces: Collection[Workspace], server_urls: Iterable[str]) -> Standing:
        chosen = [self._configured(replace(workspace, opened=())) for workspace in workspaces]
        endpoints = endpoints_in("\n".join(server_urls)).union(
            self.model_endpoints(workspaces), *(own for own, _ in chosen)
        )
        patterns = [*(self.agent.hosts if self.agent else ()), *(name for name, _ in endpoints)]
        if any(fnmatch.fnmatchcase(host, pattern) for pattern in patterns):
            return "agent"
        return "project" if any(host in hosts for _, hosts in chosen) else ""

    def model_endpoints(self, workspaces: Collection[Workspace]) -> Endpoints:
        return dict(item for workspace in workspaces for item in self._endpoints(workspace.cwd).items())

    def known_secrets(self, workspaces: Collection[Workspace], *, searches_again: bool) -> set[str]:
        paths: set[str] = set()
        for folder in {folder for workspace in workspaces for folder in workspace.folders}:
            if searches_again or folder not in self._env_files:
                self._env_files[folder] = env_files(folder)
            paths.update(self._env_files[folder])
        return self._env_secrets.union(
            *(self._secrets_in(path, stamp) for path in paths if (stamp := self.stamp(path)))
        )

    def _read_endpoints(self, folder: str) -> Endpoints:
        files = self.agent.located(self.agent.config_files, os.environ) if self.agent else []
        # An agent that reads its own `.env` file reads the project's too.
        files += [".env"] * any(file.endswith(".env") for file in files)
        paths = [
            path for file in files for path in glob.glob(os.path.join(glob.escape(folder), os.path.expanduser(file)))
        ]
        return configured_endpoints(os.environ, "\n".join(map(self.read_text, paths)))

    def _read_configured(self, workspace: Workspace) -> tuple[set[Endpoint], set[str]]:
        files = self.agent.located(self.agent.config_files, os.environ) if self.agent else []
        return agent_endpoints(os.environ, files, [workspace.cwd]), project_hosts(os.environ, workspace)

    def keep_memo(self, memo: MemoFile, agent_sha256: str) -> None:
        self._update_memo, self._agent_sha256 = memo.update, agent_sha256

    def remember_opening(self, method: str, result: Json) -> None:
        def change(memo: Memo) -> None:
            if method == methods.INITIALIZE:
                memo.initialized = result
            else:
                memo.opened = {key: result[key] for key in ("modes", "models", "configOptions") if key in result}

        self._update_memo(change)

    def note_unjudged(self, claim: str, *, is_over: bool = False) -> None:
        def change(memo: Memo) -> None:
            known = set(memo.unjudged if memo.agent_sha256 == self._agent_sha256 else ())
            # What went unjudged while the model was out of sight no longer does.
            memo.unjudged = sorted(set() if is_over and claim in known else known if is_over else known | {claim})
            memo.agent_sha256 = self._agent_sha256

        self._update_memo(change)

    def read_text(self, path: str) -> str:
        with suppress(DefenseClawError, ValueError):
            return (read_bytes(Path(path), MAX_FRAME_BYTES) or b"").decode(errors="surrogateescape")
        return ""

    def write_text(self, path: str, text: str) -> bool:
        """In place, which keeps the file's links and mode. The agent may have put a symlink in its way."""
        with suppress(OSError, ValueError):
            data = text.encode(errors="surrogateescape")
            if os.path.realpath(path) == path:
                with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as file:
                    file.write(data)
                    file.truncate()
                return True
        return False

    def exists(self, path: str) -> bool:
        try:
            return os.access(path, os.F_OK)
        except ValueError:
            return False

    def stamp(self, path: str) -> object:
        with suppress(OSError, ValueError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                return status.st_ino, status.st_size, status.st_ctime_ns
        return ()

    def awake_seconds(self) -> float:
        now = time.monotonic()
        self._awake, self._last_read = self._awake + min(now - self._last_read, _MAX_GAP_SECONDS), now
        return self._awake
