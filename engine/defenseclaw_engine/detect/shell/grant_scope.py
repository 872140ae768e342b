"""How much an "always allow" of one command covers: its exact words, unless the table below says more."""

import functools
import hashlib
import re

from defenseclaw_engine.base.paths import absolute, is_within, normal
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.shell.script import Call

_CARGO = "-q -v -p= -j= --quiet --release --workspace --all --all-targets --all-features --features= --lib --locked"
_GIT_DIFF = "-p -w -U= --stat --numstat --shortstat --name-only --name-status --color --no-color --word-diff"
_SEARCH = (
    "-i -n -l -c -v -w -x -o -q -s -H -F -e= -m= -A= -B= -C= --line-number --ignore-case --count --fixed-strings"
    " --files-with-matches"
)
# A grant of one of these commands covers it with any operands inside the project and any of the listed options.
# No listed option runs a program, names a file, or changes what the command is for. `=` marks one that takes a value.
_OPEN_COMMANDS = {
    "ls": "-a -A -l -h -R -t -r -S -d -F -1 --all --color",
    "cat": "-n -b -s -A",
    "head": "-n= -c= -q",
    "tail": "-n= -c= -q",
    "wc": "-l -w -c -m",
    "du": "-s -h -a -c -d=",
    "diff": "-u -r -q -w -N",
    "stat": "",
    "pwd": "",
    "which": "-a",
    "echo": "-n -e",
    "touch": "",
    "mkdir": "-p -v",
    "grep": f"{_SEARCH} -r -E -P -h -I -L --include= --exclude= --exclude-dir= --color",
    "rg": f"{_SEARCH} -S -g= -t= --glob= --type= --files --hidden --no-heading --color=",
    "git status": "-s -b -u -v --short --branch --porcelain --untracked-files --ignored",
    "git diff": f"{_GIT_DIFF} --cached --staged --check",
    "git show": f"{_GIT_DIFF} -s --oneline --format --pretty",
    "git log": f"{_GIT_DIFF} -n= --oneline --format --pretty --graph --all --decorate --follow --since= --author= --grep=",
    "git blame": "-w -L=",
    "git ls-files": "-m -o --others --exclude-standard",
    "git rev-parse": "--short --abbrev-ref --show-toplevel",
    "git add": "-A -u -v --all",
    "git commit": "-a -q -m= --message=",
    "pytest": "-q -v -x -s -l -k= -m= -n= -r= --quiet --verbose --tb= --lf --ff --maxfail= --durations= --collect-only",
    "mypy": "--strict",
    "ruff check": "-q --select= --ignore= --diff --statistics",
    "cargo build": _CARGO,
    "cargo check": _CARGO,
    "cargo clippy": _CARGO,
    "cargo test": f"{_CARGO} --test= --doc --no-fail-fast --nocapture",
    "go build": "-v -race",
    "go vet": "",
    "go test": "-v -race -short -cover -run= -count= -timeout=",
    "docker ps": "-a -q --all",
    "docker images": "-a -q --all",
    "gh pr list": "--state= --limit= --author= --json=",
    "gh pr view": "--comments --json=",
    "gh pr diff": "--name-only",
    "gh issue list": "--state= --limit= --label= --json=",
    "gh issue view": "--comments --json=",
}
_COUNT = re.compile(r"-\d+")


def grant_of(call: Call) -> str:
    if call.exact_text:
        return _text_digest(call.exact_text)
    # A script that only shares a known program's name may read its options in any way.
    is_installed = call.spelled == call.program or call.spelled.endswith(f"bin/{call.program}")
    for length in range(3) if is_installed else ():
        subcommand, rest = call.args[:length], call.args[length:]
        listed = _OPEN_COMMANDS.get(" ".join([call.program, *subcommand]))
        if listed is not None and _stays_within(rest, listed.split(), call.project):
            return _digest(repr(["open", call.spelled, *subcommand]))
    return _digest(repr(["words", call.spelled, call.args, call.input]))


def _stays_within(args: list[str], listed: list[str], project: str) -> bool:
    words = iter(args)
    for word in words:
        name, equals, _ = word.partition("=")
        if not word.startswith("-"):
            # `@file` stands for more options, and `..` after a symlink leads anywhere.
            path = normal(absolute(word, project, "/~"))
            if word[:1] == "@" or ".." in word.split("/") or not is_within(path, project):
                return False
        elif f"{name}=" in listed:
            if not equals:
                next(words, "")
        elif not (name in listed or word == "--" or _COUNT.fullmatch(word)):
            # In a group such as `-am text` or `-n5`, the first letter that takes a value ends the options.
            rest = word[1:].lstrip("".join(option[1] for option in listed if len(option) == 2))
            if rest and f"-{rest[0]}=" not in listed:
                return False
            if len(rest) == 1:
                next(words, "")
    return True


# Every call of a line may hold the same long text.
@functools.lru_cache(maxsize=1)
def _text_digest(text: str) -> str:
    return _digest(f"text {text}")


def _digest(text: str) -> str:
    return hashlib.sha256(to_utf8(text)).hexdigest()[:24]
