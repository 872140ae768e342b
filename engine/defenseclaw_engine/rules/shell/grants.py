"""How much an "always allow" of one command covers."""

import hashlib
import re

from defenseclaw_engine.acp.frames import to_utf8
from defenseclaw_engine.rules.shell import files, interpreters, network, printers, runners, values, windows
from defenseclaw_engine.rules.shell.script import Call
from defenseclaw_engine.rules.shell.state import HANDLERS

_HARMLESS_RUNNERS = (runners.change_folder, runners.read_variables, runners.project_runner)
_RUNS_ANYTHING = (
    {
        program
        for program, handler in HANDLERS.items()
        if handler not in _HARMLESS_RUNNERS and handler.__module__ in (runners.__name__, interpreters.__name__)
    }
    | {program for program, handler in HANDLERS.items() if handler in (windows.host, network.ssh)}
    | {"awk", "gawk", "sed"}
)
_HAS_NO_SUBCOMMANDS = {
    program for program, handler in HANDLERS.items() if handler.__module__ in (files.__name__, printers.__name__)
} | {"cd", "pytest"}
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:-]*")


def grant_of(call: Call) -> str:
    """The program and its subcommand; for what can run anything, or is run in some special way, the exact words."""
    is_plain = (
        call.source.startswith(call.spelled) and values.is_literal(call.spelled) and "configured" not in call.facts
    )
    if call.program in _RUNS_ANYTHING or not is_plain:
        words = [call.spelled, *call.args, call.source.strip(), call.input]
    elif call.program in _HAS_NO_SUBCOMMANDS:
        words = [call.spelled]
    else:
        words = [call.spelled, *filter(_SUBCOMMAND.fullmatch, [arg for arg in call.args if arg[:1] != "-"][:1])]
    return hashlib.sha256(to_utf8("\0".join(words))).hexdigest()[:24]
