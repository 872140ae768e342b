"""One rule that matched."""

import msgspec

from defenseclaw_engine.detect.rules import Rule


class Finding(msgspec.Struct, frozen=True, gc=False):
    rule: Rule
    # The command, path or text that matched. For a secret this is the secret, so it is never stored or shown.
    target: str
    start: int = 0
    end: int = 0
    # For a path, the command that touches it.
    source: str = ""
