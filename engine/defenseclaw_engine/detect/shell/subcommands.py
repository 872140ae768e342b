"""Reads a command line as most service tools mean it: a few words, among them a verb and a resource."""

import re
from typing import NamedTuple

from defenseclaw_engine.detect.shell.script import Call

_MAX_WORDS, _MAX_ARGS = 6, 200
_PARTS = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_IS_WORD = re.compile(r"[A-Za-z][\w:.-]{0,60}").fullmatch
# These take no value, so the word after one is not its value.
_IS_SWITCH = re.compile(
    r"--?(?:[yvqf]|yes|force|verbose|quiet|debug|json|insecure|no-\S+|non-?interactive|\S+=.*)"
).fullmatch
# After an unknown option, one of these is still the verb.
_NO_VALUES = ("delete", "destroy", "purge", "revoke", "publish")
_TAKE_ANY_TEXT = (
    "-k",
    "-t",
    "-m",
    "-g",
    "-e",
    "-p",
    "--grep",
    "--filter",
    "--name",
    "--message",
    "--title",
    "--query",
    "--event",
    "--verb",
)
_ONLY_SHOWS = re.compile(
    r"--?(?:help|dry-?run(?:=(?:true|client|server))?|what-?if|preview|pretend|simulate|noop)", re.IGNORECASE
)


class Line(NamedTuple):
    # The operands in front, each split into its parts in lower case: `delete-db-instance`, `pg:reset`, `deleteUser`.
    words: list[list[str]]
    operands: list[str]
    # Without their values.
    flags: set[str]

    def first(self, wanted: frozenset[str]) -> tuple[int, str] | None:
        """The position of the first word that has such a part, and that part."""
        return next(((at, part) for at, word in enumerate(self.words) for part in word if part in wanted), None)

    def parts(self, end: int | None = None) -> set[str]:
        return {part for word in self.words[:end] for part in word}


def vocabulary(words: str) -> frozenset[str]:
    """`key(s)` stands for both forms."""
    return frozenset(form for word in words.split() for form in (word.partition("(")[0], re.sub("[()]", "", word)))


def line_of(call: Call) -> Line | None:
    """None if it only prints help or rehearses."""
    args = call.args[: call.args.index("--")] if "--" in call.args else call.args
    # Anywhere but at the end, `-h` names a host.
    only_shows = args[-1:] == ["-h"] or any(map(_ONLY_SHOWS.fullmatch, args[:_MAX_ARGS]))
    if only_shows and not any(arg.startswith("--no-dry") for arg in args):
        return None
    operands, flags, option = [], set(), ""
    for arg in args[:_MAX_ARGS]:
        if arg.startswith("-"):
            flags.add(arg.partition("=")[0].lower())
        elif not option or (arg in _NO_VALUES and option not in _TAKE_ANY_TEXT):
            operands.append(arg)
        option = arg if arg.startswith("-") and not _IS_SWITCH(arg) else ""
    words = [
        parts_of(word) if _IS_WORD(word) and not re.search(r"\.\w{1,4}\Z", word) else []
        for word in operands[:_MAX_WORDS]
    ]
    return Line(words, operands, flags)


def parts_of(word: str) -> list[str]:
    return [part.lower() for part in _PARTS.findall(word)]
