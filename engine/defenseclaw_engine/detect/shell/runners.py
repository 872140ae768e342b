"""Programs whose job is to run something else."""

import itertools
import re
import shlex
from contextlib import suppress

from defenseclaw_engine.base.paths import normal, shortened
from defenseclaw_engine.detect.shell import options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

# For each wrapper: its options that take a value, and how many operands come before the command that it runs.
_PREFIXES = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --prompt --chdir", 0),
    "doas": ("-u -C", 0),
    "pkexec": ("--user", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n -p", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-o -f", 0),
    "exec": ("-a", 0),
    "strace": ("-e -o -p -s", 0),
    "nsenter": ("-t --target", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "chroot": ("--userspec", 1),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "npx": ("-p --package", 0),
    "uvx": ("--from --with -p --python", 0),
    "dotenv": ("-e -f", 0),
    **dict.fromkeys(("nohup", "setsid", "command", "builtin", "busybox", "toybox", "caffeinate", "unshare"), ("", 0)),
    **dict.fromkeys(
        ("bunx", "cross-env", "systemd-run", "proxychains", "unbuffer", "noglob", "wsl", "coproc"), ("", 0)
    ),
}
_ASSIGNMENT = re.compile(r"\w+=")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_NARROWS = re.compile(
    r"-(?:i?name|i?path|i?wholename|i?regex|i?lname|[acmB](?:time|min)|[ac]?newer\w*|size|empty|user|group|[ug]id|nouser"
    r"|nogroup|perm|inum|links|used|samefile|xtype)"
)


@handles(" ".join(_PREFIXES))
def prefix(shell: Shell, call: Call) -> str | None:
    valued, skipped = _PREFIXES[call.program]
    given = options.parse(call.args, valued, stop_at_operand=True)
    if call.program == "command" and given.has("-v -V"):
        return "".join(given.operands[:1])
    argv = given.operands[skipped:]
    for line in given.values("-S --split-string") if call.program == "env" else []:
        with suppress(ValueError):
            argv = shlex.split(line) + argv
    while argv and (argv[0] == "-" or _ASSIGNMENT.match(argv[0])):
        name, _, value = argv.pop(0).partition("=")
        shell.variables[name] = value
    if not argv:
        if call.program == "sudo" and given.has("-s -i"):
            return shell.run_as_code(call, call.input)
        return values.ENVIRONMENT if call.program == "env" else None
    folders = given.values("-C --chdir") if call.program == "env" else []
    with shell.subshell(shell.path(folders[0]) if folders else None):
        return shell.invoke(argv, call.input, call.source)


@handles("uv poetry pipenv pdm hatch bundle pnpm yarn npm bun conda direnv")
def project_runner(shell: Shell, call: Call) -> str | None:
    verb, *rest = call.args or [""]
    if verb in ("exec", "dlx", "x") or (verb == "run" and call.program not in ("npm", "pnpm", "yarn", "bun")):
        valued = "--with --python -p --project --directory --extra --group --env-file -n --name --package"
        return shell.invoke(options.parse(rest, valued, stop_at_operand=True).operands, call.input, call.source)
    if call.program in ("pnpm", "yarn", "bun") and verb not in ("rm", "install", "link", "unlink"):
        # Package managers also run a package's own command by name, as in `yarn prisma migrate reset`.
        shell.script.calls.append(Call(verb, rest, call.source))
    return None


@handles("sh bash zsh dash ksh ash fish csh tcsh")
def shell_program(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-o -O --rcfile --init-file", stop_at_operand=True)
    if given.has("-n"):
        return None
    if given.has("-c --command") and given.operands:
        code, *parameters = given.operands
        shell.variables |= {str(number): value for number, value in enumerate(parameters)}
        shell.variables |= dict.fromkeys("@*", " ".join(parameters[1:]))
    elif given.operands and given.operands[0] not in ("-", "/dev/stdin") and not given.has("-s"):
        code = shell.files.pop(normal(shell.path(given.operands[0])), "")
    else:
        return shell.run_as_code(call, call.input)
    with shell.subshell():
        return shell.run_as_code(call, code, lambda text: shell.run(text, call.input))


@handles("source .")
def source(shell: Shell, call: Call) -> str | None:
    path = normal(shell.path("".join(call.args[:1])))
    return shell.run_as_code(call, call.input if path == "/dev/stdin" else shell.files.pop(path, ""))


@handles("eval watch")
def joined(shell: Shell, call: Call) -> str | None:
    return shell.run_as_code(call, " ".join(options.parse(call.args, "-n --interval", stop_at_operand=True).operands))


@handles("su runuser script flock sg")
def with_command_option(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-c --command -u -w --timeout")
    if lines := given.values("-c --command"):
        return shell.run_as_code(call, lines[0])
    ahead = options.parse(call.args, "-u -w --timeout", stop_at_operand=True).operands
    return shell.invoke(ahead[call.program != "runuser" :], call.input, call.source)


@handles("trap alias at batch")
def later(shell: Shell, call: Call) -> str | None:
    definitions = [arg.partition("=")[2] for arg in call.args]
    for code in {"trap": call.args[:1], "alias": definitions}.get(call.program, [call.input]):
        shell.run_as_code(call, code)
    return ""


@handles("cd pushd set-location")
def change_folder(shell: Shell, call: Call) -> str | None:
    target = "".join(options.parse(call.args).operands[:1]) or "~"
    shell.cwd = shell.workspace.cwd if target == "-" else shortened(normal(shell.path(target)))
    return ""


@handles("read")
def read_variables(shell: Shell, call: Call) -> str | None:
    for name in options.parse(call.args, "-d -n -p -t -u").operands:
        shell.variables[name] = call.input.strip().partition("\n")[0] or values.UNKNOWN
    return ""


@handles("xargs parallel")
def for_each_input(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-I -J -n -P -L -d -s -E -a -j --max-args --max-procs", stop_at_operand=True)
    argv, items = given.operands or ["echo"], call.input.replace("\0", " ").split() or [values.UNKNOWN]
    if ":::" in argv:
        argv, items = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
    if call.program == "parallel" and len(argv) == 1:
        argv = ["sh", "-c", argv[0] if "{}" in argv[0] else f"{argv[0]} {{}}"]
    slot = "".join(given.values("-I -J")[:1]) or "{}"
    if not any(slot in word for word in argv):
        return shell.invoke(argv + items, "", call.source)
    return _run_for_each(shell, call, argv, slot, items)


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
