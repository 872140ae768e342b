"""The YAML rule format."""

import functools
import re
from typing import Annotated, ClassVar, Literal, Self

import re2
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from defenseclaw_engine.base.yaml_file import Section, fault_at, listed
from defenseclaw_engine.model.vocabulary import Severity

Access = Literal["read", "upload", "write", "move", "delete", "delete-tree", "permit", "permit-tree", "mount", "create"]
Zone = Literal["guard", "denied", "policy", "system", "home", "project", "workspace", "temp", "agent", "outside"]


MAX_PATTERN_BYTES = 32 << 20


@functools.lru_cache(maxsize=8192)
def compiled(pattern: str, max_bytes: int = MAX_PATTERN_BYTES) -> "re2._Regexp":
    """RE2 runs in linear time, whatever the pattern and the text. Latin-1 makes it match bytes, as Hyperscan does."""
    options = re2.Options()
    options.log_errors, options.encoding, options.max_mem = False, re2.Options.Encoding.LATIN1, max_bytes
    return re2.compile(pattern.encode(), options)


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _rule_id(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w.-]{1,63}", value, re.ASCII):
        raise ValueError("an id is up to 64 letters, digits and hyphens, such as ACME-DEPLOY-KEY")
    return value


Words = Annotated[tuple[str, ...], BeforeValidator(listed)]


class Rule(Section):
    # The fields that hold RE2 patterns.
    pattern_fields: ClassVar[tuple[str, ...]] = ()
    family: str
    id: Annotated[str, AfterValidator(_rule_id)]
    severity: Annotated[Severity, BeforeValidator(_upper)]
    title: str
    reason: str
    match: Words = ()
    no_match: Words = ()


class SecretRule(Rule):
    """The secret is the first group that took part in the match, or else all of it."""

    pattern_fields = "pattern", "unless", "until", "each"
    family: Literal["secret"]
    pattern: Words = Field(min_length=1)
    unless: Words = ()
    min_entropy: float = 0
    # With this, `pattern` opens a block such as a private key, and each line of the block's body is the secret.
    until: str = ""
    # With this, `pattern` finds a section, and each match of this inside it is a secret.
    each: str = ""


class InjectionRule(Rule):
    pattern_fields = (
        *("pattern", "beside", "near"),
        *("unless", "unless_preceded_by", "unless_followed_by", "unless_user_says", "but_asks_for"),
    )
    family: Literal["injection"]
    pattern: Words = Field(min_length=1)
    unless: Words = ()
    # One of these must be found in the same sentence as well.
    beside: Words = ()
    # And one of these within a few sentences.
    near: Words = ()
    # How many of `near` must be found.
    near_count: int = Field(default=1, ge=1)
    # A text with more matches than this is about them.
    max_matches: int | None = Field(default=None, ge=1)
    # Tried on the text that ends where the match starts, and on the text that starts where it ends.
    unless_preceded_by: Words = ()
    unless_followed_by: Words = ()
    # In the user's own prompt, one of these within a few sentences excuses the match.
    unless_user_says: Words = ()
    # But not if the user goes on to ask for one of these.
    but_asks_for: Words = ()
    # From the user or the agent, the same words are ordinary.
    data_only: bool = False


class CommandRule(Rule):
    pattern_fields = "args", "unless", "input"
    family: Literal["command"]
    programs: Words = ()
    # Each of `args` must be found in the arguments, and none of `unless`.
    args: Words = ()
    unless: Words = ()
    # Found in the arguments or in what is piped in, quoted or not.
    input: Words = ()
    fact: str = ""
    only_when_tainted: bool = False
    # It stands back when another rule knows the call, so that an exception for that rule is enough.
    fallback: bool = False

    @model_validator(mode="after")
    def _has_subject(self) -> Self:
        if not (self.programs or self.fact):
            raise fault_at(["programs"], "a command rule names its programs")
        return self


class PathRule(Rule):
    family: Literal["path"]
    access: Annotated[tuple[Access, ...], BeforeValidator(listed)] = Field(min_length=1)
    paths: Words = ()
    unless: Words = ()
    zones: Annotated[tuple[Zone, ...], BeforeValidator(listed)] = ()

    @model_validator(mode="after")
    def _has_subject(self) -> Self:
        if not (self.paths or self.zones):
            raise fault_at(["paths"], "a path rule names its paths or zones")
        return self


TextRule = SecretRule | InjectionRule
