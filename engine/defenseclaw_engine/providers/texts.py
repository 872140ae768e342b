"""Visits the text in a request's items, leaving alone what is signed, encrypted or binary."""

import base64
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from defenseclaw_engine.base.json_values import Json, as_text, dumps, loads
from defenseclaw_engine.base.text import to_utf8

# Given what precedes a text, which may be what shows it to be a secret, and the text. Returns what is to stand there.
Visit = Callable[[str, str], str]

_UNTOUCHED = {
    "name", "required", "id", "call_id", "tool_call_id", "tool_use_id", "signature", "thoughtSignature", "thought_signature",
    "reasoning_details", "reasoning_opaque", "encrypted_content", "encrypted_index", "encrypted_stdout",
    # Credentials for an MCP server that the provider calls.
    "authorization", "authorization_token", "headers",
}  # fmt: skip
_SIGNED_TYPES = ("thinking", "redacted_thinking")
_TOOL_INPUT = ("input", "args", "arguments")
_MEDIA_TYPE_KEYS = ("media_type", "mimeType", "mime_type", "format")
_DATA_URL = re.compile(r"data:([\w.+/-]+)[^,]{0,80};base64,([A-Za-z0-9+/=]*+)")
_TEXT_MEDIA = re.compile(r"text/|application/(?:json|xml|x-yaml|yaml|x-sh)")
_STARTS_JSON = re.compile(r'\s*[{\["]')
_LITERAL = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_CONTEXT_CHARACTERS = 64


def visited(node: Any, visit: Visit, *, is_data: bool = False, before: str = "") -> Any:
    """A copy. `is_data`: it comes from a tool, so its keys mean nothing to the provider."""
    if type(node) is str:
        if url := _DATA_URL.fullmatch(node):
            return node[: url.start(2)] + _in_base64(url[1], url[2], visit)
        return _in_text(before, node, visit)
    if type(node) is list:
        return [visited(item, visit, is_data=is_data) for item in node]
    if type(node) is not dict or (not is_data and _is_signed(node)):
        return node
    copy = {}
    for key, value in node.items():
        if key == "data" and type(value) is str and node.get("type") != "text" and (media := _media_type(node)):
            copy[key] = _in_base64(media, value, visit)
        elif is_data:
            copy[visit("", key)] = visited(value, visit, is_data=True, before=f'"{key[-_CONTEXT_CHARACTERS:]}": "')
        else:
            copy[key] = value if key in _UNTOUCHED else visited(value, visit, is_data=key in _TOOL_INPUT)
    return copy


def _is_signed(node: Json) -> bool:
    return node.get("type") in _SIGNED_TYPES and bool(node.get("signature") or node.get("data"))


def _media_type(node: Json) -> str:
    return next(filter(None, (as_text(node.get(key)) for key in _MEDIA_TYPE_KEYS)), "")


def _in_base64(media_type: str, data: str, visit: Visit) -> str:
    with suppress(ValueError):
        if _TEXT_MEDIA.match(media_type) and (new := visit("", old := base64.b64decode(data).decode())) != old:
            return base64.b64encode(to_utf8(new)).decode()
    return data


def _in_text(before: str, text: str, visit: Visit) -> str:
    """Tools' inputs and results are often JSON in a string, whose escapes would hide a secret from the rules."""
    if not (_STARTS_JSON.match(text) and "\\" in text and _is_json(text)):
        return visit(before, text)
    pieces, done = [], 0
    for literal in _LITERAL.finditer(text):
        if "\\" in literal[0]:
            start, old = literal.start(), loads(literal[0])
            new = _in_text(text[max(start - _CONTEXT_CHARACTERS, done) : start + 1], old, visit)
            spelled = literal[0] if new == old else json.dumps(new) if literal[0].isascii() else dumps(new)
            pieces += [visit("", text[done:start]), spelled]
            done = literal.end()
    return "".join([*pieces, visit("", text[done:])])


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except (ValueError, RecursionError):
        return False
    return True
