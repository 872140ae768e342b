"""A rule's own examples."""

import random
import re
import string

from defenseclaw_engine.detect.rules import Rule
from defenseclaw_engine.model.vocabulary import ScanSurface

_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "digit": string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
}
_RANDOM_RUN = re.compile(rf"\{{({'|'.join(_ALPHABETS)}):(\d{{1,5}})\}}")


def expand(template: str, seed: object = 0) -> str:
    """`{alnum:36}` becomes 36 random letters and digits, so that no file need hold something shaped like a token."""
    rng = random.Random(f"{seed}{template}")
    return _RANDOM_RUN.sub(lambda run: "".join(rng.choices(_ALPHABETS[run[1]], k=int(run[2]))), template)


def case_of(rule: Rule, example: str) -> tuple[ScanSurface, str]:
    """A path rule's example is `read PATH`, `write PATH` or a command."""
    verb, _, path = (text := expand(example)).partition(" ")
    if rule.family == "path" and verb in ("read", "write"):
        return "read" if verb == "read" else "write", path
    return "command" if rule.family in ("command", "path") else "content", text
