"""What a check found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from defenseclaw_engine.base.text import counted

# A `note` is a limit, or something that would matter under other settings. Only a `problem` fails the run.
Level = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Result:
    level: Level
    text: str
    fix: str = ""
    # Shell lines that carry the fix out.
    commands: str = ""


@dataclass(frozen=True)
class Report:
    checks: dict[str, Sequence[Result]]

    @property
    def problems(self) -> list[Result]:
        return [result for results in self.checks.values() for result in results if result.level == "problem"]

    @property
    def summary(self) -> str:
        count = len(self.problems)
        return f"{counted(count, 'problem')} found." if count else "No problems found."

    def to_json(self) -> dict[str, object]:
        results = [{"check": name, **asdict(result)} for name, found in self.checks.items() for result in found]
        return {"ok": not self.problems, "results": results}


def sentence(text: object) -> str:
    """Of an error's message. One that begins with a name or a path keeps its case."""
    first, _, rest = str(text).strip().partition(" ")
    return f"{first.capitalize() if first.isalpha() and first.islower() else first} {rest}".rstrip(". ") + "."
