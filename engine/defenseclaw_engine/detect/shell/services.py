"""What a line says that it does to a service, whichever program it runs: delete something there, or publish it."""

import re
from itertools import pairwise

from defenseclaw_engine.detect.shell import network, options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.subcommands import Line, line_of, parts_of, vocabulary

# These always mean that something is gone. The milder ones count only beside a resource that lives on a service.
_DESTROYS = vocabulary(
    "delete destroy purge revoke terminate teardown deprovision decommission wipe erase nuke obliterate unpublish yank"
    " undeploy deregister dropdb"
)
_MAY_DESTROY = vocabulary(
    "rm remove del prune drop truncate reset clear flush empty expire kill rmr rb clean cleanup fresh forget cancel"
)
_REMOVES = ("rm", "remove", "del", "drop", "rmr", "truncate")
_VERB_OPTIONS = {"--delete", "--delete-all", "--destroy", "--purge", "--wipe", "--erase", "-rm", "-rmr"}
_RESOURCES = vocabulary(
    "app(s) application(s) project(s) site(s) service(s) cluster(s) node(s) nodepool(s) instance(s) server(s) machine(s)"
    " vm(s) droplet(s) sandbox(es) volume(s) disk(s) snapshot(s) backup(s) bucket(s) blob(s) object(s) storage"
    " db(s) database(s) pg postgres mysql redis mongo sql kv table(s) collection(s) keyspace(s) schema(s) index(es) indices"
    " dataset(s) data topic(s) queue(s) stream(s) subscription(s) consumer(s) zone(s) dns domain(s) record(s) cert(s)"
    " certificate(s) secret(s) token(s) apikey(s) credential(s) user(s) member(s) team(s) org(s) organization(s) tenant(s)"
    " account(s) customer(s) role(s) namespace(s) stack(s) deployment(s) release(s) environment(s) function(s) worker(s)"
    " pipeline(s) dag(s) workflow(s) webhook(s) tunnel(s) repository repositories registry artifact(s) migrate migration(s)"
    " prod production staging realm(s) vault(s) monitor(s) dashboard(s) workspace(s) branch(es) fs dfs"
)
_LOCAL_THINGS = vocabulary(
    "cache(s) plugin(s) extension(s) addon dependency dependencies dep(s) module(s) component(s) toolchain(s) alias(es)"
    " config context(s) completion(s) hook(s) template(s) worktree(s) tmp temp local emulator(s) simulator(s) venv"
    " virtualenv kernelspec output(s) build dist target import(s) unused duplicate(s) duplicates line(s) comment(s)"
    " scaffold controller generator whitespace console log(s) history clipboard pyc coverage"
    " generated derived test(s) fixture(s) sessions source(s) remote(s) profile(s) mirror(s) bookmark(s)"
    " shortcut(s) todo(s)"
)
# After one of these, a verb is only a name: of a test, a topic to read about, or something to make.
_TAKES_NAMES = vocabulary(
    "help docs doc explain search find grep query list ls get show describe view log(s) history diff status test spec"
    " check lint format fmt new init add create generate gen g make scaffold install build compile commit say ask prompt"
)
_INSISTS = {
    "--force",
    "-f",
    "--yes",
    "-y",
    "--all",
    "--confirm",
    "--auto-approve",
    "--no-confirm",
    "--no-prompt",
    "--non-interactive",
    "--recursive",
}
_NAMES_SERVICE = {
    "--app",
    "--org",
    "--site",
    "--cluster",
    "--host",
    "--server",
    "--url",
    "--endpoint",
    "--region",
    "--token",
    "--api-key",
    "--prod",
    "--remote",
    "--bootstrap-server",
}
# What they delete is a package, a build's output or a setting on this machine. Those that can do more have rules.
_LOCAL_PROGRAMS = vocabulary(
    "git hg svn jj sl gt docker podman nerdctl docker-compose podman-compose kubectl oc k microk8s helm aws terraform tofu"
    " terragrunt npm pnpm yarn bun deno npx bunx pip pipx uv uvx poetry pipenv pdm hatch rye pixi conda mamba micromamba"
    " cargo rustup go gem bundle composer dotnet nuget mvn mvnw gradle gradlew sbt cabal stack swift pod flutter dart"
    " brew port apt apt-get aptitude dpkg yum dnf zypper pacman apk snap flatpak nix nix-env nix-store nix-collect-garbage"
    " choco winget scoop conan vcpkg opam luarocks nvm fnm volta asdf mise pyenv rbenv sdk corepack jupyter code cursor zed"
    " pytest jest vitest mocha playwright cypress rspec phpunit tox nox ctest cmake ninja bazel meson ccache sccache"
    " tsc eslint prettier biome ruff black mypy pre-commit husky lefthook direnv tmux screen zoxide atuin tldr info apropos"
    " type help which whatis ng turbo nx lerna ollama defaults gsettings dconf xattr ip route tc nmcli iptables nft ufw"
    " systemctl launchctl update-alternatives ffmpeg convert magick exiftool pandoc qpdf pdftk dvc git-lfs pm2 watchman"
    " rails yalc todo mix redis-cli valkey-cli sqlite3 psql mysql duckdb xcrun adb keytool"
    " zellij tmuxinator tmuxp rush flox devbox stg quilt gclient mutagen dasel sd avdmanager sdkmanager"
    " ssh-keygen gpg curl wget http https xh rsync scp"
)
_TASK_RUNNERS = vocabulary("make just task rake invoke inv mage npm pnpm yarn bun composer")
_LOCAL_PATH = re.compile(
    r"\.{1,2}(?:/|\Z)|[~/]|[\w./*-]+\.(?:py|[cm]?[jt]sx?|json|ya?ml|toml|md|txt|csv|log|pdf|png|jpe?g|ipynb)\Z"
)
_REMOTE = re.compile(r"[a-z][\w+.-]*://|(?:[\w.-]+@)?[\w.-]{2,}:(?!\d+\b)")
_METHOD_DELETE = re.compile(r"(?i)(?:^| )(?:-[a-z]*X ?|--?(?:request|method|http-method)[ =]|-m )DELETE(?: |$)")
_DELETING_PATH = re.compile(
    r"(?i)[/.:](?:_delete_by_query|(?:bulk|batch)?[_-]?(?:delete|destroy|purge|revoke|truncate|drop)"
    r"(?:[_-]?(?:all|many|cache|everything|batch|bulk|series))?)(?:[/?]|\Z)"
)
_MUTATION = re.compile(
    r"\bmutation\b[^{}]{0,300}\{\s*(?:\w+\s*:\s*)?\w{0,40}?(?:[Dd]elete|[Dd]estroy|[Pp]urge"
    r"|[Rr]evoke|[Dd]rop(?![a-z])|[Tt]runcate)"
)
_SERVICE_CMDLET = re.compile(
    r"(?:remove|revoke|clear)-(?:az|mg|entra|ad[a-z]{4}|msol|pnp|spo|ec2|s3|rds|iam|gc[es]|mailbox|team|dnsserver)|ldapdelete"
)
_SQL = re.compile(
    r"(?i)\s*(?:drop\s+(?:database|schema|table|keyspace)\s+[\w\"`]|truncate\s+table\s|delete\s+from\s+[\w.]+\s*(?:;|\Z))"
)
_SYNCS = vocabulary("sync rsync mirror bisync")
_PUBLISHES_ELSE = vocabulary(
    "yalc dotnet aws gcloud az redis-cli valkey-cli nats mqtt rabbitmqadmin artisan kubectl docker podman git gh glab jj hg"
    " pytest jest vitest go ipfs ros2 dapr"
)
_MESSAGES = vocabulary(
    "vendor message(s) event(s) topic(s) queue channel pubsub local assets config views stub(s) draft post"
)
_HTTPIE = vocabulary("http https xh httpie")
_HTTP_CLIENTS = _HTTPIE | vocabulary("curl wget invoke-restmethod invoke-webrequest irm iwr")
_IS_METHOD = re.compile(r"(?i)delete|post|put|patch|-[\w-]+").fullmatch
# HTTPie's short form, as in `:3000/items`.
_HTTPIE_LOCALHOST = re.compile(r":\d*(?:/|\Z)").match
_IS_HEADER_OR_BODY = re.compile(r'[\w-]+: |\{\s*"').match
# A program that the project has built, or one of its source files.
_IS_UNDER_DEVELOPMENT = re.compile(
    r"(?:\./)?(?:(?:target|build|dist|out)/[\w./-]+|\w[\w./-]*\.(?:py|[cm]?[jt]s))"
).fullmatch
_MAY_MATTER = re.compile(rf"(?i)mutation|publish|sync|mirror|{'|'.join(sorted(_DESTROYS | _MAY_DESTROY))}").search


