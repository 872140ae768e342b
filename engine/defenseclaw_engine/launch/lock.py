"""The contract lock: what setup pinned for one binding."""

import hashlib
from pathlib import Path

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import SCHEMA_SHA256, SCHEMA_VERSION, AgentUpdates, FailMode, Mode

LOCK_VERSION = 1
MAX_LOCK_BYTES = 64 << 20


class Pin(msgspec.Struct):
    """A launcher and the code behind it."""

    path: str
    sha256: str
    # Real path to digest, so that drift can name what changed.
    files: dict[str, str]
    # The source folders of an editable install, which are pinned by path only.
    editable: list[str] = []
    # Of its package, where it has one.
    version: str = ""
    # What its entries name for it to run: a script, or a bridge's core.
    named: list[str] = []


class PinnedEntry(msgspec.Struct):
    """One launch entry in the editor's settings."""

    pointer: list[str]
    type: str
    argv: list[str]
    # Values are digests: an entry's environment often holds API keys.
    env: dict[str, str]
    agent_args: list[str]
    # For an adopted entry, the source text of each field that we changed, or None where we added it.
    replaced: dict[str, str | None] | None = None


class Scaffold(msgspec.Struct):
    """What had to be built in a settings file to hold our first entry, so that removal can take it down."""

    pointer: list[str]
    before: str | None
    when_empty: str


class ContractLock(msgspec.Struct, kw_only=True):
    version: int = LOCK_VERSION
    client: str
    agent: str
    profile: str
    mode: Mode
    fail_mode: FailMode
    agent_updates: AgentUpdates = "stop"
    managed: bool = False
    schema_version: str = SCHEMA_VERSION
    schema_sha256: str = SCHEMA_SHA256
    gateway: str
    token_file: str
    # Empty for a custom client, whose entry is pasted by hand.
    config_path: str
    entries: list[PinnedEntry]
    scaffold: Scaffold | None = None
    agent_pin: Pin
    guard_pin: Pin

    @property
    def binding(self) -> BindingId:
        return BindingId(self.client, self.agent)

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def digest_values(env: dict[str, str]) -> dict[str, str]:
    return {name: hashlib.sha256(to_utf8(value)).hexdigest() for name, value in env.items()}


def parse_lock(data: bytes, path: Path) -> ContractLock:
    try:
        lock = msgspec.json.decode(data, type=ContractLock)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DefenseClawError(f"the contract lock {path} is damaged ({error})") from None
    if lock.version != LOCK_VERSION:
        raise DefenseClawError(f"the contract lock {path} has format {lock.version}; this release reads {LOCK_VERSION}")
    return lock


def read_lock(path: Path) -> ContractLock:
    if (data := read_bytes(path, MAX_LOCK_BYTES)) is None:
        raise DefenseClawError(f"the contract lock {path} is missing")
    return parse_lock(data, path)
