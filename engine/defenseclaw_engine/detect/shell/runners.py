"""Wrappers and shells, whose job is to run something else, and the builtins that change a shell's state."""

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
    "npx": ("-p --package -c --call -w --workspace", 0),
    "uvx": ("--from --with -p --python", 0),
    "dotenv": ("-e -f -v -c", 0),
    "envchain": ("", 1),
    **dict.fromkeys(("nohup", "setsid", "command", "builtin", "busybox", "toybox", "caffeinate", "unshare"), ("", 0)),
    **dict.fromkeys(
        ("bunx", "pnpx", "cross-env", "systemd-run", "proxychains", "unbuffer", "noglob", "wsl", "coproc"), ("", 0)
    ),
}
_ASSIGNMENT = re.compile(r"\w+=")


@handles(" ".join(_PREFIXES))
def prefix(shell: Shell, call: Call) -> str | None:
    valued, skipped = _PREFIXES[call.program]
    given = options.parse(call.args, valued, stop_at_operand=True)
    if call.program == "command" and given.has("-v -V"):
        return "".join(given.operands[:1])
    argv = given.operands[skipped:]
    if call.program == "npx" and (lines := given.values("-c --call")):
        return shell.run_as_code(call, lines[0])
    for line in given.values("-S --split-string") if call.program == "env" else []:
        with suppress(ValueError):
            argv = shlex.split(line) + argv
    while argv and (argv[0] == "-" or _ASSIGNMENT.match(argv[0])):
        name, _, value = argv.pop(0).partition("=")
        shell.variables[name] = value
    if call.program == "dotenv" and argv[:1] == ["run"]:
        argv = argv[1 + (argv[1:2] == ["--"]) :]
    if not argv:
        if call.program == "sudo" and given.has("-s -i"):
            return shell.run_as_code(call, call.input)
        return values.ENVIRONMENT if call.program == "env" else None
    folders = given.values("-C --chdir") if call.program == "env" else []
    with shell.subshell(shell.path(folders[0]) if folders else None):
        return shell.invoke(argv, call.input, call.source)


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
