"""Reading JSON of any shape without failing."""

import json
from typing import Any

Json = dict[str, Any]


def as_object(value: object) -> Json:
    return value if type(value) is dict else {}


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def objects_in(value: object) -> list[Json]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def as_number(value: object) -> float:
    """Zero for anything that is not a positive number."""
    return float(min(value, 1e15)) if isinstance(value, int | float) and value > 0 else 0.0


def dumps(value: object) -> str:
    """Compact, with only a lone surrogate escaped."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace").decode()


# Models write line breaks inside strings, and lenient clients take them.
loads = json.JSONDecoder(strict=False).decode
