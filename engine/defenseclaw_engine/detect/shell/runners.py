"""Programs whose job is to run something else."""

import itertools
import re
import shlex
from contextlib import suppress

from defenseclaw_engine.base.paths import normal, shortened
from defenseclaw_engine.detect.shell import files, options, services, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles
from defenseclaw_engine.detect.shell.subcommands import vocabulary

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
_RUNNER_VALUES = (
    "--with --python -p --project --directory --extra --group --env-file -n --name --package --filter -F --dir -C --cwd"
    " --prefix --workspace --spec --from --scope --node --using -e --environment"
)
_OWN_VALUES = {"npm": " -w"}
_NODE_VERBS = vocabulary(
    "test why info view list ls outdated audit update up upgrade cache store config prune dedupe patch create init set get env pm"
    " plugin help search exec run global import"
)
_RUNS = ("exec", "run", "ssh", "shell", "develop", "exec-env", "enter")
_RUN_THEIR_ARGUMENTS = ("ddev", "lando", "sail", "fin")
_RUN_WHAT_FOLLOWS = (
    "heroku",
    "railway",
    "doppler",
    "dotenvx",
    "infisical",
    "foreman",
    "honcho",
    "adb",
    "toolbox",
    "spring",
)
# After `--`, these take the arguments of the project's own program.
_RUNS_OWN_CODE = (
    "cargo",
    "go",
    "dotnet",
    "swift",
    "stack",
    "cabal",
    "bazel",
    "zig",
    "gradle",
    "turbo",
    "nx",
    "vitest",
    "cypress",
)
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


@handles(
    "uv poetry pipenv pdm hatch rye pixi pipx bundle composer pnpm yarn npm bun corepack conda mamba micromamba direnv mise"
    " asdf volta fnm nvm rbenv pyenv devbox lerna"
)
def project_runner(shell: Shell, call: Call) -> str | None:
    words = options.parse(call.args, _RUNNER_VALUES + _OWN_VALUES.get(call.program, ""), stop_at_operand=True).operands
    if call.program == "corepack":
        return shell.invoke(words, call.input, call.source)
    # `yarn workspace api …`, `yarn workspaces foreach …` and `uv tool run …`.
    skipped = {"workspace": 2, "workspaces": 2, "tool": 1, "recursive": 1}.get("".join(words[:1]), 0)
    verb, *rest = options.parse(words[skipped:], _RUNNER_VALUES, stop_at_operand=True).operands or [""]
    is_node = call.program in ("npm", "pnpm", "yarn", "bun")
    if verb in ("exec", "dlx", "x") or (verb == "run" and not is_node):
        given = options.parse(
            rest, f"{_RUNNER_VALUES} -c --call {'-w' * (call.program == 'npm')}", stop_at_operand=True
        )
        argv = given.operands
        if "--" in argv[:4] and (argv[0] == "--" or call.program in ("mise", "nvm", "fnm")):
            argv = argv[argv.index("--") + 1 :]
        elif call.program in ("direnv", "nvm"):
            argv = argv[1:]
        # `npm exec tool -- args` hands the arguments on without the dashes.
        argv = [word for at, word in enumerate(argv) if word != "--" or not is_node or at != argv.index("--")]
        return _run_line_or_words(shell, call, given.values("-c --call") or argv)
    if is_node and verb not in ("", "rm", "install", "link", "unlink", "add", "remove", "publish"):
        # Package managers also run a package's own command by name, as in `yarn prisma migrate reset`.
        name, *args = rest if verb == "run" and rest else [verb, *rest]
        if call.program != "npm" and (args or verb != "run"):
            shell.script.calls.append(named := Call(name, args, call.source))
            services.note_facts(named, is_understood=name in _NODE_VERBS)
    return None


def _run_line_or_words(shell: Shell, call: Call, argv: list[str]) -> str:
    if "://" in "".join(argv[:1]).partition(" ")[0] and re.search(r"\.(?:py|[cm]?[jt]s|sh)\Z", argv[0]):
        call.facts.add("runs-download")
    if len(argv) == 1 and " " in argv[0]:
        return shell.run_as_code(call, argv[0])
    return shell.invoke(argv, call.input, call.source)


def unknown_program(shell: Shell, call: Call) -> str | None:
    """Many tools run a command in an environment of their own, and say so alike: `tool exec … -- command`."""
    files.reads_absolute_paths(shell, call)
    args = call.args
    verb = next((at for at, arg in enumerate(args[:5]) if arg in _RUNS), None)
    lines = [value for flag, value in itertools.pairwise(args) if flag in ("-c", "-C", "--command", "--run")]
    lines += [arg.partition("=")[2] for arg in args if arg.startswith("--command=")]
    if call.program in _RUN_THEIR_ARGUMENTS:
        argv = options.parse(
            args[0 if verb is None else verb + 1 :], "-s --service -u --user -d --dir", stop_at_operand=True
        ).operands
    elif (verb is None and call.program != "nix-shell") or call.program in _RUNS_OWN_CODE:
        return None
    elif "--" in args:
        argv = args[args.index("--") + 1 :]
    elif lines:
        at = next((at for at, arg in enumerate(args) if arg == lines[0]), None)
        argv = lines[:1] if at is None or " " in lines[0] else args[at:]
    else:
        rest = options.parse(args[(verb or 0) + 1 :], "-a --app -e --env -s --service", stop_at_operand=True).operands
        argv = rest if call.program in _RUN_WHAT_FOLLOWS else []
    # It may run on another machine, whose files are not ours.
    with shell.subshell(only=("delete-tree",)):
        return _run_line_or_words(shell, call, argv) if argv else None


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
