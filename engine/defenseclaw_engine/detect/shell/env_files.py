"""`export $(cat .env | xargs)` only sets variables, as `source` does, so it does not count as reading secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from defenseclaw_engine.detect.shell.state import Shell

_FILTERS = {"cat", "grep", "egrep", "sed", "awk", "cut", "tr", "head", "tail", "sort", "xargs", "echo", "envsubst"}
_REDIRECTS_OUTPUT = re.compile(r">(?!\s*/dev/null)|/dev/(?:std|tty|fd)|\s(?:-t|--verbose)\s")
_LISTS_VARIABLES = re.compile(r"\w+(?:\s+-\w+)*\s*\Z|\w+\s+-\w*p")


@contextmanager
def loading_variables(shell: Shell, declaration: str) -> Iterator[None]:
    """Sets aside the declaration's reads of `.env` files, if their content can only end up in variables."""
    script = shell.script
    touches, calls = len(script.touches), len(script.calls)
    yield
    if _LISTS_VARIABLES.match(declaration):
        shell.show_loaded()
    elif not _REDIRECTS_OUTPUT.search(declaration) and all(call.program in _FILTERS for call in script.calls[calls:]):
        made, script.touches[touches:] = script.touches[touches:], []
        for touch in made:
            is_loaded = touch.access == "read" and os.path.basename(touch.path).startswith(".env")
            (shell.loaded if is_loaded else script.touches).append(touch)
