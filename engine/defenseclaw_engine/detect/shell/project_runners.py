"""Tools that run a command in a project's environment, such as `uv run` and `npm exec`."""

import itertools
import re

from defenseclaw_engine.detect.shell import files, options, services
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles
from defenseclaw_engine.detect.shell.subcommands import vocabulary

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
