"""Reading JSON of any shape without failing."""

from typing import Any

Json = dict[str, Any]


def as_object(value: object) -> Json:
    return value if type(value) is dict else {}


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def objects_in(value: object) -> list[Json]:
    return [item for item in value if type(item) is dict] if type(value) is list else []
