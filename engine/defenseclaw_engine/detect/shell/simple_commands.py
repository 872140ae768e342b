"""The commands in a script, with each word's position, for code that edits the script."""

import os
import re
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.detect.shell import parsing
from defenseclaw_engine.detect.shell.evaluator import Evaluator
from defenseclaw_engine.detect.shell.state import TooComplex
from defenseclaw_engine.detect.shell.syntax import EXPANSIONS, REDIRECTS, Walker
from defenseclaw_engine.model.workspace import Workspace

_HOME = re.compile(r'(?:~|"?\$HOME|"?\$\{HOME\})/')
_TILDE_IN_VALUE = re.compile(r"[^'\"]*=~")
_NOT_LITERAL = (*EXPANSIONS, "arithmetic_expansion", "process_substitution", "ansi_c_string", "array", "ERROR")


class Word(NamedTuple):
    # In bytes of UTF-8.
    start: int
    end: int
    text: str
    # With quotes taken off and a leading home folder filled in. None if only a shell can tell.
    value: str | None


def simple_commands(script: str) -> list[list[Word]]:
    """In the script's order. A command starts with its assignments, and ends at its first redirection."""
    source, shell = to_utf8(script), Evaluator(Workspace("/", home="~"), "/")
    walker = Walker(shell, source)

    def word(node: Node) -> Word:
        text = from_utf8(source[node.start_byte : node.end_byte])
        # The grammar can end a word early, as it does with `a$;`.
        is_whole = source[node.end_byte : node.end_byte + 1] in b" \t\n;&|)<>`"
        return Word(*node.byte_range, text, _literal_value(walker, node, text) if is_whole else None)

    try:
        commands = sorted(parsing.nodes(parsing.parse(shell, source), ("command",)), key=lambda node: node.start_byte)
        return [[word(part) for part in takewhile(_is_word, command.named_children)] for command in commands]
    except TooComplex:
        return []


def _is_word(node: Node) -> bool:
    return node.type not in REDIRECTS


def _literal_value(walker: Walker, node: Node, text: str) -> str | None:
    home = match[0] if (match := _HOME.match(text)) else ""
    if len(list(parsing.nodes(node, _NOT_LITERAL))) > home.count("$") or _TILDE_IN_VALUE.match(text):
        return None
    if assigned := node.child_by_field_name("value"):
        value = f"{text.partition('=')[0]}={walker.value(assigned)}"
    else:
        value = text if node.type == "variable_assignment" else walker.value(node)
    # The walker drops a lone `$` and replaces bytes that are not UTF-8, so such a word could not be written back.
    if value.count("$") != text.count("$") - home.count("$") or "\ufffd" in value:
        return None
    return os.path.expanduser(value) if home else value
