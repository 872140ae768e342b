"""Works out what a shell line would do, by passing each program that it runs to that program's handler."""

import re

from defenseclaw_engine.base.paths import normal
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.shell import (
    files,
    for_each,
    interpreters,
    network,
    parsing,
    printers,
    project_runners,
    runners,
    services,
    tools,
    values,
    windows,
)
from defenseclaw_engine.detect.shell.script import Call, Script, too_complex
from defenseclaw_engine.detect.shell.state import HANDLERS, STEP_COST, Shell, TooComplex
from defenseclaw_engine.detect.shell.stored_secrets import prints_stored_secret
from defenseclaw_engine.detect.shell.subcommands import vocabulary
from defenseclaw_engine.detect.shell.syntax import Walker
from defenseclaw_engine.model.workspace import Workspace

# Importing these fills the table of handlers.
_FAMILIES = (files, for_each, interpreters, network, printers, project_runners, runners, tools, windows)

MAX_COMMAND_CHARACTERS = 1 << 20
MAX_CALLS = 5000
_MAX_DEPTH = 24
# Their handlers follow only a part of what they can do.
_SERVICE_CLIENTS = vocabulary("aws gsutil gcloud rclone gh lftp uv poetry pdm hatch rye pnpm yarn npm bun deno lerna")
_DECORATED_NAME = re.compile(r"(?<=python)[\d.]+\Z|(?<=^pip)[\d.]+\Z|\.(?:exe|cmd|com|bat)\Z|(?<=^mkfs)\..*|(?<=.)@.*")


class Evaluator(Shell):
    def __init__(self, workspace: Workspace, cwd: str) -> None:
        super().__init__(workspace, cwd)
        self._running: list[Call] = []
        # They fetch a stored secret, which is harmless until the line prints it.
        self._fetchers: list[Call] = []

    def analyse(self, line: str) -> Script:
        script = self.script
        try:
            if len(line) > MAX_COMMAND_CHARACTERS:
                raise TooComplex
            if values.STORED in self.run(values.defused(line)):
                for call in self._fetchers:
                    call.facts.add("prints-secret")
        except (TooComplex, RecursionError, MemoryError):
            script.is_too_complex = True
        if script.is_too_complex:
            script.calls.append(too_complex(values.defused(line)))
        if script.is_too_complex or script.is_unparsed or not script.is_plain:
            for call in script.calls:
                call.exact_text = line
        script.touches = list(dict.fromkeys(script.touches))
        return script

    def run(self, text: str, stdin: str = "") -> str:
        if is_windows := windows.looks_like_windows(text):
            windows.run(self, text)
        printed, is_read = self._read(text, stdin, parsing.CUTS)
        self.script.is_too_complex |= not (is_read or is_windows)
        return printed

    def _read(self, text: str, stdin: str, cuts: tuple[re.Pattern[str], ...]) -> tuple[str, bool]:
        """What the text prints, and whether all of it could be read, whole or in pieces."""
        self.spend(len(text))
        source, cwd = to_utf8(text), self.cwd
        root = parsing.parse(self, source)
        try:
            printed = Walker(self, source).run(root, stdin)
            if not root.has_error:
                return printed, True
        except RecursionError:
            printed, self.script.is_too_complex = values.UNKNOWN, True
        self.script.is_unparsed = True
        if not cuts:
            return printed, False
        self.cwd, piped, is_read = cwd, stdin, True
        for piece, is_piped in parsing.pieces(parsing.without_documents(source, root), cuts[0]):
            output, is_piece_read = self._read(piece, piped, cuts[1:])
            piped, is_read = output if is_piped else stdin, is_read and is_piece_read
        return printed, is_read

    def invoke(self, argv: list[str], stdin: str, source: str) -> str:
        self.spend(STEP_COST + sum(map(len, argv)) + len(argv) + len(stdin) + len(source))
        if not argv:
            return ""
        if len(self._running) > _MAX_DEPTH or len(self.script.calls) > MAX_CALLS:
            raise TooComplex
        call = Call(
            _DECORATED_NAME.sub("", argv[0].rpartition("/")[2].lower()), argv[1:], source, stdin, spelled=argv[0]
        )
        self.script.calls.append(call)
        # What a wrapper runs, perhaps as root or on another machine, is granted only along with the wrapper.
        call.exact_text, call.project = self._running[0].source if self._running else "", self.workspace.cwd
        self._running.append(call)
        try:
            if "/" in argv[0] and (written := self.files.pop(normal(self.path(argv[0])), None)):
                self.run_as_code(call, written)
            elif not values.is_literal(argv[0]) and not values.without_origins(argv[0]).strip(values.UNKNOWN):
                self.run_as_code(call, argv[0])
            printed = HANDLERS.get(call.program, project_runners.unknown_program)(self, call)
        finally:
            self._running.pop()
        if printed == values.ENVIRONMENT and (call.program != "set" or not call.args):
            self.show_loaded()
        is_understood = call.program in HANDLERS and call.program not in _SERVICE_CLIENTS
        services.note_facts(call, is_understood=is_understood)
        if prints_stored_secret(call, is_understood=is_understood):
            self._fetchers.append(call)
            return values.derived_from(values.STORED, printed or "")
        # A program that is given a secret is taken to use it, and not to print it.
        return values.derived_from(stdin, *call.args).replace(values.STORED, "") if printed is None else printed
