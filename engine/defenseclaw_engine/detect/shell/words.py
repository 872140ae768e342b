"""Quoting and brace expansion."""

import codecs
import re
from collections.abc import Callable

_ESCAPE = re.compile(r"\\\n|\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\(["$`\\])')
_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)+)\}")


def unescaped(word: str) -> str:
    return _ESCAPE.sub(r"\1", word) if "\\" in word else word


def unescaped_in_quotes(text: str) -> str:
    return _ESCAPE_IN_QUOTES.sub(r"\1", text) if "\\" in text else text


def c_escapes(text: str) -> str:
    """Decodes backslash escapes, as `$'\\x72m'`, `printf` and `echo -e` do."""
    if "\\" not in text:
        return text
    return re.sub(r"\\(?:x[0-9a-fA-F]{2}|0?[0-3][0-7]{2}|u[0-9a-fA-F]{4}|[nrt\\'\"])", _c_escape, text)


def _c_escape(match: re.Match[str]) -> str:
    return codecs.decode(re.sub(r"^\\0(?=\d{3})", r"\\", match[0]), "unicode_escape")


def expand_braces(word: str, may_grow: Callable[[int, int], bool]) -> list[str]:
    """`may_grow` is told how many words there would be, and how many characters the next step adds."""
    done: list[str] = []
    waiting = [word]
    while waiting:
        word = waiting.pop()
        parts = group[1].split(",") if (group := _BRACES.search(word)) else []
        if group and may_grow(len(done) + len(waiting) + len(parts), len(parts) * (len(word) - len(group[0]))):
            waiting += [word[: group.start()] + part + word[group.end() :] for part in reversed(parts)]
        else:
            done.append(word)
    return done
