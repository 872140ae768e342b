"""Tells what a command said itself from the text that it only printed, which is no sign of a wall."""

import os
import re
import shlex
from collections.abc import Callable, Iterator

from defenseclaw_engine.base.paths import absolute

# An error is at one end of a long output.
_EDGE_CHARACTERS = 1 << 16
_MAX_COMMAND_CHARACTERS, _MAX_FILES = 1 << 14, 16
_PRINTS = re.compile(
    r"(?:z?cat|bat|tac|nl|head|tail|less|more|[efz]?grep|rg|ag|awk|jq|cut|uniq|sort|wc|diff|strings|echo|printf|ls|cd"
    r"|true|false|man|journalctl|dmesg|sed(?!.* -(?:\w*i|-in-place))|gh \w+ view|(?:docker|kubectl|podman)(?: compose)? logs"
    r"|git(?: --no-pager)? (?:log|show|diff|grep|blame|status))(?: |$)"
)
_LINE_NUMBER = re.compile(r"^\s*(?:[^\s:]+:)?\d+[:\t]")


def edges(output: str) -> str:
    return (
        output if len(output) < 2 * _EDGE_CHARACTERS else f"{output[:_EDGE_CHARACTERS]}\n{output[-_EDGE_CHARACTERS:]}"
    )


def folders_of(commands: list[str], cwd: str, home: str) -> list[str]:
    """Where a relative name may start, the likeliest first."""
    folders = [absolute(cwd, "/", home)]
    for words in _steps([command for command in commands if "cd " in command]):
        if words[0] == "cd" and len(words) == 2:
            folders.insert(0, absolute(re.sub(r"^\$\{?HOME\}?", "~", words[1]), folders[0], home))
    return folders[:_MAX_FILES]


def without_quoted(output: str, commands: list[str], read: Callable[[str], str]) -> str:
    steps, lines = list(_steps(commands)), output.splitlines()
    printers = [words for words in steps if _PRINTS.match(" ".join(words)) and ">" not in words]
    if steps and len(printers) == len(steps):
        own = tuple(f"{words[0]}: " for words in steps)
        own += ("fatal: ", "error: ", "warning: ") if "git: " in own else ()
        lines = [line for line in lines if line.startswith(own)]
    names = [word for words in printers for word in words[1:] if word and not word.startswith("-")]
    texts = [*commands, *map(read, names[:_MAX_FILES])]
    quoted = {line.strip() for text in texts for line in text.splitlines()}
    quoted |= {word for words in steps if words[0] in ("echo", "printf") for word in words}
    return "\n".join(line for line in lines if not {line.strip(), _LINE_NUMBER.sub("", line).strip()} & quoted)


def _steps(commands: list[str]) -> Iterator[list[str]]:
    """Roughly: the words of each program, with `>` where it writes a file."""
    for command in commands:
        line = re.sub(r"\d?>&\d|[\d&]?> ?/dev/null", "", command[:_MAX_COMMAND_CHARACTERS])
        lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError:
            words = ["sh"]
        step: list[str] = []
        for word in (*words, ";"):
            if word and not word.strip(";&|()"):
                yield from [[os.path.basename(step[0]), *step[1:]]] if step else []
                step = []
            else:
                step.append(">" if ">" in word and not word.strip("<>&|") else word)
