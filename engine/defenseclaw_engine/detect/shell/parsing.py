"""Runs the bash parser within a fixed amount of work, and cuts text that it rejects into pieces that it may accept."""

import itertools
import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from defenseclaw_engine.detect.shell.state import STEP_COST, Shell

_BASH = Language(tree_sitter_bash.language())
# On some inputs the parser reads the same bytes again and again, so each read is charged to the work allowance.
_READ_BYTES = 256
_READ_COST = 48
# The parser's memory grows with the square of a pipeline's length.
_MAX_PIPES = 1000
_PIPE = re.compile(rb"\|")
_TEXT_NODES = ("heredoc_body", "heredoc_content", "string_content", "raw_string", "ansi_c_string", "comment")
_ONE_LINE_NODES = ("command", "declaration_command", "unset_command", "file_redirect", "redirected_statement")
_LINE_END = re.compile(rb"(?:[ \t\r]|\\\n)*+(?:#[^\n]*+)?\n")

_QUOTED = r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\""""
# Ways to cut text that the parser rejects, coarsest first. Group 1 is a piece, and group 2 a pipe after it.
CUTS = (
    re.compile(rf"""\s*+(?:#[^\n]*|((?:{_QUOTED}|[<>|]&|(?<=\S)#|[^;&\n#])++)())?""", re.DOTALL),
    re.compile(rf"""\s*+((?:{_QUOTED}|[<>]&|[^|()`'"\\])*+)(\|?)""", re.DOTALL),
)
_LEADING_KEYWORDS = re.compile(r"(?:(?:if|then|else|elif|fi|do|done|while|until|for|case|esac|[!{}])(?:\s+|\Z))*+")
# Positions of characters that bash reads literally, and that the grammar misreads unless they are escaped.
_MISREAD = re.compile(r"""\A(?=\{|\w+@)|(?<![\\$])(?=\$[^\w{(@*#?!$'"-])""")
_DANGLING = " \t\r\n<>$"


def parse(shell: Shell, source: bytes) -> Node:
    """The parser may be given a copy with single bytes changed, so a node's text is to be read from `source`."""
    pipes = _pipes_to_show(shell, source)
    shown = bytearray(source if pipes is None else source.replace(b"|", b"&"))
    for at in pipes or ():
        shown[at] = source[at]
    root = _parse(shell, bytes(shown))
    while b"\n" in shown and _end_swallowed_lines(shown, root):
        root = _parse(shell, bytes(shown))
    if pipes is not None and not set(pipes).issuperset(_pipes_in_code(source, root)):
        shell.script.is_too_complex = True
    return root


def _pipes_to_show(shell: Shell, source: bytes) -> list[int] | None:
    """The positions of the pipes that the parser may see, or None for all. A `|` in quoted text is not counted."""
    if source.count(b"|") <= _MAX_PIPES:
        return None
    pipes = _pipes_in_code(source, _parse(shell, source.replace(b"|", b" ")))
    shell.spend(len(pipes) * STEP_COST * 10)
    return pipes[:_MAX_PIPES]


def _end_swallowed_lines(shown: bytearray, root: Node) -> bool:
    """After `a | b | c`, or before `\\d`, the grammar can take the next line for more arguments. A `;` stops that."""
    before = bytes(shown)
    for node in nodes(root, _ONE_LINE_NODES):
        for left, right in itertools.pairwise(child for child in node.children if child.type != "comment"):
            if gap := _LINE_END.match(before, left.end_byte, right.start_byte + 1):
                shown[gap.start() : gap.end()] = b";".rjust(len(gap[0]))
    return shown != before


def _parse(shell: Shell, source: bytes) -> Node:
    def read(at: int, _: object) -> bytes:
        shell.allowance -= _READ_COST
        return source[at : at + _READ_BYTES] if shell.allowance > 0 else b""

    root = Parser(_BASH).parse(read).root_node
    shell.spend(0)
    return root


def _pipes_in_code(source: bytes, root: Node) -> list[int]:
    code = _blanked(source, _leaves(root, _TEXT_NODES))
    return [pipe.start() for pipe in _PIPE.finditer(code)]


def nodes(root: Node, kinds: tuple[str, ...]) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        waiting += (node := waiting.pop()).named_children
        if node.type in kinds:
            yield node


def _leaves(root: Node, kinds: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """The spans of these kinds of node, without the expansions inside them."""
    for node in nodes(root, kinds):
        edges = [node.start_byte, *(edge for child in node.named_children for edge in child.byte_range), node.end_byte]
        yield from zip(edges[::2], edges[1::2], strict=True)


def _blanked(source: bytes, spans: Iterator[tuple[int, int]]) -> bytearray:
    blanked = bytearray(source)
    for start, end in spans:
        blanked[start:end] = b" " * (end - start)
    return blanked


def without_documents(source: bytes, root: Node) -> str:
    """Here-documents are not commands, so they are taken out before a text is cut."""
    spans = _leaves(root, ("heredoc_body", "heredoc_content")) if b"<<" in source else iter(())
    return re.sub(r"<<-?(?!<)", "< ", _blanked(source, spans).decode(errors="replace").replace("<<<", "<"))


def pieces(text: str, cut: re.Pattern[str]) -> Iterator[tuple[str, bool]]:
    """Each piece, and whether what it prints is piped into the next."""
    for match in cut.finditer(text):
        if piece := _LEADING_KEYWORDS.sub("", match[1] or "", 1).rstrip(_DANGLING):
            yield _MISREAD.sub(r"\\", piece), bool(match[2])
