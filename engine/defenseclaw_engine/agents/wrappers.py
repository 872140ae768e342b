"""Sees through `env` and `sh -c` to the program that an entry launches, and puts another in its place."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from defenseclaw_engine.base.text import from_utf8, to_utf8

Argv = list[str]

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_MAX_DEPTH = 4


@dataclass(frozen=True)
class InnerCommand:
    argv: Argv
    # Set by wrappers that `rewrap` drops, so the entry has to take them over.
    env: dict[str, str] = field(default_factory=dict)
    # The entry's whole argv, with this in place of `argv`.
    rewrap: Callable[[Argv], Argv] = list
    # False if a shell would still expand something in `argv`.
    literal: bool = True


def unwrap(argv: Argv, depth: int = 0) -> Iterator[InnerCommand]:
    """Every program that the command line runs."""
    if not argv or depth > _MAX_DEPTH:
        return
    program = os.path.basename(argv[0])
    script_at = next((at + 1 for at, arg in enumerate(argv[:-1]) if at and re.fullmatch(r"-\w*c\w*", arg)), 0)
    if program == "env":
        yield from _unwrap_env(argv, depth)
    elif program in _SHELLS and script_at:
        yield from _unwrap_shell(argv, script_at, depth)
    elif " " in argv[0] and not os.path.exists(argv[0]) and (argv[0][0] != "/" or len(argv) == 1):
        # A whole command line in `command`, which the editor splits.
        with suppress(ValueError):
            yield from unwrap(shlex.split(argv[0]) + argv[1:], depth + 1)
    else:
        yield InnerCommand(argv)


def _unwrap_env(argv: Argv, depth: int) -> Iterator[InnerCommand]:
    at = 1
    while at < len(argv) and (argv[at].startswith("-") or _ASSIGNMENT.match(argv[at])):
        at += 2 if argv[at] in ("-u", "--unset", "-C", "--chdir") else 1
    assigned = dict(word.split("=", 1) for word in argv[1:at] if _ASSIGNMENT.match(word))
    for inner in unwrap(argv[at:], depth + 1):
        if len(assigned) == at - 1:
            yield InnerCommand(inner.argv, assigned | inner.env, inner.rewrap, inner.literal)
        else:
            yield _kept(inner, lambda wrapped: argv[:at] + wrapped)


def _unwrap_shell(argv: Argv, script_at: int, depth: int) -> Iterator[InnerCommand]:
    # Imported here, because the parser is slow to load and few entries have a script.
    from defenseclaw_engine.detect.shell.simple_commands import simple_commands

    source = to_utf8(argv[script_at])
    for words in simple_commands(argv[script_at]):
        first = next(
            (at for at, word in enumerate(words) if word.text != "exec" and not _ASSIGNMENT.match(word.text)), None
        )
        if first is None:
            continue
        values = [word.value for word in words]
        # A login shell, or a script that does more, sets up things that the agent needs. Such a shell stays.
        is_whole_script = source[words[0].start : words[-1].end] == source.strip()
        plain = argv[1:script_at] == ["-c"] and is_whole_script and None not in values
        spelled = [word.text if word.value is None else word.value for word in words]

        def splice(wrapped: Argv, start: int = words[first].start, end: int = words[-1].end) -> Argv:
            script = from_utf8(source[:start]) + shlex.join(wrapped) + from_utf8(source[end:])
            return [*argv[:script_at], script, *argv[script_at + 1 :]]

        for inner in unwrap(spelled[first:], depth + 1):
            if plain:
                assigned = dict(word.split("=", 1) for word in spelled[:first] if word != "exec")
                yield InnerCommand(inner.argv, assigned | inner.env, inner.rewrap, inner.literal)
            else:
                yield _kept(inner, splice, literal=None not in values[first:])


def _kept(inner: InnerCommand, wrap: Callable[[Argv], Argv], *, literal: bool = True) -> InnerCommand:
    return InnerCommand(
        inner.argv, {}, lambda argv: wrap(with_env(inner.env, inner.rewrap(argv))), literal and inner.literal
    )


def with_env(env: dict[str, str], argv: Argv) -> Argv:
    return ["/usr/bin/env", *(f"{name}={value}" for name, value in env.items()), *argv] if env else argv
