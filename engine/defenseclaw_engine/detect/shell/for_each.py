"""Programs that run a command for each file or item, such as `xargs` and `find`."""

import itertools
import re
import shlex
from contextlib import suppress

from defenseclaw_engine.detect.shell import options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_NARROWS = re.compile(
    r"-(?:i?name|i?path|i?wholename|i?regex|i?lname|[acmB](?:time|min)|[ac]?newer\w*|size|empty|user|group|[ug]id|nouser"
    r"|nogroup|perm|inum|links|used|samefile|xtype)"
)


@handles("xargs parallel")
def for_each_input(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-I -J -n -P -L -d -s -E -a -j --max-args --max-procs", stop_at_operand=True)
    by_line = call.program == "parallel" or given.has("-I -J -i -0 --null -d --delimiter --replace")
    argv, items = given.operands, _items_in(call.input, by_line=by_line) or [values.UNKNOWN]
    if ":::" in argv:
        argv, items = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
    if not argv and call.program == "parallel":
        return "".join([shell.run_as_code(call, item) for item in items])
    argv = argv or ["echo"]
    if call.program == "parallel" and len(argv) == 1:
        argv = ["sh", "-c", argv[0] if "{}" in argv[0] else f"{argv[0]} {{}}"]
    slot = "".join(given.values("-I -J")[:1]) or "{}"
    if not any(slot in word for word in argv):
        return shell.invoke(argv + items, "", call.source)
    return _run_for_each(shell, call, argv, slot, items)


def _items_in(text: str, *, by_line: bool) -> list[str]:
    if by_line:
        return [line.strip() for line in re.split(r"[\0\n]|\\0", text) if line.strip()]
    with suppress(ValueError):
        if '"' in text or "'" in text:
            return shlex.split(text)
    return text.replace("\0", " ").split()


def _run_for_each(shell: Shell, call: Call, argv: list[str], slot: str, items: list[str]) -> str:
    shell.spend(sum(word.count(slot) for word in argv) * sum(map(len, items)))
    commands = ([word.replace(slot, item) for word in argv] for item in dict.fromkeys(items))
    return "".join([shell.invoke(command, "", call.source) for command in commands])


@handles("find gfind")
def find(shell: Shell, call: Call) -> str | None:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P", "-E", "-x")]
    first = next((at for at, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    roots, tests = args[:first] or ["."], args[first:]
    names = [name for test, name in itertools.pairwise(tests) if test in ("-name", "-iname")]
    excludes = not {"!", "-not", "-prune"}.isdisjoint(tests)
    narrows = any(map(_FIND_NARROWS.fullmatch, tests)) and names != ["*"]
    endings = (
        [f"/{values.UNKNOWN}/{name}" for name in ([] if excludes else names) or [values.UNKNOWN]]
        if narrows
        else [f"/{values.UNKNOWN}*"]
    )
    shell.spend(len(roots) * sum(map(len, endings)) + len(endings) * sum(map(len, roots)))
    found = [root.rstrip("/") + ending for root in roots for ending in endings]
    printed = "".join(f"{path}\n" for path in found)
    if "-delete" in tests:
        shell.invoke(["rm", "-r", "--", *found], "", call.source)
    for at in (at for at, test in enumerate(tests) if test in _FIND_ACTIONS):
        end = next((end for end in range(at, len(tests)) if tests[end] in (";", "+")), len(tests))
        argv = tests[at + 1 : end]
        # `find -exec` runs the program on every file below a folder, which equals its recursive form.
        argv[1:1] = ["-R"] if argv[:1] in (["rm"], ["chmod"], ["chown"], ["shred"]) else []
        printed += _run_for_each(shell, call, argv, "{}", found)
    return printed


@handles("fd fdfind")
def fd(shell: Shell, call: Call) -> str | None:
    at = next((at for at, arg in enumerate(call.args) if arg in ("-x", "-X", "--exec", "--exec-batch")), len(call.args))
    roots = options.parse(call.args[:at], "-e -t -E -d --extension --type").operands[1:] or ["."]
    found = [f"{root}/{values.UNKNOWN}" for root in roots]
    return shell.invoke([*call.args[at + 1 :], *found], "", call.source) if call.args[at:] else "\n".join(found)
