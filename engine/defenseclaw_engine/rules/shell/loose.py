"""Reads text that the grammar cannot, in linear time: words, quotes and separators, and no more."""

import re
from collections.abc import Callable, Iterator

from defenseclaw_engine.rules.shell import values, words
from defenseclaw_engine.rules.shell.script import Call
from defenseclaw_engine.rules.shell.state import Shell

# A quote that is never closed quotes nothing.
_TOKEN = re.compile(
    r"""(?P<end>\|\||&&|\$\(|[;&|\n()`])|(?P<redirect>\d?>>?&?|<(?!<))|#[^\n]*"""
    r"""|(?P<word>(?:[^\s;&|()`<>'"\\]++|\\.|'[^'\0]*+'|"(?:[^"\\\0]++|\\.)*+")++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|((?:[^'"\\]|\\.)++)""", re.DOTALL)
_HEREDOC = re.compile(r"(?<!<)<<-?[ \t]*\\?['\"]?(\w+)['\"]?")
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}"}
_ASSIGNMENT = re.compile(r"\w+=")


def run(shell: Shell, text: str) -> None:
    def value_of(word: str) -> str:
        parts = (single or words.unescaped(double or bare) for single, double, bare in _QUOTED.findall(word))
        return re.sub(r"\$\{?(\w+)\}?", lambda name: shell.variables.get(name[1], values.UNKNOWN), "".join(parts))

    for code, document in _without_documents(text):
        run_tokens(shell, _TOKEN, code, value_of, document)


def _without_documents(text: str) -> Iterator[tuple[str, str]]:
    """Stretches of code, each with the here-document that its last line reads."""
    at = 0
    while opening := _HEREDOC.search(text, at):
        line_end = text.find("\n", opening.end())
        closing = re.compile(rf"\n\t*{opening[1]}(?=\r?\n|\Z)").search(text, line_end) if line_end >= 0 else None
        if closing is None:
            break
        line_start = max(text.rfind("\n", at, opening.start()), at)
        yield text[at:line_start], ""
        yield text[line_start : opening.start()] + text[opening.end() : line_end], text[line_end : closing.start()]
        at = closing.end()
    yield text[at:], ""


def run_tokens(
    shell: Shell, tokens: re.Pattern[str], text: str, value_of: Callable[[str], str], stdin: str = ""
) -> None:
    argv: list[str] = []
    targets: list[tuple[str, str]] = []
    seen: dict[tuple[str, str], str] = {}
    start, redirect, piped = 0, "", stdin
    for token in tokens.finditer(text + "\n"):
        if token["word"]:
            if redirect:
                targets.append((redirect, token["word"]))
            elif argv or not (token["word"] in _KEYWORDS or _ASSIGNMENT.match(token["word"])):
                argv.append(token["word"])
            redirect = ""
        elif token["redirect"]:
            redirect = token["redirect"]
        elif token["end"]:
            key = text[start : token.start()].strip(), piped
            if (argv or targets) and key not in seen:
                seen[key] = _run_command(shell, _expanded(argv, value_of), [(r, value_of(t)) for r, t in targets], *key)
            piped = seen.get(key, "") if token["end"] == "|" else stdin
            argv, targets, start, redirect = [], [], token.end(), ""


def _expanded(argv: list[str], value_of: Callable[[str], str]) -> list[str]:
    return [value_of(word) for given in argv for word in (words.expand_braces(given) if given[-1] == "}" else [given])]


def _run_command(shell: Shell, argv: list[str], targets: list[tuple[str, str]], source: str, stdin: str) -> str:
    call = Call("", [], source)
    stdin += "".join(shell.read(target, call) for operator, target in targets if operator == "<" and target)
    printed = shell.invoke(argv, stdin, source)
    for operator, target in targets:
        if ">" in operator and not target.isdigit():
            shell.write(target, call, printed)
    return printed
