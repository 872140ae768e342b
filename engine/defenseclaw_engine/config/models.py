"""The shape of config.yaml."""

import difflib
import ipaddress
import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from defenseclaw_engine.acp.methods import CREATE_TERMINAL, READ_FILE, SURFACES, WRITE_FILE
from defenseclaw_engine.base.yaml_file import Section, fault_at, listed
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.hosts import is_loopback, is_metadata, plain_host
from defenseclaw_engine.model.intent import WRITING_KINDS
from defenseclaw_engine.model.vocabulary import POSTGRES_SCHEMES, AgentUpdates, FailMode, Mode, NetworkMode, ToolKind

CONFIG_VERSION = 8
DEFAULT_PORT = 18970
DEFAULT_PROFILE = "default"

ProfileSource = Literal["binding", "agent", "client", "default"]
# Events and rules write a severity in capitals.
Threshold = Annotated[Literal["low", "medium", "high", "critical"], BeforeValidator(lambda given: str(given).lower())]
# Agents run these kinds of tool themselves, so denying the method has to deny the kind.
METHOD_OF_TOOL_KIND = {"read": READ_FILE, "execute": CREATE_TERMINAL, **dict.fromkeys(WRITING_KINDS, WRITE_FILE)}


def _not_misspelled(method: str) -> str:
    """Vendors add methods, so any name is allowed, except one so close to a known name that it would deny nothing."""
    nearest = difflib.get_close_matches(unicodedata.normalize("NFKC", method).lower(), SURFACES, 1, 0.9)
    if nearest and method not in SURFACES and "*" not in method and not method.startswith("_"):
        raise ValueError(f"there is no such method; did you mean `{nearest[0]}`?")
    return method


def _postgres_url(url: str) -> str:
    if not url.startswith(POSTGRES_SCHEMES):
        raise ValueError("should start with postgresql://; leave it out to keep the ledger in the data folder")
    return url


def _http_url(example: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError(f"should be a URL such as {example}")
        return url

    return AfterValidator(check)


def _host_pattern(pattern: str) -> str:
    pattern = pattern.strip().lower()
    with suppress(ValueError):
        return (
            str(ipaddress.ip_network(pattern, strict=False)) if "/" in pattern else str(ipaddress.ip_address(pattern))
        )
    if not (found := re.fullmatch(r"([a-z0-9_*][\w.*-]*?|\[[\da-f:]+\])\.?(:\d{1,5})?", pattern, re.ASCII)):
        raise ValueError("should be a host such as docs.example.com, *.example.com, example.com:8443 or 10.0.0.0/8")
    if not 0 < int((found[2] or ":1")[1:]) < 65536:
        raise ValueError("its port should be from 1 to 65535")
    return found[1] + (found[2] or "")


def _forward_target(target: str) -> str:
    host, _, port = _host_pattern(target).rpartition(":")
    if not (port.isdigit() and host and host == plain_host(host)) or ":" in host:
        raise ValueError("should be one name or IPv4 address with its port, such as db.example.com:5432")
    if is_loopback(host) or is_metadata(host):
        raise ValueError("loopback needs no forward, and link-local and metadata addresses are never reached")
    return f"{host}:{port}"


def _each_once(targets: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(targets))


class Settings(Section):
    @classmethod
    def advice_on(cls, unknown_key: str) -> str:
        home = "" if unknown_key in cls.model_fields else home_of(unknown_key)
        return f"this key belongs {home}" if home else super().advice_on(unknown_key)


class Network(Settings):
    mode: NetworkMode = "ask"
    allow: tuple[Annotated[str, AfterValidator(_host_pattern)], ...] = ()
    deny: tuple[Annotated[str, AfterValidator(_host_pattern)], ...] = ()
    forward: Annotated[tuple[Annotated[str, AfterValidator(_forward_target)], ...], AfterValidator(_each_once)] = ()


class Switch(Settings):
    enabled: bool = True
    profile: str | None = None


class BindingSwitch(Switch):
    mode: Mode | None = None


class RuleException(Settings):
    rule: str
    match: str = "*"
    paths: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    reason: str = ""


class Budget(Settings):
    per: Literal["day", "session"] = "day"
    cost_usd: float | None = Field(default=None, ge=0, le=1e8)
    tokens: int | None = Field(default=None, ge=0, le=10**15)
    tool_calls: int | None = Field(default=None, ge=0, le=10**15)
    elapsed_seconds: float | None = Field(default=None, ge=0, le=1e9)


class Profile(Settings):
    mode: Mode | None = None
    fail_mode: FailMode | None = None
    allowed_clients: tuple[str, ...] = ()
    allowed_agents: tuple[str, ...] = ()
    denied_methods: tuple[Annotated[str, AfterValidator(_not_misspelled)], ...] = ()
    agent_updates: AgentUpdates = "ask"
    block_at: Threshold = "critical"
    confirm_at: Threshold = "high"
    auto_approve: tuple[ToolKind, ...] = ()
    hands_off: Literal["emulate", "refuse"] = "emulate"
    allowed_paths: tuple[str, ...] = ()
    denied_paths: tuple[str, ...] = ()
    rule_packs: tuple[str, ...] = ()
    exceptions: tuple[RuleException, ...] = ()
    sandbox: Literal["auto", "required", "never"] = "auto"
    network: Network = Network()
    model_traffic: Literal["inspect", "pass"] = "inspect"
    model_endpoints: tuple[Annotated[str, _http_url("https://llm.corp.example/v1, with no login")], ...] = ()
    checkpoints: bool = True
    budget: Budget | None = None


class Acp(Settings):
    enabled: bool = False
    mode: Mode | None = None
    default_profile: str = DEFAULT_PROFILE
    clients: dict[str, Switch] = {}
    agents: dict[str, Switch] = {}
    bindings: dict[str, BindingSwitch] = {}
    profiles: dict[str, Profile] = {}
    acknowledged: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        closed = "action mode always fails closed; remove `fail_mode: open`"
        for name, profile in self.profiles.items():
            if profile.fail_mode == "open" and (profile.mode or self.mode) == "action":
                raise fault_at(("profiles", name, "fail_mode"), closed)
        for key, switch in self.bindings.items():
            if not all(binding := BindingId.parse(key)):
                raise fault_at(("bindings", key), "a binding is named client/agent, such as zed/kiro")
            name, _ = self.assigned_profile(binding)
            if switch.mode == "action" and self.profiles.get(name, Profile()).fail_mode == "open":
                raise fault_at(("profiles", name, "fail_mode"), f"{binding} is in action mode, and {closed}")
        return self

    def assigned_profile(self, binding: BindingId) -> tuple[str, ProfileSource]:
        """From the most specific pin to the least."""
        pins: dict[ProfileSource, Switch | None] = {
            "binding": self.bindings.get(str(binding)),
            "agent": self.agents.get(binding.agent),
            "client": self.clients.get(binding.client),
        }
        for source, pin in pins.items():
            if pin and pin.profile:
                return pin.profile, source
        return self.default_profile, "default"

    def assigned_mode(self, binding: BindingId) -> Mode:
        switch = self.bindings.get(str(binding))
        profile = self.profiles.get(self.assigned_profile(binding)[0])
        return (switch and switch.mode) or (profile and profile.mode) or self.mode or "observe"


class Retention(Settings):
    days: float = Field(default=90, gt=0, le=1e5)
    megabytes: float = Field(default=1000, ge=1, le=1e9)


class Otlp(Settings):
    endpoint: Annotated[str, _http_url("https://collector:4318; a login goes under `headers`")]
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Annotated[str, Field(pattern=r"^[ -~]*$")]] = {}
    ca_file: str | None = None
    posture_minutes: float = Field(default=60, gt=0, le=1e6)


