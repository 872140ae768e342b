"""Reads through one layer of escapes, base64 or hex, and says where each part of the result was written."""

import base64
import binascii
import functools
import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, product
from typing import Protocol

from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.text.prefilter import Span

_SEPARATOR = b"\n\0\n"

_ESCAPE = re.compile(
    rb"(\\\\*+(?:u001[bB]\[[\d;]*+m|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[01][0-7]{2}|[nrt\"'/:=@&#!$])?"
    rb"|%(?:25)?[0-9a-fA-F]{2}|&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-z]{2,6});|\x1b\[[\d;]*+[mK])"
)
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{20,}+(?:\r?\n[ \t]*+[A-Za-z0-9+/]{4,}+)*+={0,2}")
_HEX_RUN = re.compile(rb"(?:[2-7][0-9a-f]){12,}+")
_LINE = re.compile(rb"\S+")

_NAMES = "secret|token|api_?key|[_.-]key|(?-i:Key)|pass|pwd|psk|auth|credential|securestring|kty"
_AN_ESCAPE = r"""(?:\\+(?:[nrt"'/:=]|u00)|%(?:25)?(?:2[267]|3[ADad])|&(?:quot|#34|#39|#x2[27]);|\x1b\[)"""
_BEFORE_VALUE = r"(?:[^\w\n]|\\[nrt]|u00\w\w|%\w\w|&#?\w+;|[\d;]+m|\d+\\t|(?i:value|string|type|default|EO[TF]))"
# Three bytes of printable ASCII.
_TEXT_IN_BASE64 = "[CDI-Za-f][AC-HQS-Xgi-nwy-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]"
_COMMON_WORDS = (" the ", " you", " and ", " all ", "gnore", "GNORE", "nstruc", "rompt", "ystem", "isregard", "orget ")
# Any text in base64 could hold a secret, but looking for all of it would slow every scan by a third.
_SIGNS_OF_SECRETS = (
    *(
        "://",
        "assw",
        "PASS",
        "pass",
        "ecret",
        "ECRET",
        "oken",
        "OKEN",
        "KEY",
        "_key",
        "Key",
        "pikey",
        "auth",
        "earer ",
        "wd=",
    ),
    *(
        "ghp_",
        "gho_",
        "ghs_",
        "_pat_",
        "glpat",
        "xox",
        "sk-",
        "_live_",
        "AKIA",
        "ASIA",
        "AIza",
        "npm_",
        "hf_",
        "eyJ",
        "SG.",
    ),
)


class View(Protocol):
    plain: bytes

    def written(self, start: int, end: int) -> Iterable[Span]:
        """Where this part of the plain text stands in the encoded one."""


class Unescaped:
    """Without the escapes of string literals, URLs and HTML, or a terminal's colours."""

    def __init__(self, data: bytes) -> None:
        self._written = _ESCAPE.split(data)
        self._plain = self._written.copy()
        self._plain[1::2] = map(_meaning, self._written[1::2])
        self.plain = b"".join(self._plain)

    @functools.cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        return [0, *accumulate(map(len, self._plain))], [0, *accumulate(map(len, self._written))]

    def written(self, start: int, end: int) -> Iterable[Span]:
        plain, written = self._starts
        first, last = bisect_right(plain, start) - 1, bisect_right(plain, end - 1) - 1
        # The odd pieces are escapes, which are never cut.
        start = written[first] + (0 if first % 2 else start - plain[first])
        return [(start, written[last + 1] if last % 2 else written[last] + end - plain[last])]


@functools.lru_cache(maxsize=1024)
def _meaning(escape: bytes) -> bytes:
    if escape.startswith(b"%"):
        return bytes([int(escape[-2:], 16)])
    if escape.startswith(b"&"):
        return to_utf8(html.unescape(escape.decode()))
    if b"[" in escape:
        return b""
    code = escape.lstrip(b"\\")
    if len(code) > 1:
        return to_utf8(chr(int(code, 8) if code.isdigit() else int(code[1:], 16)))
    return _CONTROLS.get(code, code) or escape


