"""Tells what a shell line runs from what it only quotes."""

import os

import tree_sitter_bash
from tree_sitter import Language, Parser

from defenseclaw_engine.acp.frames import to_utf8
from defenseclaw_engine.paths import absolute
from defenseclaw_engine.rules.shell.script import Call, Script, Touch
from defenseclaw_engine.wire.messages import Place

_BASH = Language(tree_sitter_bash.language())


def analyse(line: str, cwd: str, place: Place) -> Script:
    script = Script()
    unvisited = [Parser(_BASH).parse(to_utf8(line)).root_node]
    while unvisited:
        node = unvisited.pop()
        unvisited += node.named_children
        if node.type == "command":
            source, *words = [(part.text or b"").decode(errors="replace") for part in (node, *node.named_children)]
            call = Call(os.path.basename(words[0]), [word.strip("'\"") for word in words[1:]], source)
            script.calls.append(call)
            if call.program == "rm":
                paths = (absolute(arg, cwd, place.home) for arg in call.args if not arg.startswith("-"))
                script.touches += [Touch("delete-tree", path, source) for path in paths]
    return script
