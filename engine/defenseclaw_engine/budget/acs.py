"""Actions, verdicts and counters in the vocabulary of the Agent Control Specification."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import rfc8785

from defenseclaw_engine.budget.prices import DEFAULT_MAX_OUTPUT_TOKENS, require_count

Decision = Literal["allow", "warn", "deny", "escalate", "transform"]
RUNTIME_ERROR = "runtime_error:"


@dataclass(frozen=True)
class AcsAction:
    kind: str
    model: str = ""
    estimated_input_tokens: int = 0
    max_output_tokens: int = DEFAULT_MAX_OUTPUT_TOKENS
    input: Any = None

    def __post_init__(self) -> None:
        require_count("estimated_input_tokens", self.estimated_input_tokens)
        require_count("max_output_tokens", self.max_output_tokens)


@dataclass(frozen=True)
class AcsVerdict:
    decision: Decision
    reason: str | None = None
    message: str | None = None
    transform: Any = None


@dataclass(frozen=True)
class Budgets:
    tool_call_count: int
    token_count: int
    elapsed_seconds: float
    cost_usd: float


@dataclass(frozen=True)
class PolicyContext:
    input_identity: str
    budgets: Budgets


def runtime_error(name: str) -> AcsVerdict:
    return AcsVerdict("deny", RUNTIME_ERROR + name)


def verdict_from(output: object) -> AcsVerdict:
    """Malformed output fails closed, and so does a reason that only the runtime may give."""
    fields = vars(output) if isinstance(output, AcsVerdict) else output
    if isinstance(fields, Mapping):
        decision, reason, message = (fields.get(name) for name in ("decision", "reason", "message"))
        is_text = all(value is None or isinstance(value, str) for value in (reason, message))
        if decision in get_args(Decision) and is_text and not (reason or "").strip().lower().startswith(RUNTIME_ERROR):
            return AcsVerdict(fields["decision"], reason, message, fields.get("transform"))
    return runtime_error("policy_output_invalid")


def canonical_json(value: Any) -> str:
    """RFC 8785. It has no form for integers from 2^53 or for lone surrogates, and raises ValueError on them."""
    return rfc8785.dumps(value).decode()


def action_identity(action: AcsAction) -> str:
    """The hex SHA-256 of the action's kind, model and input."""
    subject = {"kind": action.kind, "model": action.model, "input": action.input}
    try:
        text = canonical_json(subject)
    except ValueError:
        # Real inputs hold such values. No JSON starts with this prefix, so the two forms cannot collide.
        text = "escaped:" + json.dumps(subject, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
