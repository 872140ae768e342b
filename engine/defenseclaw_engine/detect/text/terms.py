"""The shorthand of the built-in packs.

`(?&name)` stands for a piece of a pattern that is named under `terms`. What stands between « and » is left out of the
first pass, and checked only around the places where the rest matched. An empty pair asks for just the latter.
"""

import re
from typing import Any

# Empty groups, which change nothing in what a pattern matches.
_OPEN, _CLOSE = "(?U:)", "(?-U:)"
_LEFT_OUT = re.compile(f"{re.escape(_OPEN)}.*?{re.escape(_CLOSE)}")
_USE = re.compile(r"\(\?&(\w+)\)")


def with_terms_expanded(pack: Any) -> dict[str, Any]:
    """A term is a pattern or a list of alternatives, and may use the terms above it."""
    terms: dict[str, str] = {}

    def expanded(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(expanded, node))
        if not isinstance(node, str):
            return node
        return _USE.sub(lambda use: terms[use[1]], node).replace("«", _OPEN).replace("»", _CLOSE)

    for name, term in pack.get("terms", {}).items():
        terms[name] = f"(?:{expanded(term if isinstance(term, str) else '|'.join(term))})"
    rules = [{field: expanded(value) for field, value in rule.items()} for rule in pack["rules"]]
    return {"version": pack["version"], "rules": rules}


def outline_of(pattern: str) -> str | None:
    """What the first pass looks for, if that is not the pattern itself."""
    return _LEFT_OUT.sub("", pattern) if _OPEN in pattern else None
