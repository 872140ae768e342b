"""The projects that have a policy file, and the policy in force in each."""

import asyncio
from collections.abc import Iterator

from textual import on
from textual.containers import Container

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.operator.in_force import DEFAULT, InForce, Value, known_projects, policy_in, text_of
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import Tone, ends_of, marked, plain

_MAX_VALUES = 300
_TONES: dict[str, Tone] = {"tightens": "good", "loosens": "warn", "ignored": "warn"}
_NONE = "No project has a .defenseclaw.yaml, among this folder and those of the latest sessions."


def _place(value: Value) -> tuple[bool, bool, str, int]:
    path, _, line = value.source.rpartition(":")
    return not value.effect, value.source == DEFAULT, path, int(line) if path else 0


def facts_in_force(in_force: InForce) -> Iterator[Fact]:
    """Each file with the values that it sets, the project's first and the defaults last."""
    yield from (marked(note, "bad" if note in in_force.layered.problems else "info") for note in in_force.notes)
    heading = None
    values = in_force.values()[:_MAX_VALUES]
    for each in sorted(values, key=_place):
        path, _, line = each.source.rpartition(":")
        if heading != path:
            yield from [plain("")] * (heading is not None)
            yield plain(abbreviate_home(heading := path) or "Defaults", "strong")
        setting = plain(f" {each.key}: {abbreviate_home(text_of(each.value))}", "plain" if path else "quiet", limit=300)
        yield (
            plain(f"{line if path else '':>4} ", "quiet")
            + setting
            + plain(f"  {each.effect}", _TONES.get(each.effect, "quiet"))
        )


def _cells(in_force: InForce) -> Cells:
    layered = in_force.layered
    state = marked("trusted", "good") if layered.having("loosens") else marked("only tightens", "good")
    state = marked("not trusted", "warn") if layered.having("ignored") else state
    name = plain(ends_of(abbreviate_home(in_force.project[-1].path.rpartition("/")[0]), 34), "strong")
    return [name, marked("has a mistake", "bad") if layered.problems else state]


class Projects(Container):
    def __init__(self, state: ConsoleState) -> None:
        self._rows = Rows[InForce](classes="panel brief projects", key=lambda each: each.project[-1].path)
        self._facts = Facts(title="In force", classes="panel")
        super().__init__(self._rows, self._facts, classes="split")
        self._data_dir, self._read = state.data_dir, Throttled(self, self._list, 0.1)
        self._profile: str | None = None

    @property
    def in_force(self) -> InForce | None:
        return self._rows.current

    def show(self, profile: str | None) -> None:
        self._profile = profile
        self._read()

    async def _list(self) -> None:
        def read() -> list[InForce]:
            return [policy_in(self._data_dir, folder, self._profile) for folder in known_projects(self._data_dir)]

        try:
            self._rows.show([each for each in await asyncio.to_thread(read) if each.project], _cells, empty=_NONE)
        except (DefenseClawError, OSError) as error:
            self._rows.show([], _cells, empty=f"✗ {error}")
        self._describe()

    @on(Rows.OptionHighlighted)
    def _describe(self) -> None:
        self._facts.show(facts_in_force(self.in_force) if self.in_force else [])
