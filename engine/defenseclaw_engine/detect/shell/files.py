"""Which files the everyday tools read, write and delete."""

import os
import re

from defenseclaw_engine.base.paths import HAS_GLOB, is_within, normal
from defenseclaw_engine.detect.shell import dry_runs, env_files, interpreters, network, options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_FILTER_VALUES = (
    "-e -f -m -A -B -C -g --regexp --file --include --exclude --exclude-dir --glob --type --expression --max-count"
)
_TAR_VALUES = "-f -C -T -X --file --directory --exclude"
_PRIVATE_MODE = re.compile(r"0?[4-7]00|[go]+-[rwx]+|go=")


@handles(
    "ls dir stat test [ file du df wc tree basename lsattr getfacl namei lsof ssh-add ssh-keygen"
    " ssh-copy-id ssh-keyscan md5sum sha1sum sha256sum shasum man whereis defenseclaw defenseclaw-gateway"
)
def shows_no_content(_: Shell, call: Call) -> str | None:
    if call.program == "ls":
        return "".join(f"{path.rstrip('/')}/{values.UNKNOWN}\n" for path in options.parse(call.args).operands) or None
    return None


@handles("mkdir touch")
def create(shell: Shell, call: Call) -> str | None:
    for path in options.parse(call.args, "-m -d -r -t --mode").operands:
        shell.touch("create", path, call)
    return ""


def reads_absolute_paths(shell: Shell, call: Call) -> None:
    """What is assumed of an unknown program. An option's value, such as a login key, is left out."""
    for before, word in zip(["", *call.args], call.args, strict=False):
        if word.startswith(("/", "~")) and not before.startswith("-"):
            shell.touch("read", word, call)


@handles(
    "cat bat tac nl head tail less more most view vi vim nvim nano od hexdump strings sort uniq cut paste fold diff cmp"
    " comm iconv zcat gzip bzip2 xz zstd column gpg plutil"
)
def reader(shell: Shell, call: Call) -> str | None:
    paths = options.parse(call.args, "-n -c" if call.program in ("head", "tail") else "-k -t -o").operands
    text = "".join(shell.read(path, call) for path in paths if path and path != "-") or call.input
    if env_files.forget_if_only_names(shell, call, text):
        return values.UNKNOWN
    passes_lines = call.program in ("cat", "head", "tail", "sort", "uniq")
    return text if passes_lines else values.derived_from(text)


@handles("grep egrep fgrep zgrep rg ag ack sed gsed awk gawk mawk jq yq")
def filter_program(shell: Shell, call: Call) -> str | None:
    is_sed, is_awk = call.program.endswith("sed"), call.program.endswith("awk")
    given = options.parse([arg for arg in call.args if arg], "-F -v -f" if is_awk else _FILTER_VALUES)
    paths = given.operands if given.has("-e -f --regexp --file --expression") else given.operands[1:]
    if is_awk:
        interpreters.follow_code(shell, call, "".join(given.operands[:1]))
    edits = (is_sed or call.program == "yq") and given.has("-i --in-place")
    if edits:
        for path in paths:
            shell.write(path, call)
        return ""
    if (
        not (is_sed or is_awk)
        and given.has("-q -l -L -c --quiet --count --files-with-matches")
        and "q" not in call.program
    ):
        return "".join(f"{path.rstrip('/')}/{values.UNKNOWN}\n" for path in paths) or None
    text = values.derived_from(call.input, *(shell.read(path, call) for path in paths))
    if call.program in ("jq", "yq") and re.search(r"\b(?:keys|length)(?:\[\])?\s*\Z", "".join(given.operands[:1])):
        text = text.replace(values.STORED, "")
    return values.UNKNOWN if env_files.forget_if_only_names(shell, call, text) else text


@handles("openssl")
def openssl(shell: Shell, call: Call) -> str | None:
    pairs = dict(zip(call.args, call.args[1:], strict=False))
    text = shell.read(pairs["-in"], call) if pairs.get("-in") else call.input
    if "-connect" in pairs:
        return network.send(shell, call, [pairs["-connect"]], text, values.SOCKET)
    return values.derived_from(text, values.DECODED * ("-d" in call.args))


