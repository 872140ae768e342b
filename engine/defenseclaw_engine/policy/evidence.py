"""Short excerpts that are safe to store and show."""

import hmac
import re
from collections.abc import Iterable

from defenseclaw_engine.base.text import inert, to_utf8
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.model.vocabulary import FINGERPRINT

EXCERPT_CHARACTERS = 200
_WHOLE_BYTES = 1 << 14
_MASK = "[REDACTED]"
# Enough past the cut for any secret that starts before it to be recognised whole.
_SCANNED_CHARACTERS = 8192
# A long run with both letter cases and a digit, or of hex, may be a secret that no rule knows.
_TOKEN_LIKE = re.compile(r"(?<![\w+-])(?:(?=[\w+-]*\d)(?=[\w+-]*[A-Z])(?=[\w+-]*[a-z])[\w+-]{24,}|[0-9a-f]{32,})")


def without_secrets(text: str, rules: RuleBook) -> str:
    data = to_utf8(text)
    findings = rules.secrets_in(data)
    for start, end in reversed(merged((finding.start, finding.end) for finding in findings)):
        data = data[:start] + _MASK.encode() + data[end:]
    return data.decode(errors="replace")


def masked(data: bytes, secrets: Iterable[bytes]) -> bytes:
    for secret in secrets:
        data = data.replace(secret, _MASK.encode())
    return data


def excerpt(text: str, rules: RuleBook, known_secrets: Iterable[str] = ()) -> str:
    """`known_secrets` were found nearby, with context that the excerpt may lack."""
    text = text[:_SCANNED_CHARACTERS]
    for secret in dict.fromkeys(known_secrets):
        text = text.replace(secret, _MASK)
    text = without_secrets(text, rules)[: 2 * EXCERPT_CHARACTERS]
    return inert(" ".join(_TOKEN_LIKE.sub(_MASK, text).split()), EXCERPT_CHARACTERS)


def whole(text: str, rules: RuleBook, *, is_path: bool) -> str:
    """A command or path as it is kept for an action: masked, and cut only if it is very long."""
    known = without_secrets(text[: _WHOLE_BYTES + _SCANNED_CHARACTERS], rules)
    data = (known if is_path else _TOKEN_LIKE.sub(_MASK, known)).encode()
    is_cut = len(data) > _WHOLE_BYTES or len(text) > _WHOLE_BYTES + _SCANNED_CHARACTERS
    return data[:_WHOLE_BYTES].decode(errors="ignore") + " … [cut]" * is_cut


def fingerprint(secret: str, key: bytes) -> str:
    """Names a value in events and exceptions. It is keyed, so that it cannot be used to test guesses."""
    return FINGERPRINT + hmac.digest(key, b"fingerprint " + to_utf8(secret), "sha256").hex()[:12]


def merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            if end > joined[-1][1]:
                joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return joined