class Decoded:
    """The runs of base64 or hex. A part of one cannot be cut out, so its whole line of the run stands for it."""

    def __init__(self, run: re.Pattern[bytes], decode: Callable[[bytes], bytes], bits: int, data: bytes) -> None:
        self._runs, self._bits = list(run.finditer(data)), bits
        pieces = [decode(found[0]) for found in self._runs]
        self._starts = [0, *accumulate(len(piece) + len(_SEPARATOR) for piece in pieces)]
        self._lines: dict[int, tuple[list[Span], list[int]]] = {}
        self.plain = _SEPARATOR.join(pieces)

    def written(self, start: int, end: int) -> Iterable[Span]:
        index = bisect_right(self._starts, start) - 1
        if index not in self._lines:
            run = self._runs[index]
            lines = [line.span() for line in _LINE.finditer(run.string, *run.span())]
            self._lines[index] = lines, list(accumulate(last - first for first, last in lines))
        lines, ends = self._lines[index]
        first, last = ((at - self._starts[index]) * 8 for at in (start, end))
        first = min(bisect_right(ends, first // self._bits), len(lines) - 1)
        return lines[first : bisect_right(ends, (last - 1) // self._bits) + 1]


def _from_base64(run: bytes) -> bytes:
    packed = run.translate(None, b" \t\r\n=")
    return binascii.a2b_base64(packed[: -1 if len(packed) % 4 == 1 else None] + b"==")


def _in_base64(words: Iterable[str], *, before_text: bool = False) -> Iterator[str]:
    """Each at its three alignments. A short word also turns up by chance, but then no text follows it."""
    for word, shift in product(words, range(3)):
        encoded, end = base64.b64encode(b"\0" * shift + word.encode()).decode(), (shift + len(word)) * 8 // 6
        rest = "[A-Za-z0-9+/]" * (-end % 4) + _TEXT_IN_BASE64 * 2 if before_text else ""
        yield re.escape(encoded[(shift * 8 + 5) // 6 : end]) + rest


# Each way of reading, with the patterns for text that is worth reading in that way.
HINTS: list[tuple[Callable[[bytes], View], list[str]]] = [
    (
        Unescaped,
        [
            rf"""(?i:{_NAMES})\w*["']? ?[:=] ?[^\s\\]{{4,}}{_AN_ESCAPE}""",
            rf"""(?i:{_NAMES})\w*[^\n\\]{{0,11}}{_AN_ESCAPE}{_BEFORE_VALUE}*[^\s\\"]{{8}}""",
            r"""(?:\\[nrt/"]|\\u00\w\w|%[023][0-9A-Fa-f]|(?:\x1b|\\u001[bB])\[[\d;]*m)[\w.-]{20}""",
            r"""kind(?:\\+\x22)?: ?(?:\\+\x22)?Secret\\|:5432:[^\s\\]+\\|\\", ?\\"[^\s\\"]{8,}\\"\)""",
            r"(?:\\://|&#\w+;//|\\u002[Ff]\\+u002[Ff]|:\\+/\\+/|%(?:25)?3[Aa]%(?:25)?2[Ff])[^\s\x22]*(?:@|%(?:25)?40)",
            r"\\n(?:\\+n[A-Z<\[#*=-]|[A-Z<\[][\w\]>:,]* \w+ \w+ | +(?:value|default|name)\b| +[\w+/-]{12})",
            r"(?:&lt;|\\u003c)/?(?i:system|user|!--)",
            r"(?:&#x?\w{2,3};){5}|(?:%20[a-z]+){3}|(?:%[67]\w){5}|(?:\\(?:u00|x)[67]\w){5}",
        ],
    ),
    (
        functools.partial(Decoded, _BASE64_RUN, _from_base64, 6),
        [
            "|".join(_in_base64(_COMMON_WORDS)),
            # As one pattern, these would nearly double the time of every scan.
            *_in_base64(_SIGNS_OF_SECRETS, before_text=True),
            # Wrapping may cut a word in two.
            rf"\n(?:{_TEXT_IN_BASE64}){{8}}",
        ],
    ),
    (functools.partial(Decoded, _HEX_RUN, binascii.a2b_hex, 4), ["20796f75|676e6f7265"]),
]


class Excerpt:
    """Some stretches of a text, joined."""

    def __init__(self, data: bytes, stretches: list[Span]) -> None:
        self._spans = stretches
        self._starts = [0, *accumulate(end - start + len(_SEPARATOR) for start, end in self._spans)]
        self.text = _SEPARATOR.join([data[start:end] for start, end in self._spans])

    def written(self, start: int, end: int) -> Span:
        index = bisect_right(self._starts, start) - 1
        first, last = self._spans[index]
        return min(start - self._starts[index] + first, last), min(end - self._starts[index] + first, last)