def _notify_url(url: str) -> str:
    """Only its form: loading the services takes most of a second. No message quotes it, since it holds a token."""
    if not re.fullmatch(r"(?i)desktop://|(?!desktop:)[a-z][a-z0-9+]{1,31}://[^\s\0]+", url):
        raise ValueError("should be one URL, such as desktop://, slack://A/B/C or https://example.com/hook")
    with suppress(ValueError):
        if not url.lower().startswith(("http:", "https:")) or ((parts := urlsplit(url)).hostname and parts.port != 0):
            return url
    raise ValueError("its host or port is not valid")


class Notify(Settings):
    urls: Annotated[tuple[Annotated[str, AfterValidator(_notify_url)], ...], Field(max_length=20, repr=False)] = ()
    at: Literal["alert", "redact", "confirm", "block"] = "block"

    @model_validator(mode="before")
    @classmethod
    def _no_url_as_key(cls, given: object) -> object:
        """The error for an unknown key would quote it."""
        if isinstance(given, dict) and any("://" in str(key) for key in given):
            raise fault_at(["urls"], "should be a list, such as [one, two]")
        return given


class Gateway(Settings):
    api_port: int = Field(default=DEFAULT_PORT, ge=1, le=65535)
    ledger_url: Annotated[str, AfterValidator(_postgres_url)] | None = None
    retention: Retention = Retention()
    otlp: Otlp | None = None
    notify: Notify = Notify()


class Config(Settings):
    """Top-level sections that are not ours are ignored."""

    model_config = ConfigDict(extra="ignore")

    config_version: int = Field(default=CONFIG_VERSION, le=CONFIG_VERSION)
    # Once loaded, every file that it includes, however indirectly, by its whole path.
    include: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    acp: Acp = Acp()
    gateway: Gateway = Gateway()
    deployment_mode: Literal["user", "managed_enterprise"] = "user"

    @property
    def is_managed(self) -> bool:
        return self.deployment_mode == "managed_enterprise"


def home_of(key: str) -> str:
    """Where a key of ours belongs. Empty for any other."""
    places: dict[str, type[Settings]] = {
        "in a profile, under `acp.profiles.NAME`": Profile,
        "under `acp`": Acp,
        "under `gateway`": Gateway,
        "under a profile's `network`": Network,
        "under a profile's `budget`": Budget,
        "at the top of config.yaml": Config,
    }
    return next((place for place, section in places.items() if key in section.model_fields), "")
