"""A short table with a cursor, which keeps its place when its rows are replaced."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from defenseclaw_tui.widgets.tones import plain

Item = TypeVar("Item")
Cells = Sequence[Content | str]


def _aligned(row: list[Content], widths: list[int]) -> Content:
    padded = (cell.truncate(width, ellipsis=True, pad=True) for cell, width in zip(row[:-1], widths, strict=False))
    return Content("  ").join([*padded, row[-1]])


def _looks_the_same(one: list[list[Content]], other: list[list[Content]]) -> bool:
    return one == other and all(a.is_same(b) for row in zip(one, other, strict=True) for a, b in zip(*row, strict=True))


class Rows(OptionList, Generic[Item]):
    BINDINGS = [
        Binding("j", "cursor_down", "Down", show=False),
        Binding("k", "cursor_up", "Up", show=False),
        Binding("g", "first", "First", show=False),
        Binding("G", "last", "Last", show=False),
    ]
    widest_column = 34

    def __init__(
        self,
        *header: str,
        title: str = "",
        classes: str = "panel",
        id: str | None = None,
        key: Callable[[Item], object] | None = None,
    ) -> None:
        """With a `key`, the cursor stays on its item when that moves."""
        super().__init__(classes=classes, id=id)
        self.header: Sequence[str] = header
        self.border_title, self._key = title, key
        self._items: list[Item | None] = []
        self._table: list[list[Content]] = []

    @property
    def current(self) -> Item | None:
        return None if self.highlighted is None else self._items[self.highlighted]

    def show(self, items: Iterable[Item], cells: Callable[[Item], Cells], *, empty: str = "") -> None:
        self.show_rows([(item, cells(item)) for item in items], empty=empty)

    def show_rows(self, rows: Sequence[tuple[Item | None, Cells]], *, empty: str) -> None:
        """A row with no item is a heading."""
        header: list[tuple[Item | None, Cells]] = [(None, [plain(name, "quiet") for name in self.header])]
        was_on = self._key(self.current) if self._key and self.current is not None else None
        self.set_class(not rows, "-empty")
        rows = (header if self.header else []) + list(rows) if rows else [(None, [plain(empty, "quiet")])]
        table = [[plain(cell, limit=400) if isinstance(cell, str) else cell for cell in cells] for _, cells in rows]
        columns = range(max(map(len, table)) - 1)
        needed = (max(row[at].cell_length for row in table if len(row) > at + 1) for at in columns)
        widths = [min(width, self.widest_column) for width in needed]
        lines = (_aligned(row, widths) for row in table)
        before, self._items = self.highlighted or 0, [item for item, _ in rows]
        if not _looks_the_same(table, self._table):
            top, self._table = self.scroll_y, table
            self.set_options(Option(line, disabled=item is None) for line, item in zip(lines, self._items, strict=True))
            self.scroll_to(y=top, animate=False, immediate=True)
        usable = [at for at, item in enumerate(self._items) if item is not None]
        if not self.go_to_key(was_on):
            before = 0 if self._key else before
            self.highlighted = next((at for at in usable if at >= before), usable[-1]) if usable else None

    def go_to_key(self, wanted: object) -> bool:
        for at, item in enumerate(self._items):
            if self._key and item is not None and self._key(item) == wanted:
                self.highlighted = at
                return True
        return False

    def go_to(self, wanted: Item) -> None:
        self.highlighted = self._items.index(wanted)

    @property
    def items(self) -> list[Item]:
        return [item for item in self._items if item is not None]
