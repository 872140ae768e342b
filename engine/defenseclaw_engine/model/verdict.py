"""What is decided about a subject."""

from typing import Literal, NamedTuple

import msgspec

from defenseclaw_engine.model.secrets import SecretNote
from defenseclaw_engine.model.vocabulary import Action, Severity


class Span(msgspec.Struct, array_like=True, gc=False):
    """A secret's bytes in one of the subject's texts."""

    text_index: int
    start: int
    end: int


class Step(msgspec.Struct, array_like=True, gc=False):
    """One program in a permission request's command, and what an "always allow" of it would cover."""

    source: str
    grant: str


# `write` is in place. So is `create`, and the call cannot tell if its file was made for it beforehand.
Change = Literal["write", "create", "make-folder", "replace", "remove"]


class Write(NamedTuple):
    path: str
    change: Change


class Needs(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a call must be able to do for a yes to take effect. Only a path to replace or remove need not be real."""

    writes: tuple[Write, ...] = ()
    reads: tuple[str, ...] = ()
    privileges: bool = False


class Verdict(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    action: Action = "allow"
    raw_action: Action = "allow"
    carry: str = ""
    # Not a decision yet: ask again with the real paths of these spellings.
    unresolved: list[bytes] = []
    steps: list[Step] = []
    severity: Severity = "INFO"
    rule_ids: list[str] = []
    finding_count: int = 0
    reason: str = ""
    evidence: str = ""
    spans: list[Span] = []
    # One key for each rule and target that an approval would cover.
    approvals: list[str] = []
    # The families of what has reached the model: `secret`, `injection`.
    taints: list[str] = []
    needs: Needs = Needs()
    secret: SecretNote | None = None
    spent: tuple[int, int] | None = None
    unmediated: bool = False
    # Made up by the guard, because the gateway could not be asked.
    offline: bool = False


class Ruling(msgspec.Struct, array_like=True, gc=False):
    """Something that the guard found or did itself, for the record."""

    action: Action
    reason: str
    rule_id: str = ""
    severity: Severity = "INFO"
    kind: Literal["evaluation", "refusal"] = "evaluation"
    applies_in_observe_mode: bool = False
    secret: SecretNote | None = None
    # The cost in usertokens, and the tokens.
    spent: tuple[int, int] | None = None
