"""What the sandbox must open for a call, and how the call changes each path, which decides how little is enough."""

import os
import re
from collections.abc import Iterator

from defenseclaw_engine.base.paths import MAX_GLOB_MATCHES, absolute
from defenseclaw_engine.base.text import from_utf8
from defenseclaw_engine.detect.inspection import Inspection
from defenseclaw_engine.detect.shell import options
from defenseclaw_engine.detect.shell.script import Call, Script, Touch
from defenseclaw_engine.detect.shell.values import is_literal, without_origins
from defenseclaw_engine.model.subject import Activity
from defenseclaw_engine.model.verdict import Change, Needs, Write

_MAX_READS, _MAX_WRITES = 256, 2 * MAX_GLOB_MATCHES
_READS = ("read", "upload", "mount")
_COPIERS = ("cp", "mv", "install", "ln", "rsync", "scp")
# These open the file that they are given. Others may put a new file in its place.
_WRITE_IN_PLACE = ("echo", "printf", "cat", "tee", "truncate", "dd", "touch", "tar", "curl")
_NO_CLOBBER = re.compile(r"noclobber|\bset -\w*C")
_GIT_CONFIG_CHANGES = "--unset --unset-all --remove-section --edit -e"


def needs_of(inspection: Inspection, activity: Activity) -> Needs:
    writes = [
        Write(path, "remove" if touch.access == "delete-tree" else "replace")
        for touch in inspection.touches
        if not touch.source and touch.access not in _READS
        for path in (*inspection.real_paths(touch), touch.path)
    ]
    for script, command in zip(inspection.scripts, activity.commands, strict=True):
        writes += _of_script(script, from_utf8(command), inspection)
        writes += _unnamed(script, from_utf8(activity.cwd), activity.workspace.home)
    reads = [
        _sendable(_known_part(path))
        for touch in inspection.touches
        if touch.access in _READS
        for path in inspection.real_paths(touch)
    ]
    elevates = any(
        call.program in ("sudo", "doas", "pkexec", "su") for script in inspection.scripts for call in script.calls
    )
    unique = dict.fromkeys(Write(_sendable(path), change) for path, change in writes)
    return Needs(tuple(unique)[:_MAX_WRITES], tuple(dict.fromkeys(reads))[:_MAX_READS], elevates)


def _of_script(script: Script, line: str, inspection: Inspection) -> Iterator[Write]:
    calls, made = {call.source: call for call in script.calls}, set[str]()
    for touch in (touch for touch in script.touches if touch.access not in _READS):
        call = calls.get(touch.source) or Call("", [], touch.source)
        change, paths = _change(touch, call), inspection.real_paths(touch)
        if change == "create" and touch.path not in made and _may_look_first(touch, line):
            change = "write"
        elif change == "create":
            made.add(touch.path)
        # A glob comes before its matches.
        for path in paths[1:] or paths:
            yield _write(without_origins(path), change, call)
        if change == "replace" and is_literal(touch.path) and paths[1:] == [] and paths != [touch.path]:
            # `sed -i` and `mv` put a file in a link's place. `ln -n` does so even for a link to a folder.
            is_relinked = call.program == "ln" and options.parse(call.args).has("-n -T --no-dereference")
            yield Write(touch.path, "remove" if is_relinked else change)


def _change(touch: Touch, call: Call) -> Change:
    given = options.parse(call.args)
    if touch.access in ("delete", "delete-tree", "move"):
        # These empty a folder, and leave it in its place.
        return "write" if touch.path.endswith("/.") or call.program == "rsync" else "remove"
    if touch.access in ("permit", "permit-tree"):
        return "write"
    if call.program == "mkdir":
        return "make-folder" if given.has("-p --parents") and not given.has("-m --mode") else "replace"
    if call.program == "cp" and not given.flags:
        return "create"
    is_redirection = not any(os.path.basename(touch.path) in word for word in (*call.args, call.input))
    return (
        "create" if call.program in _WRITE_IN_PLACE or (is_redirection and call.program not in _COPIERS) else "replace"
    )


def _may_look_first(touch: Touch, line: str) -> bool:
    """`test -e file || echo > file` would do nothing if the file were made for it."""
    # A redirection's source can be a whole list of commands.
    earlier = line[: max(line.find(touch.source), 0) + max(touch.source.rfind("&&"), touch.source.rfind("||"), 0)]
    return os.path.basename(touch.path) in earlier or bool(_NO_CLOBBER.search(line))


def _write(path: str, change: Change, call: Call) -> Write:
    if is_literal(path):
        return Write(path, change)
    if change == "create" and call.program not in _COPIERS and is_literal(folder := os.path.dirname(path)):
        # A name such as `log-$(date)` is a new one, and needs no file that is there already.
        return Write(f"{folder}/*", "replace")
    return Write(_known_part(path), "write")


def _unnamed(script: Script, cwd: str, home: str) -> Iterator[Write]:
    """Changes that no rule asks about, and that the walls would stop all the same."""
    stays = not any(call.program in ("cd", "pushd") for call in script.calls)
    for call in (call for call in script.calls if call.program in ("git", "rmdir")):
        given = options.parse(call.args)
        words = [call.program, *given.operands]
        if words[:2] == ["git", "config"] and given.has("--global"):
            is_query = any(flag.startswith("--get") for flag, _ in given.flags) or words[2:3] == ["get"]
            if given.has(_GIT_CONFIG_CHANGES) or (len(words) > 3 and not is_query):
                yield Write(f"{home}/.gitconfig", "replace")
        removed = words[1:] if call.program == "rmdir" else words[3:] * (words[1:3] == ["worktree", "remove"])
        for word in removed:
            if is_literal(word) and (stays or word.startswith(("/", "~"))):
                yield Write(absolute(word, cwd, home), "remove")


def _known_part(path: str) -> str:
    while not is_literal(path):
        path = os.path.dirname(path)
    return path


def _sendable(path: str) -> str:
    return path.encode(errors="replace").decode()
