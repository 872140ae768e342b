"""One-liners in other languages: the calls that reach the shell, the disk or the network, outside their strings."""

import re

from defenseclaw_engine.base.paths import normal
from defenseclaw_engine.detect.shell import values, words
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_STRING = r"""\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<!\\)'(?:[^'\\\n]|\\.)*+'|`[^`]*+`"""
_HOME = (
    r"(?:require\(.(?:node:)?os.\)\.)?homedir\(\)|Path\.home\(\)|Dir\.home|process\.env\.HOME|\$ENV\{HOME\}"
    r"|(?:environ\[|ENV\[|getenv\(|environ\.get\()['\"]HOME['\"][\])]"
)
_PIECE = re.compile(f"({_HOME})|({_STRING})|([,;\n])|([(\\[])|([)\\]])")
_SINKS = {
    "run": r"system|[pP]open|exec(?:Sync|File|FileSync|l|vp?)?|spawn(?:Sync)?|shell_exec|passthru|subprocess\.\w+"
    r"|check_output|check_call|getoutput|do shell script",
    "delete-tree": r"rmtree|rm_rf?|remove_tree|removedirs|rmSync|rmdirSync|fs\.rm|rimraf(?:\.sync)?|remove_dir",
    "delete": r"os\.remove|unlink(?:Sync)?|File\.delete",
    "write": r"writeFile(?:Sync)?|appendFile(?:Sync)?|File\.write|file_put_contents",
    "read": r"open|readFile(?:Sync)?|File\.read|file_get_contents|Path",
}
_SINK = re.compile("|".join([f"({_STRING})", *(rf"\b((?:{pattern}))\b\s*\(?" for pattern in _SINKS.values())]))
_CONNECTS = re.compile(r"\bsocket\b|Socket|fsockopen|net\.connect|createConnection|require\(.net.\)|/inet/tcp/")
_SPAWNS_SHELL = re.compile(
    r"dup2|pty\.spawn|/bin/(?:ba|z)?sh\b|['\"](?:ba)?sh(?: -i)?['\"]|\|& getline|popen|fileno\(\)"
)
_FETCHES = re.compile(
    r"urlopen|urllib|requests\.|httpx\.|http\.client|\bfetch\(|https?\.(?:get|request)|Net::HTTP|LWP|axios"
)
_POSTS = re.compile(r"\.(?:post|put|send|sendall)\b|\bdata ?=|\bbody ?:|urlopen\([^)]*,")
_DELETES = re.compile(r"""\b(?:requests|httpx|axios)\.delete\(|method['"]?\s*[:=]\s*['"]DELETE['"]""")
_EVALUATES = re.compile(r"(?<![\w.])(?:exec|eval)\s*\(|\.then\(eval\)")
_DECODES = re.compile(r"b64decode|atob|base64_decode|decode_base64|fromhex|decompress")
_WHOLE_ENVIRONMENT = re.compile(r"os\.environ(?![\[.])|process\.env(?![\[.])")
_PATH_METHOD = re.compile(r"[^;\n]{0,200}?\)\.(write|read|unlink)")


@handles("python pypy node nodejs deno tsx ts-node perl ruby php lua osascript")
def interpreter(shell: Shell, call: Call) -> str | None:
    args = call.args
    for at, arg in enumerate(args):
        following = "".join(args[at + 1 : at + 2])
        if arg in ("-", "/dev/stdin") or (arg == "--" and call.program == "php"):
            break
        if (call.program == "deno" and arg == "run") or (at and args[at - 1] in ("-W", "-X", "--require", "--import")):
            continue
        if call.program == "deno" and arg.startswith(("http://", "https://")):
            call.facts.add("runs-download")
        if arg == "-m" and call.program == "python":
            return shell.invoke(args[at + 1 :], call.input, call.source)
        inline = (
            r"-\w*c"
            if call.program in ("python", "pypy")
            else "-r"
            if call.program == "php"
            else r"-\w*[eE]|-p|--eval|eval"
        )
        if re.fullmatch(inline, arg) and (arg != "-p" or call.program != "perl"):
            edits = call.program in ("perl", "ruby") and any(re.match(r"-[lpn0]*i", flag) for flag in args)
            for path in args[at + 2 :] if edits else []:
                shell.write(path, call)
            return follow_code(shell, call, following)
        if not arg.startswith("-"):
            shell.invoke([arg.rpartition("/")[2], *args[at + 1 :]], "", call.source)
            return follow_code(shell, call, shell.files.pop(normal(shell.path(arg)), ""))
    return follow_code(shell, call, call.input)


