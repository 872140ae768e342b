"""Finds the writes that a tool's output reports as refused."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Cause = Literal["read-only", "denied", "busy", "missing", "database"]
_CAUSES: dict[Cause, re.Pattern[str]] = {
    "read-only": re.compile(r"(?i)read-?only file ?system|EROFS"),
    # Landlock and Seatbelt refuse with the ordinary errors.
    "denied": re.compile(r"(?i)permission denied|operation not permitted|EACCES|EPERM"),
    "busy": re.compile(r"(?i)(?:device or )?resource busy"),
    # Node's recursive `mkdir` loses the real error.
    "missing": re.compile(r"ENOENT: no such file or directory, mkdir"),
    "database": re.compile(r"unable to open database|attempt to write a readonly database"),
}
_MAX_LINES, _MAX_LINE_CHARACTERS = 20, 2000
_QUOTED = re.compile(r"""(?<!\w)[‘'"`]([^‘’'"`\n]+)[’'"`](?!\w)""")
_BARE = re.compile(r"(?<![\w.~@+/-])(?:[\w.~@+-]*/)+[\w.@+-]+")
# A name with spaces and no quotes, as in `cannot create /home/a/my notes/b: Read-only file system`.
_LAST_PATH = re.compile(r"(?:^|.* )((?:/|~/|\.\./).*?)(?: failed| for \w+)?$")
_DATABASE = re.compile(r"(?<![\w.~@+/-])[\w.~@+/-]+\.(?:db|sqlite3?)\b")
_COMPANION = re.compile(r"(?<=[^/])(?:\.lock|\.tmp[\w.-]*|\.\d{4,}|-journal|-wal|-shm)$")


class Refusal(NamedTuple):
    cause: Cause
    # The likeliest first.
    names: list[str]
    line: str
    makes_folder: bool = False

    @property
    def replaces(self) -> bool:
        """The program wanted a new file in this one's place, or beside it."""
        return self.cause in ("busy", "database") or self.is_about_name or self._says("lock")

    @property
    def is_about_name(self) -> bool:
        """Where that is a symlink, its target was never touched."""
        return self._says("rename|move|remove|unlink|delete|symlink|symbolic link")

    @property
    def is_checkout(self) -> bool:
        """git's words, as it brings the working tree up to date."""
        return self._says("unable to unlink")

    @property
    def is_temporary(self) -> bool:
        return self._says(r"temporary|temp file|mk[sd]?temp")

    @property
    def is_write(self) -> bool:
        return self.replaces or self.makes_folder or self._says("create|write|writing|touch")

    def _says(self, words: str) -> bool:
        return bool(re.search(rf"(?i)(?<![\w/.-])(?:{words})\b", self.line))


def may_show(output: str) -> bool:
    return any(pattern.search(output) for pattern in _CAUSES.values())


def found_in(output: str, commands: list[str], *, is_read_only: bool) -> Iterator[Refusal]:
    lines = ["", *(line[:_MAX_LINE_CHARACTERS] for line in output.splitlines())]
    for cause, pattern in _CAUSES.items():
        if cause in (("denied",) if is_read_only else ("read-only", "busy")):
            continue
        for at in [at for at, line in enumerate(lines) if pattern.search(line)][:_MAX_LINES]:
            line, before = lines[at], lines[at - 1]
            if cause == "database":
                yield Refusal(cause, _DATABASE.findall("\n".join([line, *lines[:at][-20:], *commands])[:20_000]), line)
            # Some tools put the path on the line before.
            elif names := _names(line, pattern) or _BARE.findall(before)[::-1]:
                makes_folder = re.search(r"(?i)mkdir|makedirs|creat\w+ (?:\w+ ){0,2}dir", f"{before} {line}")
                yield Refusal(cause, names, line, bool(makes_folder))


def _names(line: str, error: re.Pattern[str]) -> list[str]:
    if quoted := [name for name in _QUOTED.findall(line) if not error.search(name)]:
        return [name for name in quoted[::-1] if "/" in name] or quoted[::-1]
    start, *rest = error.split(line)
    if after := _BARE.findall(" ".join(rest)):
        return after[::-1]
    # A shell starts the line with its own path, so only the last part counts.
    *earlier, subject = start.rstrip(" :([").split(": ")
    if found := _LAST_PATH.match(subject):
        return [found[1]]
    if bare := _BARE.findall(subject):
        return bare[::-1]
    return subject.split()[-1:] if earlier and start.endswith(": ") else _BARE.findall(start)[::-1]


def file_behind(path: str) -> str:
    """The file that a lock, a journal or a temporary copy belongs to."""
    return _COMPANION.sub("", path)