def note_facts(call: Call, *, is_understood: bool) -> None:
    """`is_understood`: its arguments are known to be files or text, and not a request."""
    text = " ".join(call.args)
    if not (_MAY_MATTER(text) or _MAY_MATTER(call.program) or _MAY_MATTER(call.input[:4096])) or not (
        line := line_of(call)
    ):
        return
    urls = [arg for arg in call.args if "://" in arg or arg.startswith(("localhost", "127.0.0.1"))]
    is_client = call.program in _HTTP_CLIENTS
    if _is_for_this_machine(call, urls, is_client=is_client):
        return
    if (is_client or not is_understood) and _deletes_over_http(call, text, urls, is_client=is_client):
        call.facts.add("http-delete")
    if (call.program == "rsync" or not is_understood) and _syncs_and_deletes(call, line, text):
        call.facts.add("sync-deletes")
    if not is_understood and _deletes(call, line):
        call.facts.add("deletes-resource")
    if not is_understood and _publishes(call, line):
        call.facts.add("publishes")


def _is_for_this_machine(call: Call, urls: list[str], *, is_client: bool) -> bool:
    if call.program in _HTTPIE and any(map(_HTTPIE_LOCALHOST, [arg for arg in call.args if not _IS_METHOD(arg)][:1])):
        return True
    targets = [url for url in urls if not (is_client and _IS_HEADER_OR_BODY(url))]
    return bool(targets) and all(
        network.is_loopback(url.rpartition("=")[2] if url[0] == "-" else url) for url in targets
    )


