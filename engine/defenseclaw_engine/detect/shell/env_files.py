"""Uses of a `.env` file that show no value: setting variables from it, as `source` does, and listing its names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from defenseclaw_engine.detect.shell import values
from defenseclaw_engine.detect.shell.script import Call, Touch
from defenseclaw_engine.detect.shell.state import Shell

_FILTERS = {"cat", "grep", "egrep", "sed", "awk", "cut", "tr", "head", "tail", "sort", "xargs", "echo", "envsubst"}
_REDIRECTS_OUTPUT = re.compile(r">(?!\s*/dev/null)|/dev/(?:std|tty|fd)|\s(?:-t|--verbose)\s")
_LISTS_VARIABLES = re.compile(r"\w+(?:\s+-\w+)*\s*\Z|\w+\s+-\w*p")
# Each sees the arguments with a space on both sides of each.
_KEEPS_NAMES = {
    "cut": re.compile(r"(?!.*--complement)(?=.* (?:-d ?|--delimiter[ =])= )(?=.* (?:-f ?|--fields[ =])1 )"),
    "sed": re.compile(
        r" (?:-[Ern] )*(?:-e )?(?:/\^[^/]*/d; ?)*s([/|#])(?:=\.[*+]\$?\1[^&\\]*?"
        r"|\^?\\?\(\[\^=\][*+]\\?\)=\.\*\$?\1\\1[^&\\]*?)\1[gp]* (?!-e)"
    ),
    "awk": re.compile(r" -F ?= (?:!?/[^/]*/|NF\b|[ &|>\d])*\{ ?print \$1(?: ?\"[^\"]*\")?;? ?\} "),
    "grep": re.compile(
        r"(?=.* -[EP]*o[EP]* ).* \^(?:\[(?:\^#?=#?|[\w-]+|\[:alnum:\]_)\][*+]?|\\w[*+])+(?:=|\(\?==\))? "
    ),
}


def _is_env_file(touch: Touch) -> bool:
    name = os.path.basename(touch.path)
    return touch.access == "read" and (name.startswith(".env") or name.endswith(".env"))


def forget_if_only_names(shell: Shell, call: Call, text: str) -> bool:
    """Takes back the reads behind `text`, if this filter keeps only the names and nothing before it shows more."""
    pattern, script = _KEEPS_NAMES.get(call.program), shell.script
    if not (pattern and (paths := values.files_in(text)) and pattern.match(f" {' '.join(call.args)[:500]} ")):
        return False
    reads = script.touches[-len(paths) :]
    first = max(
        (at for at, earlier in enumerate(script.calls) if reads and earlier.source == reads[0].source), default=0
    )
    is_piped = all(
        each.program in _FILTERS and not _REDIRECTS_OUTPUT.search(each.source) for each in script.calls[first:-1]
    )
    if is_forgotten := is_piped and [touch.path for touch in reads if _is_env_file(touch)] == paths:
        del script.touches[-len(paths) :]
    return is_forgotten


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
            (shell.loaded if _is_env_file(touch) else script.touches).append(touch)
