"""The packaged registry of agents, and how well each is known to work. Nothing is downloaded or run to build it."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from defenseclaw_engine.agents import evidence
from defenseclaw_engine.agents.other_programs import can_name_state
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.model.vocabulary import SCHEMA_SHA256, SCHEMA_VERSION

# What a no-prompts mode lets through: file edits, or everything.
HandsOffScope = Literal["edits", "all"]
# A turn's result counts the turn, the session so far or the last model call; or each call has a chunk of its own.
UsageMeaning = Literal["turn", "session", "last_call", "chunks"]
_XDG = {
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "XDG_CACHE_HOME": "~/.cache",
}


class Asking(msgspec.Struct, forbid_unknown_fields=True):
    """How this agent differs in asking for permission."""

    # The modes in which it asks, best first.
    asking_modes: list[str] = msgspec.field(default_factory=lambda: ["default"])
    # The modes in which the agent itself decides what needs asking.
    deciding_modes: list[str] = []
    # Besides the usual ones.
    hands_off_modes: dict[str, HandsOffScope] = {}
    hands_off_flags: dict[str, HandsOffScope] = {}
    hands_off_variables: list[str] = []
    command_in_title: bool = False
    # The kinds of tool that it has the editor carry out.
    editor_does: list[str] = []
    # What it shows its model in place of a secret that it has recognised itself.
    own_mask: str = ""


class Agent(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    # Each is a program and the arguments that put it in ACP mode. Setup uses the first that is installed.
    launches: list[list[str]]
    kind: Literal["native", "bridge"] = "native"
    source: str = "https://github.com/agentclientprotocol/registry"
    reviewed: str = "2027-01-02"
    registry_id: str | None = None
    npm: list[str] = []
    pypi: list[str] = []
    # Outside the workspace, and ordinary for this agent to read and write.
    state_folders: list[str] = []
    # Where its custom models and MCP servers are set. One that does not start with `~` lies in a project.
    config_files: list[str] = []
    # Variables that name another place for one of those folders.
    moved_by: dict[str, str] = {}
    # Variables that name a program for it to run in place of the one that it ships with.
    program_variables: list[str] = []
    # Its own services, as globs.
    hosts: list[str] = []
    # What the usage in its ACP frames covers, by the start of its version.
    usage: dict[str, UsageMeaning] = {}
    asking: Asking = msgspec.field(default_factory=Asking)

    def usage_in(self, version: str) -> UsageMeaning:
        return next((meaning for start, meaning in self.usage.items() if version.startswith(start)), "turn")

    def located(self, paths: list[str], env: Mapping[str, str]) -> list[str]:
        """The paths, and where the environment has moved any of them."""
        moves = [(folder, env[name]) for name, folder in (_XDG | self.moved_by).items() if env.get(name, "")[:1] == "/"]
        return paths + [to + path[len(at) :] for path in paths for at, to in moves if f"{path}/".startswith(f"{at}/")]

    @property
    def install_hint(self) -> str:
        if self.npm:
            return f"`npm install -g {self.npm[0]}`"
        return f"`uv tool install '{self.pypi[0]}'`" if self.pypi else f"`{self.launches[0][0]}` from its vendor"


class Catalog(msgspec.Struct):
    version: int
    agents: dict[str, Agent]

    @property
    def native_ids(self) -> list[str]:
        return [name for name, agent in self.agents.items() if agent.kind == "native"]

    def by_registry_id(self, registry_id: str) -> str | None:
        return next((name for name, agent in self.agents.items() if registry_id in (name, agent.registry_id)), None)

    def is_bridge(self, agent_id: str | None) -> bool:
        return agent_id in self.agents and self.agents[agent_id].kind == "bridge"

    def require(self, agent_id: str, otherwise: str = "") -> Agent:
        if agent_id not in self.agents:
            raise DefenseClawError(f"unknown agent '{agent_id}'; choose one of {', '.join(self.agents)}{otherwise}")
        return self.agents[agent_id]


def report() -> dict[str, Any]:
    """The registry with each agent's evidence, as `acp catalog` and the gateway give it."""
    agents = [
        {"id": name, **msgspec.to_builtins(agent), **evidence.summary(name)}
        for name, agent in load_catalog().agents.items()
    ]
    clients = [{"id": editor.id, "name": editor.name} for editor in EDITORS.values()]
    protocol = {"schema_version": SCHEMA_VERSION, "schema_sha256": SCHEMA_SHA256}
    return {"protocol": protocol, "clients": clients, "agents": agents, "evidence_levels": evidence.LEVELS}


def agent_for(agent_id: str, launcher: str) -> Agent:
    """A custom agent is taken to keep its state where programs of its name usually do."""
    if known := load_catalog().agents.get(agent_id):
        return known
    name = re.sub(r"(?:[-_](?:acp|cli|agent))*(?:\.\w+)?\Z", "", Path(launcher).name)
    names = dict.fromkeys(filter(can_name_state, [agent_id, name]))
    folders = [f"~/.{place}{name}" for name in names for place in ("", "config/", "local/share/", "local/state/")]
    settings = [f"{folder}/{file}" for folder in folders for file in ("*.json*", "*.toml", "*.y*ml", ".env")]
    return Agent(agent_id, [[launcher]], state_folders=folders, config_files=settings)


@functools.cache
def load_catalog() -> Catalog:
    return msgspec.json.decode(Path(__file__).with_name("registry.json").read_bytes(), type=Catalog)
