"""The packaged registry of agents, and how well each is known to work. Nothing is downloaded or run to build it."""

import functools
from pathlib import Path
from typing import Literal

import msgspec

from defenseclaw_engine.errors import DefenseClawError

EvidenceLevel = Literal["cataloged", "tested", "certified"]


class Agent(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    kind: Literal["native", "bridge"]
    # Each is a program and the arguments that put it in ACP mode. Setup uses the first that is installed.
    launches: list[list[str]]
    source: str
    reviewed: str
    registry_id: str | None = None
    npm: list[str] = []
    pypi: list[str] = []
    # Outside the workspace, and ordinary for this agent to read and write.
    state_folders: list[str] = []

    @property
    def install_hint(self) -> str:
        if self.npm:
            return f"`npm install -g {self.npm[0]}`"
        return f"`uv tool install '{self.pypi[0]}'`" if self.pypi else f"`{self.launches[0][0]}` from its vendor"


class Catalog(msgspec.Struct):
    version: int
    agents: dict[str, Agent]

    def native(self, agent_id: str) -> Agent:
        agent = self.agents.get(agent_id)
        if agent is None:
            known = ", ".join(name for name, found in self.agents.items() if found.kind == "native")
            raise DefenseClawError(f"unknown agent '{agent_id}'; choose one of {known}")
        if agent.kind == "bridge":
            raise DefenseClawError(f"{agent_id} is a third-party bridge; only an agent's own ACP mode can be guarded")
        return agent


@functools.cache
def load_catalog() -> Catalog:
    return msgspec.json.decode(Path(__file__).with_name("registry.json").read_bytes(), type=Catalog)
