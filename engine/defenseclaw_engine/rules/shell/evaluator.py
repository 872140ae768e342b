"""Follows a line from program to program."""

import re

from defenseclaw_engine.paths import normal
from defenseclaw_engine.rules.shell import (
    files,
    interpreters,
    loose,
    network,
    printers,
    runners,
    tools,
    values,
    windows,
)
from defenseclaw_engine.rules.shell.script import Call, Script
from defenseclaw_engine.rules.shell.state import HANDLERS, Shell
from defenseclaw_engine.rules.shell.syntax import Walker
from defenseclaw_engine.wire.messages import Place

# Importing these fills the table of handlers.
_FAMILIES = (files, interpreters, network, printers, runners, tools, windows)

MAX_COMMAND_CHARACTERS = 1 << 20
MAX_CALLS = 5000
_MAX_DEPTH = 24
# Variables and nested shells can multiply a line, so the total that is followed is bounded too.
_MAX_GROWTH = 4 << 20
_DECORATED_NAME = re.compile(r"(?<=python)[\d.]+\Z|(?<=^pip)[\d.]+\Z|\.(?:exe|cmd|com|bat)\Z|(?<=^mkfs)\..*|(?<=.)@.*")


class TooComplex(Exception):
    pass


class Evaluator(Shell):
    def __init__(self, place: Place, cwd: str) -> None:
        super().__init__(place, cwd)
        self._depth, self._allowance = 0, _MAX_GROWTH

    def analyse(self, line: str) -> Script:
        line = values.defused(line)
        try:
            if len(line) > MAX_COMMAND_CHARACTERS:
                raise TooComplex
            self.run(line)
        except (TooComplex, RecursionError, MemoryError):
            self.script.calls.append(Call("", [], line, facts={"too-complex"}))
        self.script.touches = list(dict.fromkeys(self.script.touches))
        return self.script

    def run(self, text: str, stdin: str = "") -> str:
        self._spend(len(text))
        if windows.looks_like_windows(text):
            windows.run(self, text)
        printed, complete = Walker(self, text).run(stdin)
        if not complete:
            loose.run(self, text)
        return printed

    def invoke(self, argv: list[str], stdin: str, source: str) -> str:
        if not argv:
            return ""
        self._spend(sum(map(len, argv)))
        if self._depth > _MAX_DEPTH or len(self.script.calls) > MAX_CALLS:
            raise TooComplex
        call = Call(
            _DECORATED_NAME.sub("", argv[0].rpartition("/")[2].lower()), argv[1:], source, stdin, spelled=argv[0]
        )
        self.script.calls.append(call)
        self._depth += 1
        try:
            if "/" in argv[0] and (written := self.files.pop(normal(self.path(argv[0])), None)):
                self.run_as_code(call, written)
            elif not values.is_literal(argv[0]) and not values.without_origins(argv[0]).strip(values.UNKNOWN):
                self.run_as_code(call, argv[0])
            printed = HANDLERS.get(call.program, files.unknown_program)(self, call)
        finally:
            self._depth -= 1
        return values.derived_from(stdin, *call.args) if printed is None else printed

    def _spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise TooComplex
