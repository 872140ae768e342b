"""Splits arguments as getopt would, whatever their order or grouping."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    flags: list[tuple[str, str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        """Long names may be shortened, as GNU tools allow."""
        wanted = names.split()
        return any(
            flag in wanted or (len(flag) > 3 and any(name.startswith(flag) for name in wanted))
            for flag, _ in self.flags
        )

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for flag, value in self.flags if flag in wanted]


def parse(args: Sequence[str], takes_value: str = "", *, stop_at_operand: bool = False) -> Options:
    valued = takes_value.split()
    flags: list[tuple[str, str]] = []
    operands: list[str] = []
    words = iter(args)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("--") or word in valued:
            name, equals, value = word.partition("=")
            flags.append((name, value if equals or name not in valued else next(words, "")))
        elif word.startswith("-") and len(word) > 1:
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in valued:
                    flags.append((f"-{letter}", word[at:] or next(words, "")))
                    break
                flags.append((f"-{letter}", ""))
        else:
            operands += [word, *words] if stop_at_operand else [word]
    return Options(flags, operands)
