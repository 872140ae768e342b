"""Undoes the disguises that hide an injection from a pattern: Unicode tricks, invisible characters and base64."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.shell.words import c_escapes

_BLOCK = 1024
_MARGIN = 200
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_TAG = re.compile("[\U000e0020-\U000e007e]")
_MIXED_WORD = re.compile(
    "[a-z][\u0131\u0250-\u02af\u0370-\u052f\u1d00-\u1d2b]|[\u0131\u0250-\u02af\u0370-\u052f\u1d00-\u1d2b][a-z]"
)
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухѕіјԁɡαβεικνορτυχıᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀᴛᴜᴠᴡʏ", "abekmhopctyxsijdgabeikvoptuxiabcdeghijklmnoprtuvwy"
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{20,}+(?:\r?\n[A-Za-z0-9+/]{4,}+)*+")
_ESCAPED_WORDS = (
    r"(?:&#x?\w{2,3};){5}",
    r"(?:%20[a-z]+){3}",
    r"(?:%[67]\w){5}",
    r"(?:\\(?:u00|x)[67]\w){5}",
    "20796f75|676e6f7265",
)
_ESCAPED_RUN = re.compile(rb"(?<![^\s\"'])[^\s\"']*?(?:&#|%[267]|\\[ux])[^\s\"']*+")
_HEX_RUN = re.compile(rb"(?:[2-7][0-9a-f]){12,}+")
_COMMON_WORDS = (" the ", " you", " and ", " all ", "gnore", "GNORE", "nstruc", "rompt", "ystem", "isregard", "orget ")


def fold(text: str) -> str:
    text = _TAG.sub(lambda tag: chr(ord(tag[0]) - 0xE0000), unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).casefold().replace("\u2019", "'")


def fold_pattern(pattern: str) -> str:
    return _NON_ASCII.sub(lambda run: "".join(re.escape(c) if c.isascii() else c for c in fold(run[0])), pattern)


def encoding_hints() -> str:
    """A pattern for text that is worth decoding: escapes, and common words at each of base64's three alignments."""
    hints = []
    for word in _COMMON_WORDS:
        for shift in range(3):
            encoded = base64.b64encode(b"\0" * shift + word.encode()).decode()
            hints.append(re.escape(encoded[(shift * 8 + 5) // 6 : (shift + len(word)) * 8 // 6]))
    return "|".join([*hints, *_ESCAPED_WORDS])


def unfolded(data: bytes) -> Iterator[bytes]:
    """Each stretch that holds non-ASCII characters, with its Unicode disguises undone. ASCII blocks are skipped."""
    start = None
    for at in range(0, len(data) + _BLOCK, _BLOCK):
        if not data[at : at + _BLOCK].isascii():
            start = at if start is None else start
        elif start is not None:
            text = fold(data[max(start - _MARGIN, 0) : at + _MARGIN].decode(errors="ignore"))
            yield to_utf8(text)
            if _MIXED_WORD.search(text):
                yield to_utf8(text.translate(_LOOK_ALIKES))
            start = None


def decoded(data: bytes) -> Iterator[bytes]:
    """One level of base64, hex, or the escapes of HTML, URLs and string literals."""
    yield b" ".join(bytes.fromhex(run.decode()) for run in _HEX_RUN.findall(data))
    escaped = b" ".join(_ESCAPED_RUN.findall(data)).decode(errors="ignore")
    yield to_utf8(c_escapes(html.unescape(unquote(re.sub(r"&#(\d{9})\d+", r"&#\1", escaped)))))
    for run in _BASE64_RUN.finditer(data):
        packed = b"".join(run[0].split())
        with suppress(ValueError):
            yield base64.b64decode(packed[: -1 if len(packed) % 4 == 1 else None] + b"==")
