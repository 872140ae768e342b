"""Finds every piece of text in a frame, sorts it by role, and puts replacements back."""

import base64
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.base.json_values import Json
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.model.vocabulary import Role

# Keeps one string's end from joining the next one's start in a match, while `^` and `$` still work.
SEPARATOR = "\n\0\n"

_ENVELOPE = ("jsonrpc", "id", "method")
_MEDIA = ("image", "audio")


class Layout(NamedTuple):
    """The role of a frame's text: `default`, except below the keys in `below`."""

    default: Role
    below: Mapping[str, Role]


_NAMES: dict[str, Role] = dict.fromkeys(("sessionId", "toolCallId", "terminalId", "optionId", "nextCursor"), "verbatim")
_TOOL_INPUT: dict[str, Role] = dict.fromkeys(("rawInput", "oldText", "newText", "title", "locations"), "verbatim")

VERBATIM = Layout("verbatim", {})
PROMPT = Layout("prompt", {**_NAMES, "resource": "content", "_meta": "content"})
CONTENT = Layout("content", _NAMES)
OUTPUT = Layout("output", _NAMES)
TOOL_CALL = Layout("output", {**_NAMES, **_TOOL_INPUT, "rawOutput": "output"})


def collect(message: Mapping[str, Any], layout: Layout) -> dict[Role, list[str]]:
    found: dict[Role, list[str]] = {layout.default: []}
    body = {key: value for key, value in message.items() if key not in _ENVELOPE}
    _collect(body, found[layout.default], layout.below, found)
    return found


def strings_in(value: object) -> list[str]:
    strings: list[str] = []
    _collect(value, strings, {}, {})
    return strings


def mapped(node: Any, change: Callable[[str], str]) -> Any:
    """A copy, with each string changed."""
    if type(node) is dict:
        return {change(key): mapped(value, change) for key, value in node.items()}
    return (
        [mapped(item, change) for item in node] if type(node) is list else change(node) if type(node) is str else node
    )


def _collect(node: Any, sink: list[str], below: Mapping[str, Role], found: dict[Role, list[str]]) -> None:
    kind = type(node)
    if kind is dict:
        for key, value in node.items():
            sink.append(key)
            if key in below:
                _collect(value, found.setdefault(below[key], []), {}, found)
            elif type(value) is not str:
                _collect(value, sink, below, found)
            elif key == "blob":
                sink.append(_text_of_blob(value))
            elif key != "data" or node.get("type") not in _MEDIA:
                sink.append(value)
    elif kind is list:
        for item in node:
            _collect(item, sink, below, found)
    elif kind is str:
        sink.append(node)


def _text_of_blob(blob: str) -> str:
    """A binary blob has no text, and a chance match in it must not corrupt it."""
    try:
        data = base64.b64decode(blob, validate=True)
    except ValueError:
        return blob
    try:
        return data.decode()
    except UnicodeDecodeError:
        return ""


def replaced(frame: Frame, layout: Layout, replacements: Mapping[tuple[Role, str], str]) -> Frame:
    """A copy of the frame, with others in place of strings that `collect` returned."""

    def swapped(node: Any, role: Role, below: Mapping[str, Role]) -> Any:
        if type(node) is str:
            return replacements.get((role, node), node)
        if type(node) is list:
            return [swapped(item, role, below) for item in node]
        if type(node) is dict:
            return dict(member(node, key, value, role, below) for key, value in node.items())
        return node

    def member(node: Json, key: str, value: Any, role: Role, below: Mapping[str, Role]) -> tuple[str, Any]:
        if node is frame.message and key in _ENVELOPE:
            return key, value
        if key in below:
            return key, swapped(value, below[key], {})
        if key == "blob" and type(value) is str and (text := replacements.get((role, _text_of_blob(value)))):
            return key, base64.b64encode(to_utf8(text)).decode()
        return replacements.get((role, key), key), swapped(value, role, below)

    return Frame(swapped(frame.message, *layout)) if replacements else frame