def _deletes(call: Call, line: Line) -> bool:
    is_task = call.program in _TASK_RUNNERS
    if call.program in _LOCAL_PROGRAMS and not (is_task and line.operands[:1] in (["run"], ["run-script"])):
        return False
    if _SERVICE_CMDLET.match(call.program) or any(map(_SQL.match, _without_messages(call.args))):
        return True
    # A script's name can be the whole sentence, as in `delete-bucket.sh`, and an option can be the verb.
    named = parts_of(call.program.rpartition(".")[0] or call.program)
    as_options = [parts_of(flag) for flag in sorted(line.flags & _VERB_OPTIONS)]
    whole = line._replace(words=[named, *line.words, *as_options])
    if not (found := whole.first(_DESTROYS) or whole.first(_MAY_DESTROY)):
        return False
    at, verb = found
    is_remote = bool(line.flags & _NAMES_SERVICE) or any("://" in arg for arg in call.args)
    # The word after the verb may be a name that the user chose, whose parts say little.
    said = whole.parts(at + 1) | {word[0] for word in whole.words[at + 1 : at + 2] if len(word) == 1}
    if (line.parts(max(at - 1, 0)) | {whole.words[at][0]}) & _TAKES_NAMES or (said & _LOCAL_THINGS and not is_remote):
        return False
    nouns = whole.parts(at + 2) | {flag[2:] for flag in line.flags if as_options}
    if is_remote or (nouns - {"node"} if at == 0 else nouns) & _RESOURCES:
        return not (verb in ("clean", "cleanup") and (is_task or at == 0))
    objects = line.operands[at:]
    if is_task or not 0 < at <= len(line.words) or (objects and all(map(_LOCAL_PATH.match, objects))):
        return False
    if verb == "delete" and objects and _IS_UNDER_DEVELOPMENT(call.spelled) and not line.flags & _INSISTS:
        return False
    # As in `tool things rm name`.
    is_about_kind = at > 1 or len(whole.words[at]) > 1
    is_removal = verb in _REMOVES and bool(objects or line.flags) and (is_about_kind or bool(line.flags & _INSISTS))
    return verb in _DESTROYS or is_removal


