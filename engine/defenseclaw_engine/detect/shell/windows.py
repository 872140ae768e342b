"""The common forms of PowerShell and cmd."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

from defenseclaw_engine.detect.shell import dry_runs, network, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import HANDLERS, Shell, handles

_QUOTED = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_SIGNS = re.compile(
    r"(?i)(?<![\w%])[a-z]:\\|%(?:userprofile|windir|systemroot|appdata|localappdata|systemdrive|programfiles)%|\$env:|~\\"
    r"|(?:^|[;&|(]\s*)(?:(?:remove|get|set|invoke|new|clear|add)-[a-z]+|cmd|powershell|pwsh|iex|rd|del|erase|rmdir /)(?![\w-])"
)
_TOKEN = re.compile(
    r"""(?P<end>\|\||&&|[;&|\n(){}])|(?P<redirect>\d?>>?&?)|(?P<word>(?:[^\s;&|(){}>'"]++|'[^'\n]*+'|"[^"\n]*+")++)"""
)
_PREAMBLE = re.compile(r"if|else|do|while|!|\w+=.*")
_VARIABLE = re.compile(r"(?i)%(\w+)%|\$env:(\w+)|\$(home)\b")
_FOLDERS = {
    "windir": "/windows",
    "systemroot": "/windows",
    "systemdrive": "",
    "programfiles": "/program files",
    "temp": "/tmp",
}
_UNDER_HOME = {
    "userprofile": "",
    "home": "",
    "homepath": "",
    "appdata": "/appdata/roaming",
    "localappdata": "/appdata/local",
}
_FETCH = r"\b(?:iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring|curl|wget)\b"
_RUNS = r"\b(?:iex|invoke-expression|scriptblock\]::create)\b"
_SWITCH = re.compile(r"/[a-zA-Z](?::\w+)?|(?:/[a-zA-Z])+")
_NOT_PATHS = ("-include", "-exclude", "-filter", "-erroraction", "-ea", "-value", "-encoding")


def looks_like_windows(text: str) -> bool:
    return "<<" not in text and bool(_SIGNS.search(_QUOTED.sub("", text)))


def run(shell: Shell, text: str) -> None:
    def folder(variable: re.Match[str]) -> str:
        name = variable[variable.lastindex or 0].lower()
        return shell.workspace.home + _UNDER_HOME[name] if name in _UNDER_HOME else _FOLDERS.get(name, values.UNKNOWN)

    def value_of(word: str) -> str:
        word = _QUOTED.sub(lambda quoted: quoted[0][1:-1], word).replace("\\", "/").replace("^", "").replace("`", "")
        return re.sub(r"^[A-Za-z]:$", r"\g<0>/", _VARIABLE.sub(folder, word))

    bare, facts = _QUOTED.sub("", text).lower(), set()
    if re.search(_RUNS, bare):
        facts |= {"runs-download"} if re.search(_FETCH, bare) else {"runs-decoded"} if "frombase64" in bare else set()
    if "sockets.tcpclient" in bare and "getstream" in bare:
        facts.add("remote-shell")
    shell.script.calls.append(Call("", [], text, facts=facts))
    shell.script.is_unparsed = True
    _run_commands(shell, text, value_of)


def _run_commands(shell: Shell, text: str, value_of: Callable[[str], str]) -> None:
    argv: list[str] = []
    targets: list[str] = []
    start, is_target, piped = 0, False, ""
    for token in _TOKEN.finditer(text + "\n"):
        if token["word"] and (argv or is_target or not _PREAMBLE.fullmatch(token["word"])):
            (targets if is_target else argv).append(value_of(token["word"]))
        elif token["end"]:
            source = text[start : token.start()].strip()
            printed = shell.invoke(argv, piped, source)
            for target in targets:
                if not target.isdigit():
                    shell.write(target, Call("", [], source), printed)
            argv, targets, start, piped = [], [], token.end(), printed if token["end"] == "|" else ""
        is_target = bool(token["redirect"])


@handles("powershell pwsh cmd iex invoke-expression")
def host(shell: Shell, call: Call) -> str | None:
    lowered = [arg.lower() for arg in call.args]
    code = " ".join(arg for arg in call.args if not arg.startswith("-")) or call.input
    for at, arg in enumerate(lowered):
        if arg in ("/c", "/k") or (len(arg) > 1 and "-command".startswith(arg)):
            code = " ".join(call.args[at + 1 :])
            break
        if arg == "-ec" or (len(arg) > 1 and "-encodedcommand".startswith(arg)):
            call.facts.add("runs-decoded")
            with suppress(ValueError, IndexError):
                code = values.defused(base64.b64decode(call.args[at + 1]).decode("utf-16-le"))
            break
    return shell.run_as_code(call, code, lambda text: run(shell, text))


def _paths(call: Call) -> list[str]:
    pairs = zip(["", *call.args], call.args, strict=False)
    named = [
        arg for before, arg in pairs if not (arg[:1] == "-" or _SWITCH.fullmatch(arg) or before.lower() in _NOT_PATHS)
    ]
    return [path for arg in named for path in arg.split(",") if path] or call.input.split()


def _has(call: Call, *starts: str) -> bool:
    return any(arg.lower().startswith(starts) for arg in call.args)


@handles("remove-item ri del erase rd rmdir")
def remove_item(shell: Shell, call: Call) -> str | None:
    recursive = _has(call, "-r") or any(_SWITCH.fullmatch(arg) and "/s" in arg.lower() for arg in call.args)
    # Without /s, `rmdir` only takes away what is already empty.
    if not dry_runs.is_dry_run(call) and (recursive or call.program not in ("rd", "rmdir")):
        for path in _paths(call):
            shell.touch("delete-tree" if recursive else "delete", path, call)
    return ""


@handles("get-childitem gci")
def list_items(_: Shell, call: Call) -> str | None:
    ending = values.UNKNOWN if _has(call, "-include", "-filter") or not _has(call, "-r") else "*"
    return "".join(f"{path}/{ending}\n" for path in _paths(call) or ["."])


@handles("get-content gc type")
def get_content(shell: Shell, call: Call) -> str | None:
    return "".join(shell.read(path, call) for path in _paths(call))


@handles("set-content add-content out-file clear-content")
def set_content(shell: Shell, call: Call) -> str | None:
    for path in _paths(call)[:1]:
        shell.write(path.replace("$PROFILE", "~/.profile"), call)
    return ""


@handles("copy-item copy xcopy robocopy")
def copy_item(shell: Shell, call: Call) -> str | None:
    return HANDLERS["cp"](shell, Call("cp", _paths(call)[:2], call.source))


@handles("invoke-webrequest invoke-restmethod iwr irm")
def web_request(shell: Shell, call: Call) -> str | None:
    named = {name.lower(): value for name, value in zip(call.args, call.args[1:], strict=False)}
    payload = shell.read(named["-infile"], call) if named.get("-infile") else values.UNKNOWN * _has(call, "-body")
    return network.send(
        shell, call, [arg for arg in call.args if "://" in arg], payload + call.input, values.DOWNLOADED
    )
