"""Text from agents, editors and files: carried as bytes, and made safe to show."""

import re

# Controls, escape sequences, bidi and other invisible formatting, and lone surrogates.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
_MAX_LABEL = 200


def inert(text: str, limit: int = 2000, *, keep_lines: bool = False) -> str:
    """Spell out what a terminal would act on, and cut the text at `limit` characters."""

    def spell(match: re.Match[str]) -> str:
        return "\n" if keep_lines and match[0] == "\n" else match[0].encode("unicode_escape").decode()

    return _ACTIVE.sub(spell, text[:limit]) + ("…" if len(text) > limit else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def to_utf8(text: str) -> bytes:
    """Real agents send lone surrogates, which strict UTF-8 refuses."""
    return text.encode("utf-8", "surrogatepass")


def from_utf8(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def label(text: str) -> str:
    """A name from the wire, made fit for an event."""
    return text[:_MAX_LABEL] if text.isascii() else text[:_MAX_LABEL].encode(errors="backslashreplace").decode()
