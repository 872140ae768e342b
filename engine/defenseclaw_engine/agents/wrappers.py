"""Sees through `env` and `sh -c` to the program that an entry launches, and puts another in its place."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

Argv = list[str]

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WORD = r"""(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
_SIMPLE_COMMAND = re.compile(rf"(?!\d[<>]){_WORD}(?:[ \t]+(?!\d[<>]){_WORD})*")
_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/)")
_MAX_DEPTH = 4


@dataclass(frozen=True)
class Inner:
    argv: Argv
    # Set by wrappers that `rewrap` drops, so the entry has to take them over.
    env: dict[str, str] = field(default_factory=dict)
    # The entry's whole argv, with this in place of `argv`.
    rewrap: Callable[[Argv], Argv] = list
    # False if a shell would still expand something in `argv`.
    literal: bool = True


def unwrap(argv: Argv, depth: int = 0) -> Iterator[Inner]:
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
        yield Inner(argv)


def _unwrap_env(argv: Argv, depth: int) -> Iterator[Inner]:
    at = 1
    while at < len(argv) and (argv[at].startswith("-") or _ASSIGNMENT.match(argv[at])):
        at += 2 if argv[at] in ("-u", "--unset", "-C", "--chdir") else 1
    assigned = dict(word.split("=", 1) for word in argv[1:at] if _ASSIGNMENT.match(word))
    for inner in unwrap(argv[at:], depth + 1):
        if len(assigned) == at - 1:
            yield Inner(inner.argv, assigned | inner.env, inner.rewrap, inner.literal)
        else:
            yield _kept(inner, lambda wrapped: argv[:at] + wrapped)


def _unwrap_shell(argv: Argv, script_at: int, depth: int) -> Iterator[Inner]:
    script = argv[script_at]
    for command in _SIMPLE_COMMAND.finditer(script):
        words = list(re.compile(_WORD).finditer(script, *command.span()))
        first = next(
            (at for at, word in enumerate(words) if not (_ASSIGNMENT.match(word[0]) or word[0] == "exec")), None
        )
        if first is None:
            continue
        values = [_value_of(word[0]) for word in words]
        # A login shell, or a script that does more, sets up things that the agent needs. Such a shell stays.
        plain = argv[1:script_at] == ["-c"] and command[0] == script.strip() and None not in values
        spelled = [word[0] if value is None else value for word, value in zip(words, values, strict=True)]

        def splice(wrapped: Argv, start: int = words[first].start(), end: int = command.end()) -> Argv:
            return [*argv[:script_at], script[:start] + shlex.join(wrapped) + script[end:], *argv[script_at + 1 :]]

        for inner in unwrap(spelled[first:], depth + 1):
            if plain:
                assigned = dict(word.split("=", 1) for word in spelled[:first] if word != "exec")
                yield Inner(inner.argv, assigned | inner.env, inner.rewrap, inner.literal)
            else:
                yield _kept(inner, splice, literal=None not in values[first:])


def _kept(inner: Inner, wrap: Callable[[Argv], Argv], *, literal: bool = True) -> Inner:
    return Inner(inner.argv, {}, lambda argv: wrap(with_env(inner.env, inner.rewrap(argv))), literal and inner.literal)


def with_env(env: dict[str, str], argv: Argv) -> Argv:
    return ["/usr/bin/env", *(f"{name}={value}" for name, value in env.items()), *argv] if env else argv


def _value_of(word: str) -> str | None:
    """None if only a shell can tell."""
    quote = '"' if word.startswith('"$') else ""
    home = _HOME.match(word, len(quote))
    rest = quote + word[home.end() :] if home else word
    if re.search(r"[$`]|(?<==)~", re.sub(r"'[^']*'|\\.", "", rest)):
        return None
    return (os.path.expanduser("~") if home else "") + "".join(shlex.split(rest))
