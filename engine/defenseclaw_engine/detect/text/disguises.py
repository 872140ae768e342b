"""Undoes the Unicode tricks that hide an injection from a pattern, such as invisible characters and look-alikes."""

import re
import unicodedata
from collections.abc import Iterator

from defenseclaw_engine.base.text import to_utf8

_BLOCK = 1024
_MARGIN = 200
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_TAG = re.compile("[\U000e0020-\U000e007e]")
_MIXED_WORD = re.compile(
    "[a-z][\u0131\u0250-\u02af\u0370-\u052f\u1d00-\u1d2b]|[\u0131\u0250-\u02af\u0370-\u052f\u1d00-\u1d2b][a-z]"
)
_LOOK_ALIKE = re.compile("[\u0131\u0250-\u02af\u0370-\u052f\u1d00-\u1d2b]")
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухѕіјԁɡαβεικνορτυχıᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀᴛᴜᴠᴡʏ", "abekmhopctyxsijdgabeikvoptuxiabcdeghijklmnoprtuvwy"
)
_ASCII = bytes(range(128))
# Dashes, double quotes, bullets, arrows, box drawing and emoji: folding leaves them as they are.
_SYMBOLS = re.compile(
    rb"(?:\xe2(?:\x80[\x93\x94\x9c\x9d\xa2]|\x86[\x90-\x99]|[\x94-\x9e][\x80-\xbf])|\xf0\x9f[\x8c-\xab][\x80-\xbf])++"
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def fold(text: str) -> str:
    text = _TAG.sub(lambda tag: chr(ord(tag[0]) - 0xE0000), unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).casefold().replace("\u2019", "'")


def fold_pattern(pattern: str) -> str:
    return _NON_ASCII.sub(lambda run: "".join(re.escape(c) if c.isascii() else c for c in fold(run[0])), pattern)


def unfolded(data: bytes) -> Iterator[bytes]:
    """Each stretch that may hold a Unicode disguise, with that undone."""
    start = None
    for at in range(0, len(data) + _BLOCK, _BLOCK):
        if not (block := data[at : at + _BLOCK]).isascii() and not _SYMBOLS.fullmatch(block.translate(None, _ASCII)):
            start = at if start is None else start
        elif start is not None:
            first, last = max(start - _MARGIN, 0), at + _MARGIN
            # A sentence that is cut could lose the words that excuse it.
            first = max(data.rfind(b". ", earliest := max(first - _MARGIN, 0), first), earliest)
            last = data.find(b". ", last, last + _MARGIN) + 1 or last + _MARGIN
            text = fold(data[first:last].decode(errors="ignore"))
            yield to_utf8(text)
            if _LOOK_ALIKE.search(text) and _MIXED_WORD.search(text):
                yield to_utf8(text.translate(_LOOK_ALIKES))
            start = None