def follow_code(shell: Shell, call: Call, code: str) -> str:
    known = len(shell.script.touches)
    shell.run_as_code(call, code, lambda text: _follow_sinks(shell, call, text))
    bare = re.sub(_STRING, '""', code)
    if (
        _CONNECTS.search(code)
        and _SPAWNS_SHELL.search(code)
        and re.search(r"connect|TCPSocket|fsockopen|INET|getline|bind", bare)
    ):
        call.facts.add("remote-shell")
    if _EVALUATES.search(bare) and _DECODES.search(bare):
        call.facts.add("runs-decoded")
    read = "".join(values.content_of(touch.path) for touch in shell.script.touches[known:] if touch.access == "read")
    if (_FETCHES.search(code) or _CONNECTS.search(bare)) and not re.search(r"localhost|127\.0\.0\.1", code):
        if _EVALUATES.search(bare):
            call.facts.add("runs-download")
        if _DELETES.search(code):
            call.facts.add("http-delete")
        if _POSTS.search(bare):
            environment = values.ENVIRONMENT if _WHOLE_ENVIRONMENT.search(bare) else ""
            shell.invoke(["nc", values.UNKNOWN], values.UNKNOWN + read + environment, call.source)
    return values.derived_from(call.input, read)


def _follow_sinks(shell: Shell, call: Call, code: str) -> None:
    for sink in _SINK.finditer(code):
        if sink[1]:
            if sink[1][0] == "`" and call.program in ("perl", "ruby", "php"):
                shell.run(sink[1][1:-1])
            continue
        kind = list(_SINKS)[(sink.lastindex or 2) - 2]
        (first, *others), end = _arguments(code, sink.end(), shell.workspace.home)
        shell.spend(end - sink.end())
        path = "/".join(first)
        if kind == "run":
            argv = first + [word for other in others[:1] for word in other] if " " not in path or len(first) > 1 else []
            shell.invoke(argv, "", call.source) if len(argv) > 1 else shell.run(path)
        elif kind == "read":
            writes = any(re.fullmatch(r"[wax][b+t]*", mode) for other in others[:1] for mode in other)
            method = _PATH_METHOD.match(code, sink.end()) or _PATH_METHOD.match(code, end)
            if writes or (method and method[1] != "read"):
                shell.touch("write", path, call)
            elif method or sink[sink.lastindex or 0] != "Path":
                shell.touch("read", path, call)
        else:
            shell.touch(
                "delete-tree" if kind == "delete-tree" else "delete" if kind == "delete" else "write", path, call
            )


def _arguments(code: str, start: int, home: str) -> tuple[list[list[str]], int]:
    """The literal pieces of each argument of the call whose inside begins at `start`, and where the call ends."""
    found: list[list[str]] = [[]]
    depth = 0
    for piece in _PIECE.finditer(code, start):
        is_home, string, separator, opens, closes = piece.groups()
        depth += bool(opens) - bool(closes)
        if depth < 0 or (separator in (";", "\n") and not depth):
            return found, piece.start()
        if is_home or string:
            found[-1].append(home if is_home else words.c_escapes(string.strip(string[0])))
        elif separator and not depth:
            found.append([])
    return found, len(code)
