"""Values are plain strings. Private-use characters stand for the parts that only running the line would reveal."""

import re

UNKNOWN = "\ue000"
DOWNLOADED = "\ue001"
DECODED = "\ue002"
ENVIRONMENT = "\ue003"
SOCKET = "\ue004"
# A variable that the line never set, and that may therefore be empty.
UNSET = "\ue005"
# A stored secret that a command has fetched.
STORED = "\ue008"

_FILE = re.compile("\ue006([^\ue006\ue007]*)\ue007")
_ORIGINS = re.compile(f"[{DOWNLOADED}-{SOCKET}{STORED}]|{_FILE.pattern}")
_ANY = re.compile("[\ue000-\ue008]")


def content_of(path: str) -> str:
    return f"\ue006{path}\ue007"


def files_in(value: str) -> list[str]:
    return _FILE.findall(value)


def derived_from(*values: str) -> str:
    """An unknown value that remembers where its input came from."""
    origins = dict.fromkeys(match[0] for value in values for match in _ORIGINS.finditer(value))
    return UNKNOWN + "".join(origins)


def is_literal(value: str) -> bool:
    return not _ANY.search(value)


def without_origins(value: str) -> str:
    return value if value.isascii() else _ORIGINS.sub(UNKNOWN, value)


def defused(text: str) -> str:
    """Replaces this module's placeholder characters in outside text, so that a line cannot forge them."""
    return text if text.isascii() else _ANY.sub("?", text)


def shown(value: str) -> str:
    return _ANY.sub("…", without_origins(value))