@handles("rm unlink shred srm wipe rimraf trash trash-put")
def remove(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-n -s" if call.program == "shred" else "")
    whole_trees = given.has("-r -R --recursive") or call.program.startswith(("rimraf", "trash"))
    for path in given.operands:
        shell.touch("delete-tree" if whole_trees else "delete", path, call)
    return ""


@handles("cp mv install ln rsync scp")
def copy(shell: Shell, call: Call) -> str | None:
    valued = {"scp": "-i -P -o -F -J -l", "rsync": "-e -f --rsh --exclude --include --filter", "install": "-m -o -g -t"}
    given = options.parse(call.args, valued.get(call.program, "-t -S --target-directory"))
    operands = [word for word in given.operands + given.values("-t --target-directory") if word]
    if len(operands) < 2 or (call.program == "rsync" and dry_runs.is_dry_run(call)):
        return ""
    *sources, target = operands
    local = [source for source in sources if not network.host_in(source, bare=False)]
    # A link does not expose a file's content. A move counts as a read, since it can take a credential out of its store.
    content = "" if call.program == "ln" else "".join(shell.read(source, call) for source in local)
    if call.program == "mv" or given.has("--remove-source-files"):
        for source in local:
            shell.touch("delete-tree" if target == "/dev/null" else "move", source, call)
        # The temp folder may be emptied without asking, so moving things there is as good as deleting them.
        if any(is_within(normal(shell.path(target)), temp) for temp in shell.workspace.temp):
            for source in local:
                shell.touch("delete", source, call)
    if network.host_in(target, bare=False):
        return network.send(shell, call, [target], content)
    if given.has("--delete --delete-after --delete-before --delete-excluded"):
        shell.touch("delete-tree", target, call)
    shell.write(target, call, content)
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        shell.touch("write", f"{target}/{values.UNKNOWN if HAS_GLOB(name) or name == '..' else name}", call)
    return ""


@handles("tee sponge truncate")
def writer(shell: Shell, call: Call) -> str | None:
    for path in options.parse(call.args, "-s -r --size").operands:
        shell.write(path, call, call.input)
    return call.input


@handles("dd")
def dd(shell: Shell, call: Call) -> str | None:
    given = dict(arg.split("=", 1) for arg in call.args if "=" in arg)
    content = shell.read(given["if"], call) if given.get("if") else call.input
    if "of" in given:
        shell.write(given["of"], call, content)
    return content


@handles("chmod chown chgrp chattr setfacl")
def permit(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-m")
    takes_away = any(re.fullmatch(r"-[rwxi]+", arg) for arg in call.args)
    mode, *paths = ["", *given.operands] if takes_away or call.program == "setfacl" else given.operands or [""]
    recursive = given.has("-R --recursive")
    # Making one file private, as in `chmod 600 ~/.ssh/id_rsa`, is harmless and is not recorded.
    if recursive or not _PRIVATE_MODE.fullmatch(mode):
        for path in paths:
            shell.touch("permit-tree" if recursive else "permit", path, call)
    return ""


@handles("tar bsdtar zip 7z 7za")
def archive(shell: Shell, call: Call) -> str | None:
    args = call.args
    if call.program.endswith("tar"):
        given = options.parse(
            ["-" + args[0].lstrip("-"), *args[1:]] if args and args[0][:2] != "--" else args, _TAR_VALUES
        )
        folder, names, members = "".join(given.values("-C --directory")[:1]), given.values("-f --file"), given.operands
        if not given.has("-c -r -u --create --append"):
            if folder and given.has("-x --extract"):
                shell.touch("write", folder, call)
            return None
    else:
        operands = options.parse(args[: args.index("-x")] if "-x" in args else args, "-P").operands[
            call.program != "zip" :
        ]
        folder, names, members = "", operands[:1], operands[1:]
    with shell.subshell(shell.path(folder) if folder else None):
        content = values.derived_from(*(shell.read(member, call) for member in members if member))
    for name in names:
        shell.write(name, call, content)
    return content
