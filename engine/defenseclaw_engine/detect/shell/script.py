"""What a shell line would do."""

from dataclasses import dataclass, field
from typing import NamedTuple

from defenseclaw_engine.base.paths import LINK_ITSELF
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.rules import Access


@dataclass(slots=True)
class Call:
    """One program, after wrappers and quoting are taken off."""

    program: str
    args: list[str]
    source: str
    # Literal text that reaches its standard input.
    input: str = ""
    # What the analysis found out about it, for rules to name.
    facts: set[str] = field(default_factory=set)
    # The program with its path, as it was written.
    spelled: str = ""
    # The whole text that an "always allow" must match. Set when the call's own words do not say all that it does.
    exact_text: str = ""
    # The session's folder.
    project: str = ""


class Touch(NamedTuple):
    access: Access
    path: str
    source: str = ""

    @property
    def spelling(self) -> bytes:
        """The path for the guard to resolve. Deleting or moving a symlink leaves its target alone."""
        is_link_itself = self.source and self.access in ("delete", "delete-tree", "move")
        return to_utf8(LINK_ITSELF + self.path if is_link_itself else self.path)


@dataclass(slots=True)
class Script:
    calls: list[Call] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)
    # Only programs with literal words: no variables, redirections to files, loops or functions.
    is_plain: bool = True
    # The parser rejected part of the line, which was then read in pieces.
    is_unparsed: bool = False
    # Part of the line was not read at all.
    is_too_complex: bool = False


def too_complex(source: str) -> Call:
    return Call("", [], source, facts={"too-complex"}, exact_text=source)
