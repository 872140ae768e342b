"""One entry for several machines: a shell line that runs the first launch whose files are there.

A guard's command line is full of one machine's paths. Rewriting it on a second machine would stop the first as soon as
the settings file synced back.
"""

import os
import re
import shlex
from dataclasses import dataclass

_SHELL = ["/bin/sh", "-c"]
_SCRIPT_NAME = "defenseclaw-machines"
_NO_MATCH = "echo 'This entry is not set up on this machine; run: defenseclaw acp adopt' >&2; exit 1"
# One word, as `shlex.quote` writes it.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*+'|"'")++"""
_LAUNCH = re.compile(rf'test -e ({_WORD}) && test -e ({_WORD}) && test -e ({_WORD}) && exec ((?:{_WORD} )++)"\$@"; ')


@dataclass(frozen=True)
class MachineLaunch:
    # The guard, its lock and the agent.
    files: tuple[str, ...]
    argv: list[str]


def join(launches: list[MachineLaunch]) -> list[str]:
    if len(launches) == 1:
        return launches[0].argv
    return [*_SHELL, "".join(map(_step, launches)) + _NO_MATCH, _SCRIPT_NAME]


def _step(launch: MachineLaunch) -> str:
    tests = "".join(f"test -e {shlex.quote(file)} && " for file in launch.files)
    return f'{tests}exec {shlex.join(launch.argv)} "$@"; '


def split(argv: list[str]) -> list[MachineLaunch]:
    """Empty unless `join` wrote exactly this, since any other script may do more than it seems to."""
    if argv[:2] != _SHELL or argv[3:] != [_SCRIPT_NAME]:
        return []
    launches, at = [], 0
    while step := _LAUNCH.match(argv[2], at):
        *files, words = map(shlex.split, step.groups())
        launches.append(MachineLaunch(tuple(file for (file,) in files), words))
        at = step.end()
    return launches if len(launches) > 1 and join(launches) == argv else []


def local(launches: list[MachineLaunch]) -> MachineLaunch:
    """The one that the shell runs here; failing that, the one that lacks least."""
    return max(launches, key=lambda launch: sum(map(os.path.exists, launch.files)))
