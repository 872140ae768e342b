"""What is judged, whichever way it arrived. It carries all that its verdict needs."""

import re
from collections.abc import Callable, Iterable

import msgspec

from defenseclaw_engine.base.paths import absolute
from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.model.hosts import Connection
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.secrets import Exposure
from defenseclaw_engine.model.vocabulary import Role, Surface
from defenseclaw_engine.model.workspace import Workspace

Resolver = Callable[[str], list[str]]
_PRINTS_FILE = re.compile(r"(?:cat|nl -ba|(?:head|tail)(?: -n ?\d+| -\d+)?|sed -n '?\d+,\d+p'?) [\w./][\w./@+-]*\s*")


class Activity(msgspec.Struct, array_like=True, gc=False):
    """An intent with its paths resolved. Text is UTF-8 that may hold lone surrogates."""

    workspace: Workspace
    kind: str
    cwd: bytes
    commands: list[bytes]
    reads: list[bytes]
    writes: list[bytes]
    # The real paths that each spelling leads to, after globs and symlinks.
    real_paths: dict[bytes, list[bytes]]

    def resolve(self, spellings: Iterable[bytes], resolver: Resolver) -> None:
        for spelling in spellings:
            self.real_paths[spelling] = list(map(to_utf8, resolver(from_utf8(spelling))))


class FoundIn(msgspec.Struct, array_like=True, gc=False):
    """The files that a text comes from or goes to, by their real paths."""

    workspace: Workspace
    paths: list[bytes]


class Subject(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    surface: Surface
    texts: list[tuple[Role, bytes]] = []
    # What is being asked for, under the name that a profile would deny. A reply asks for nothing.
    operation: str = ""
    activity: Activity | None = None
    # How many bytes at the start of the first text were judged before, and the state that they left.
    look_behind: int = 0
    carry: str = ""
    # The session has seen a secret or an injection.
    is_tainted: bool = False
    approved: list[str] = []
    # The agent has done this already.
    unmediated: bool = False
    # With this, the texts and the activity are those of the command that wants the connection.
    connection: Connection | None = None
    # Values in the texts or the activity that the guard knows to be secrets, and those that are on the record already.
    known_secrets: list[bytes] = []
    reported: list[bytes] = []
    # The file or command that the text comes from, and what becomes of a secret in it in action mode.
    source: bytes = b""
    exposure: Exposure = ""
    # False for a file's text that the agent needs whole, and that is redacted on its way on to the model.
    hides_secrets: bool = True
    # Only where an exception names paths.
    found_in: FoundIn | None = None

    @property
    def quoted(self) -> bytes:
        """Its first command or path, for an event."""
        found = (self.activity.commands or self.activity.writes or self.activity.reads) if self.activity else None
        return found[0] if found else b""


def activity_of(intent: Intent, workspace: Workspace, resolver: Resolver) -> Activity:
    cwd = absolute(intent.cwd, workspace.cwd, workspace.home) if intent.cwd else workspace.cwd
    reads = [to_utf8(absolute(path, cwd, workspace.home)) for path in intent.reads]
    writes = [to_utf8(absolute(path, cwd, workspace.home)) for path in intent.writes]
    activity = Activity(workspace, intent.kind, to_utf8(cwd), list(map(to_utf8, intent.commands)), reads, writes, {})
    activity.resolve(reads + writes, resolver)
    return activity


def found_in(intent: Intent, workspace: Workspace, resolver: Resolver) -> FoundIn | None:
    """None for a search or a command, which can show any file, unless the command does nothing but print one."""
    if intent.kind == "search" or not all(map(_PRINTS_FILE.fullmatch, intent.commands)):
        return None
    printed = [command.split()[-1] for command in intent.commands]
    activity = activity_of(
        Intent("read", reads=[*intent.reads, *intent.writes, *printed], cwd=intent.cwd), workspace, resolver
    )
    paths = [real for spelling in activity.reads for real in activity.real_paths[spelling]]
    return FoundIn(workspace, paths) if paths else None
