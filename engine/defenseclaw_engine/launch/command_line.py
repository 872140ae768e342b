"""The guard's command line. Setup writes it; the guard and `acp detect` read it."""

import argparse
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.model.vocabulary import Mode

GUARD_COMMAND = "defenseclaw-acp"

_OPTIONS = {
    "agent": "the agent's catalog id",
    "client": "the editor's id",
    "profile": "the profile pinned at setup",
    "mode": "observe or action, as pinned at setup",
    "token-file": "the private file that holds the credential",
    "gateway": "the gateway's loopback URL",
    "contract-lock": "the lock that setup wrote",
}


class UsageError(DefenseClawError):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; `defenseclaw acp setup` writes this command line")


def parser(*, add_help: bool = False) -> argparse.ArgumentParser:
    found = _Parser(
        prog=GUARD_COMMAND,
        usage="%(prog)s OPTIONS -- AGENT [ARGS...]",
        description="Runs an ACP agent behind the guard. Editors launch it; `defenseclaw acp setup` writes the entry.",
        add_help=add_help,
        allow_abbrev=False,
    )
    for name, meaning in _OPTIONS.items():
        found.add_argument(f"--{name}", required=True, help=meaning)
    return found


@dataclass(frozen=True)
class Launch:
    agent: str
    client: str
    profile: str
    mode: Mode
    token_file: Path
    gateway: str
    contract_lock: Path
    agent_argv: tuple[str, ...]

    @classmethod
    def parse(cls, args: Sequence[str]) -> "Launch":
        split = args.index("--") if "--" in args else len(args)
        given = parser().parse_args(args[:split])
        if given.mode not in ("observe", "action"):
            raise UsageError("--mode is observe or action")
        if not (agent_argv := tuple(args[split + 1 :])):
            raise UsageError("the agent's command must follow `--`")
        token_file, lock = Path(given.token_file), Path(given.contract_lock)
        return cls(given.agent, given.client, given.profile, given.mode, token_file, given.gateway, lock, agent_argv)

    @property
    def data_dir(self) -> DataDir:
        """Not from the environment, which belongs to the project that the editor has open."""
        return DataDir(self.contract_lock.parent.parent)

    def to_args(self) -> list[str]:
        options = ((f"--{name}", str(getattr(self, name.replace("-", "_")))) for name in _OPTIONS)
        return [word for option in options for word in option] + ["--", *self.agent_argv]


def gateway_url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def loopback_address(url: str) -> tuple[str, int]:
    """A name could resolve to anywhere, so only a literal loopback address will do."""
    try:
        parts = urlsplit(url)
        host = ipaddress.ip_address(parts.hostname or "")
        if parts.scheme == "http" and host.is_loopback and parts.port and not parts.username:
            return str(host), parts.port
    except ValueError:
        pass
    raise DefenseClawError(f"the gateway must be a literal loopback address such as {gateway_url(18970)}")
