"""One JSON-RPC message: parsed for judging, with its original bytes kept for forwarding."""

import json
import re
from collections.abc import Mapping
from typing import Any

from defenseclaw_engine.acp.methods import SURFACES
from defenseclaw_engine.base.json_values import Json, as_text, objects_in

MAX_FRAME_BYTES = 64 << 20
MAX_DEPTH = 200

RequestId = str | int | float | None
Pointer = tuple[str | int, ...]

# Keys that decide what a frame does. Some JSON libraries ignore letter case, so `Command` could act unjudged.
_DECISIVE = frozenset({
    "jsonrpc", "id", "method", "params", "result", "error", "sessionId", "command", "args", "env", "cwd", "path",
    "content", "toolCall", "toolCallId", "rawInput", "options", "optionId", "kind", "update", "sessionUpdate",
    "prompt", "mcpServers", "modeId", "title", "locations", "text", "type", "status",
})  # fmt: skip
_DECISIVE_FOLDED = {key.casefold(): key for key in _DECISIVE}
_STRUCTURE = frozenset({"params", "update", "toolCall", "mcpServers", "options", "locations", "content", "prompt"})
_DECORATION = re.compile(rb"(?:\s|\xef\xbb\xbf|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))*")

_SCALAR_MEMBER = rb'\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)\s*'
_LEADING_MEMBERS = re.compile(rb"\s*\{((?:%b,)*)" % _SCALAR_MEMBER)
_TRAILING_MEMBERS = re.compile(rb",((?:%b,)*%b)\}\s*$" % (_SCALAR_MEMBER, _SCALAR_MEMBER))
EDGE_BYTES = 1024


class Noise(Exception):
    """A line that is not JSON-RPC at all, such as a banner."""


class InvalidFrame(Exception):
    """A frame that cannot be judged as its receiver would read it."""


class Frame:
    """Never changed in place, so that its bytes always say what its message says. `with_value` gives an edited copy."""

    __slots__ = ("_raw", "id", "is_request", "message", "method", "params")

    def __init__(self, message: Json, raw: bytes | None = None) -> None:
        self.message: Mapping[str, Any] = message
        # Decoding rounds floats, so a frame that is not edited goes out as it came.
        self._raw = raw
        self.id: RequestId = message.get("id")
        self.method: str | None = message.get("method")
        params = message.get("params")
        self.params: Mapping[str, Any] = params if type(params) is dict else {}
        self.is_request = self.method is not None and "id" in message

    def to_bytes(self) -> bytes:
        return self._raw or json.dumps(self.message, separators=(",", ":")).encode() + b"\n"

    def with_value(self, at: Pointer, value: object) -> "Frame":
        return Frame(_with_value(self.message, at, value))


def _with_value(node: Any, at: Pointer, value: object) -> Any:
    copy = node.copy()
    copy[at[0]] = _with_value(node[at[0]], at[1:], value) if at[1:] else value
    return copy


def _unique_members(members: list[tuple[str, Any]]) -> Json:
    unique = dict(members)
    if len(unique) != len(members):
        raise InvalidFrame("a key appears twice in one object")
    return unique


_decode = json.JSONDecoder(object_pairs_hook=_unique_members).decode
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"


def split_decoration(line: bytes) -> tuple[bytes, bytes]:
    """Separate the colour codes or byte-order mark that may precede a frame on its line."""
    end = match.end() if (match := _DECORATION.match(line)) else 0
    return line[:end], line[end:]


def parse(line: bytes) -> Frame:
    try:
        message = _decode(line.decode("utf-8", "replace"))
    except RecursionError:
        raise InvalidFrame(_TOO_DEEP) from None
    except ValueError:
        raise _unreadable(line, "it is not valid JSON") from None
    if type(message) is not dict:
        raise _unreadable(line, "it is not a single JSON-RPC object")
    if (at := line.find(b"\r")) >= 0 and line[at:].strip():
        raise InvalidFrame("it holds a carriage return, where some readers would start another frame")
    if len(line) > 2 * MAX_DEPTH:
        _check_depth(message)

    method = message.get("method")
    answers = "result" in message or "error" in message
    if method is None:
        if "id" not in message or not (answers or "jsonrpc" in message):
            raise _unreadable(line, "it has neither a method nor an id")
    elif type(method) is not str or answers:
        raise _unreadable(line, "it is neither a request nor a response")
    if type(message.get("id")) in (list, dict):
        raise InvalidFrame("its id is not a string or a number")
    known = method in SURFACES
    if known and type(message.get("params")) is list:
        raise InvalidFrame("its params are a list, not an object")
    _check_spelling(message, known)
    return Frame(message, line)


def _unreadable(line: bytes, why: str) -> Exception:
    meant_as_frame = line[:1] in b"{[" and (b'"jsonrpc"' in line[:EDGE_BYTES] or b'"jsonrpc"' in line[-EDGE_BYTES:])
    return InvalidFrame(why) if meant_as_frame else Noise()


def _check_depth(message: Json) -> None:
    level: list[Any] = [message]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise InvalidFrame(_TOO_DEEP)


def _check_spelling(node: Json, descend: bool) -> None:
    for key, value in node.items():
        if key not in _DECISIVE:
            if proper := _DECISIVE_FOLDED.get(key.casefold()):
                raise InvalidFrame(f"a key differs from '{proper}' only by letter case")
        elif descend and key in _STRUCTURE:
            for child in (value,) if type(value) is dict else objects_in(value):
                _check_spelling(child, True)


def envelope_of(line: bytes) -> Frame:
    """The id and method of a frame that cannot be parsed, read from its two ends, so that it still gets an answer."""
    members = []
    if leading := _LEADING_MEMBERS.match(line[:EDGE_BYTES]):
        members.append(leading[1].rstrip(b","))
    if trailing := _TRAILING_MEMBERS.search(line[-EDGE_BYTES:]):
        members.append(trailing[1])
    try:
        found = json.loads(b"{%b}" % b",".join(filter(None, members)))
    except ValueError:
        found = {}
    envelope = {"id": found["id"]} if "id" in found else {}
    if as_text(found.get("method")):
        envelope["method"] = found["method"]
    return Frame(envelope, line)