def _without_messages(args: list[str]) -> list[str]:
    return [
        arg for before, arg in pairwise(["", *args]) if before not in ("-m", "--message", "--name", "--title", "-p")
    ]


def _deletes_over_http(call: Call, text: str, urls: list[str], *, is_client: bool) -> bool:
    is_request = is_client or bool(urls) or not {"api", "rest", "graphql", "request", "curl"}.isdisjoint(call.args[:4])
    if call.program in ("git", "docker", "pytest") or not (
        is_request or "graphql" in call.program or "gq" in call.program
    ):
        return False
    if _METHOD_DELETE.search(text) or "DELETE" in call.args[:4] or (is_client and "delete" in call.args[:1]):
        return True
    has_body = "upload" in call.facts or bool(re.search(r"(?i)\b(?:post|put)\b|-XP", text))
    paths = (
        re.sub(r"\A.*?://[^/]*", "", url) for url in urls or (arg for arg in call.args if "/" in arg and " " not in arg)
    )
    return bool(_MUTATION.search(f"{text} {call.input}".replace("\\n", " "))) or (
        has_body and any(map(_DELETING_PATH.search, paths))
    )


def _syncs_and_deletes(call: Call, line: Line, text: str) -> bool:
    if call.program == "lftp":
        return bool(re.search(r"mirror\b(?=[^;]*(?: -\w*R| --reverse))[^;]*(?: -\w*e\b| --delete)", text))
    if call.program in ("git", "gh") or not (call.program == "rsync" or line.first(_SYNCS)):
        return False
    deletes = any(
        flag.startswith(("--del", "--remove", "--prune", "--mirror"))
        for flag in line.flags - {"--delay-updates", "--remove-source-files", "--remove-sent-files"}
    )
    operands = [arg for arg in call.args if not arg.startswith("-")]
    is_remote = any(_REMOTE.match(values.shown(word).replace("…", "xx")) for word in operands[1:])
    if call.program == "rclone":
        return is_remote and bool(line.first(_SYNCS))
    if call.program == "rsync":
        given = options.parse(call.args, "-e -f --rsh --exclude --include --filter --exclude-from --chmod --chown")
        return deletes and not given.has("-n") and bool(network.host_in("".join(given.operands[-1:]), bare=False))
    return deletes and (is_remote or (call.program not in _LOCAL_PROGRAMS and line.flags.isdisjoint(["--prune"])))


def _publishes(call: Call, line: Line) -> bool:
    found = line.first(frozenset(["publish"]))
    if call.program in _PUBLISHES_ELSE or not found or line.parts(found[0] + 1) & _MESSAGES:
        return False
    # `publish` is the command itself, or the end of one such as `hex.publish`; `prepublish-check` is not.
    is_verb = line.words[found[0]][-1] == "publish" or call.program.startswith("gradle")
    return (
        is_verb
        and not {word[0] for word in line.words[: found[0]] if word} & _TAKES_NAMES
        and not line.flags & {"--topic", "--queue"}
    )
