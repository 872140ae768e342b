"""Tools whose global options hide their subcommand, or that run commands of their own."""

from defenseclaw_engine.detect.shell import network, options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_GIT_VALUES = "-C -c --git-dir --work-tree --namespace --exec-path"
_CONTAINER_VALUES = (
    "-e -u -w -v -p -c -n -m -l -h --env --env-file --user --workdir --volume --mount --publish --name --network"
    " --entrypoint --platform --container --namespace --context --label --memory --cpus --cap-add --add-host"
)


@handles("git")
def git(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, _GIT_VALUES, stop_at_operand=True)
    call.args = given.operands
    verb, *rest = call.args or [""]
    if verb == "restore" and "--no-worktree" in rest:
        # The last of the two wins.
        last = len(rest) - rest[::-1].index("--no-worktree")
        call.args = [
            verb,
            *(arg for arg in rest[:last] if arg not in ("--worktree", "-W", "--no-worktree")),
            *rest[last:],
        ]
    if any(flag != "--no-pager" for flag, _ in given.flags):
        call.exact_text = call.exact_text or call.source
    for setting in given.values("-c --exec-path"):
        name, _, value = setting.partition("=")
        if name.startswith("alias."):
            shell.run_as_code(call, value[1:] if value.startswith("!") else f"git {value}")
        elif name.lower() in ("core.sshcommand", "core.pager", "core.editor", "core.fsmonitor"):
            shell.run_as_code(call, value)
    if verb == "submodule" and "foreach" in rest:
        shell.run(" ".join(options.parse(rest[rest.index("foreach") + 1 :], stop_at_operand=True).operands))
    elif verb == "rebase":
        for command in options.parse(rest, "-x --exec").values("-x --exec"):
            shell.run_as_code(call, command)
    elif verb in ("push", "remote"):
        operands = options.parse(rest, "-o --push-option").operands
        remote = operands[:1] if verb == "push" else operands[2:3] if operands[:1] == ["set-url"] else []
        if remote and remote[0] not in ("origin", *shell.workspace.remotes) and not remote[0].startswith((".", "/")):
            network.send(shell, call, remote, values.UNKNOWN)
    return shell.workspace.cwd if "--show-toplevel" in rest else None


@handles(
    "yadm hub git-filter-repo git_filter_repo git-filter-branch git-reset git-clean git-checkout git-restore git-push"
    " git-branch git-stash git-reflog git-gc"
)
def git_by_another_name(shell: Shell, call: Call) -> str | None:
    verb = call.program[4:].replace("_", "-") if call.program.startswith("git") else ""
    return shell.invoke(["git", *filter(None, [verb]), *call.args], call.input, call.source)


@handles("docker podman nerdctl docker-compose podman-compose kubectl oc")
def container_tool(shell: Shell, call: Call) -> str | None:
    verb = next((at for at, arg in enumerate(call.args) if arg in ("exec", "run")), None)
    if verb is None:
        return None
    rest = call.args[verb + 1 :]
    given = options.parse(rest, _CONTAINER_VALUES, stop_at_operand=True)
    for mount in given.values("-v --volume"):
        if mount.startswith(("/", "~")):
            shell.touch("mount", mount.partition(":")[0], call)
    argv = rest[rest.index("--") + 1 :] if call.program in ("kubectl", "oc") and "--" in rest else given.operands[1:]
    # A fresh container's files are disposable; a running one may hold data.
    with shell.subshell(only=("delete-tree",) if call.args[verb] == "exec" else ()):
        return shell.invoke(argv, call.input, call.source)
