"""What is known at one point in a shell line, and the table of programs whose effects are understood."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from defenseclaw_engine.base.paths import MAX_PATH, absolute, normal, shortened
from defenseclaw_engine.detect.rules import Access
from defenseclaw_engine.detect.shell import values
from defenseclaw_engine.detect.shell.script import Call, Script, Touch
from defenseclaw_engine.model.workspace import Workspace

# Returns what the program prints, or None if that is unknown.
Handler = Callable[["Shell", Call], str | None]
HANDLERS: dict[str, Handler] = {}

# Variables, loops and nested shells multiply a line, so the total work on it is limited, counted in characters.
_ALLOWANCE = 16 << 20
STEP_COST = 40
_TOUCH_COST = 800
_EVERYTHING_IN = re.compile(rf"(?:^|/)(?:{values.UNKNOWN}?\*+|\.\*|\*\.\*|\.\[!\.\]\*|\.\?\?\*)/?\Z")
_ROOT_IF_EMPTY = re.compile(f"{values.UNSET}/+\\*?")


class TooComplex(Exception):
    pass


def handles(programs: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(programs.split(), handler))
        return handler

    return register


class Shell(ABC):
    def __init__(self, workspace: Workspace, cwd: str) -> None:
        self.workspace, self.cwd, self.script = workspace, cwd, Script()
        self.variables = {
            "HOME": workspace.home,
            "USER": os.path.basename(workspace.home),
            "IFS": " ",
            "TMPDIR": "/tmp",
        }
        self.variables |= {
            "XDG_CONFIG_HOME": f"{workspace.home}/.config",
            "DEFENSECLAW_HOME": f"{workspace.home}/.defenseclaw",
        }
        # The content of each file that this line has written, in case it goes on to run the file.
        self.files: dict[str, str] = {}
        # Reads of `.env` files that only went into variables. They count as reads once such a variable is printed.
        self.loaded: list[Touch] = []
        self.allowance = _ALLOWANCE
        # On another machine or in a container, only these kinds of access matter.
        self._only: tuple[Access, ...] | None = None

    @abstractmethod
    def run(self, text: str, stdin: str = "") -> str:
        """Follow shell text, and return what it prints."""

    @abstractmethod
    def invoke(self, argv: list[str], stdin: str, source: str) -> str:
        """Follow one program, and return what it prints."""

    def spend(self, characters: int) -> None:
        self.allowance -= characters
        if self.allowance <= 0:
            raise TooComplex

    def show_loaded(self) -> None:
        self.script.touches += self.loaded
        self.loaded = []

    def run_as_code(self, call: Call, code: str, follow: Callable[[str], object] | None = None) -> str:
        facts = {values.DOWNLOADED: "runs-download", values.DECODED: "runs-decoded", values.SOCKET: "remote-shell"}
        call.facts.update(fact for origin, fact in facts.items() if origin in code)
        code = values.without_origins(code)
        if not code.strip(f"{values.UNKNOWN}{values.UNSET} \n"):
            return values.UNKNOWN
        printed = (follow or self.run)(code)
        return printed if isinstance(printed, str) else values.UNKNOWN

    def path(self, word: str) -> str:
        path = absolute(word := values.without_origins(word), self.cwd, self.workspace.home)
        self.spend(len(path))
        return path if len(word) <= MAX_PATH else shortened(normal(path))

    def touch(self, access: Access, word: str, call: Call) -> None:
        if not word or word == "-" or (self._only is not None and access not in self._only):
            return
        self.spend(_TOUCH_COST)
        if access == "delete-tree" and _ROOT_IF_EMPTY.fullmatch(word):
            call.facts.add("root-if-empty")
        if access in ("delete-tree", "permit-tree", "move"):
            word = _EVERYTHING_IN.sub("/." if "/" in word.rstrip("/") else ".", word)
        # After `cd "$UNSET"`, this is the folder that the line started in, or home.
        if (
            access == "delete-tree"
            and word.strip("./") == ""
            and word[0] == "."
            and self.cwd.endswith(f"/{values.UNSET}")
        ):
            call.facts.add("root-if-empty")
        self.script.touches.append(Touch(access, self.path(word), call.source))

    def read(self, word: str, call: Call) -> str:
        """Records the read, and returns the file's content if the line wrote it, else a placeholder."""
        if not values.is_literal(word) and word[0] == values.UNKNOWN and "/" not in values.without_origins(word):
            return word
        self.touch("read", word, call)
        path = self.path(word)
        content = self.files.get(normal(path)) or values.content_of(path)
        self.spend(len(content))
        return content

    def write(self, word: str, call: Call, content: str = values.UNKNOWN) -> None:
        self.touch("write", word, call)
        self.files[normal(self.path(word))] = content

    @contextmanager
    def subshell(self, cwd: str | None = None, only: tuple[Access, ...] | None = None) -> Iterator[None]:
        before = self.cwd, self._only
        self.cwd, self._only = cwd or self.cwd, self._only if only is None else only
        try:
            yield
        finally:
            self.cwd, self._only = before
