"""Text that no chat service, mail client or desktop reads as a mention, a link or markup.

Services differ in their escapes, and several link `example.com`, `@name` or `/command` even in plain text. So only
letters, digits and harmless punctuation pass, and the marks of a file's or host's name become look-alikes.
"""

import re
import unicodedata

# No Unicode normal form turns these back, and none separates the labels of a host name.
_LOOK_ALIKES = {".": "·", "/": "∕", ":": "∶", "_": "ˍ", "@": "(at)", "'": "’", ";": ","}
_HARMLESS = ",-()—’"
_NUMBER = re.compile(r"[0-9,]+\.[0-9]+")


def defused(line: str) -> str:
    """`line` must begin with words of our own, since `- ` and `1. ` begin a list."""
    return " ".join(" ".join(map(_word, unicodedata.normalize("NFKC", line).split())).split())


def _word(word: str) -> str:
    if _NUMBER.fullmatch(word):
        return word
    stem, stop = (word[:-1], word[-1]) if word[-1] in ".:" else (word, "")
    return "".join(mark if mark.isalnum() or mark in _HARMLESS else _LOOK_ALIKES.get(mark, " ") for mark in stem) + stop
