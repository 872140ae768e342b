"""The shape of config.yaml."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from defenseclaw_engine.vocabulary import FailMode, Mode, ToolKind

CONFIG_VERSION = 8
DEFAULT_PORT = 18970
DEFAULT_PROFILE = "default"

Threshold = Literal["low", "medium", "high", "critical"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Switch(Section):
    enabled: bool = True
    profile: str | None = None


class BindingSwitch(Switch):
    mode: Mode | None = None


class RuleException(Section):
    rule: str
    match: str = "*"
    reason: str = ""


class Profile(Section):
    mode: Mode | None = None
    fail_mode: FailMode | None = None
    allowed_clients: tuple[str, ...] = ()
    allowed_agents: tuple[str, ...] = ()
    denied_methods: tuple[str, ...] = ()
    agent_updates: Literal["stop", "record"] = "stop"
    block_at: Threshold = "critical"
    confirm_at: Threshold = "high"
    auto_approve: tuple[ToolKind, ...] = ()
    hands_off: Literal["emulate", "refuse"] = "emulate"
    allowed_paths: tuple[str, ...] = ()
    denied_paths: tuple[str, ...] = ()
    rule_packs: tuple[str, ...] = ()
    exceptions: tuple[RuleException, ...] = ()
    sandbox: Literal["auto", "required", "never"] = "auto"


class Acp(Section):
    enabled: bool = False
    mode: Mode | None = None
    default_profile: str = DEFAULT_PROFILE
    clients: dict[str, Switch] = {}
    agents: dict[str, Switch] = {}
    bindings: dict[str, BindingSwitch] = {}
    profiles: dict[str, Profile] = {}
    acknowledged: tuple[str, ...] = ()


class Gateway(Section):
    api_port: int = Field(DEFAULT_PORT, ge=1, le=65535)


class Config(BaseModel):
    """Top-level sections that are not ours are ignored."""

    model_config = ConfigDict(frozen=True)

    config_version: int = CONFIG_VERSION
    acp: Acp = Acp()
    gateway: Gateway = Gateway()
