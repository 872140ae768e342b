"""Some agents give their model one tool that runs JavaScript, which calls the real tools."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.providers.format import Call

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_TEXTS = ("string", "template_string")
_MAX_DEPTH = 8


class _Inner(NamedTuple):
    call: Call
    # The literals that its input is made of.
    literals: list[Node]


class Script:
    def __init__(self, code: str) -> None:
        self._source = to_utf8(code)
        self._nodes = list(_walk(Parser(_JAVASCRIPT).parse(self._source).root_node))
        self._values: dict[str, list[Node]] = {}
        for node in self._nodes:
            if node.type == "variable_declarator" and (value := node.child_by_field_name("value")):
                self._values.setdefault(self._text(node.children[0]), []).append(value)
        self._inner = [self._inner_call(node) for node in self._nodes if node.type == "call_expression"]

    @property
    def calls(self) -> list[Call]:
        """Of any function. What is computed at run time is left out of an input."""
        return [inner.call for inner in self._inner if inner.call.input]

    def with_texts(self, change: Callable[[str, list[Call]], str]) -> str:
        """With each literal changed, given the calls that it goes to."""
        pieces, done, users = [], 0, dict[int, list[Call]]()
        for inner in self._inner:
            for node in inner.literals:
                users.setdefault(node.start_byte, []).append(inner.call)
        for node in self._nodes:
            if node.type in _TEXTS and node.start_byte >= done:
                is_plain = not any(child.type == "template_substitution" for child in node.children)
                if is_plain and (new := change(old := self._literal(node), users.get(node.start_byte, []))) != old:
                    pieces += [self._source[done : node.start_byte], json.dumps(new).encode()]
                    done = node.end_byte
        return from_utf8(b"".join([*pieces, self._source[done:]]))

    def _inner_call(self, node: Node) -> _Inner:
        callee, arguments, literals = node.children[0], node.child_by_field_name("arguments"), list[Node]()
        name = self._text(callee.child_by_field_name("property") or callee.child_by_field_name("index") or callee)
        first = (
            next((child for child in arguments.named_children if child.type != "comment"), None) if arguments else None
        )
        return _Inner(Call("", name.strip("\"'"), self._value(first, literals, 0)), literals)

    def _value(self, node: Node | None, literals: list[Node], depth: int) -> Any:
        if node is None or depth > _MAX_DEPTH:
            return None
        if node.type in _TEXTS:
            literals.append(node)
            return self._literal(node)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._value(self._values.get(self._text(node), [None])[-1], literals, depth + 1)
        if node.type == "array":
            return [self._value(child, literals, depth + 1) for child in node.named_children]
        if node.type == "binary_expression":
            sides = [self._value(child, literals, depth + 1) for child in node.named_children]
            return "".join(side if type(side) is str else "${unknown}" for side in sides)
        if node.type != "object":
            return None
        members = (
            (child.child_by_field_name("key") or child, child.child_by_field_name("value") or child)
            for child in node.named_children
        )
        return {self._text(key).strip("\"'"): self._value(value, literals, depth + 1) for key, value in members}

    def _literal(self, node: Node) -> str:
        """A template's `${name}` stays, which to the shell is a variable with an unknown value."""
        text = _ESCAPE.sub(_unescaped, self._text(node)[1:-1])
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def _text(self, node: Node) -> str:
        return from_utf8(self._source[node.start_byte : node.end_byte])


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _CONTROLS.get(escape[4], escape[4])


def _walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)
