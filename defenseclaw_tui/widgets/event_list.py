"""A live list of events that draws only the rows in view."""

import asyncio
import textwrap
from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.reader import EventReader, Selection
from defenseclaw_engine.events.schema import Stored, StoreError
from defenseclaw_engine.events.view import EventView
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.event_columns import Layout, actions
from defenseclaw_tui.widgets.tones import ends_of, fit, mark_of

NOTHING_YET = "Nothing yet. Actions appear as soon as a guarded agent works; try `defenseclaw demo`."
_FIRST_ROWS = 500
_REDRAW_SECONDS = 0.1


class EventList(ScrollView, can_focus=True):
    """Follows the newest event until the cursor leaves it."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"event-list--{part}" for part in ("header", "cursor", "quiet", "good", "warn", "bad", "info")
    }
    BINDINGS = [
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("pagedown,ctrl+d", "page(1)", "Page down", show=False),
        Binding("pageup,ctrl+u", "page(-1)", "Page up", show=False),
        Binding("home,g", "oldest", "Oldest event", show=False),
        Binding("end,G", "newest", "Newest event, and follow", show=False),
        Binding("enter", "open", "Explain", show=False),
    ]

    class Moved(Message):
        """The cursor, the rows or the following state changed."""

    class Opened(Message):
        pass

    def __init__(
        self, reader: EventReader, selection: Selection, columns: Layout = actions, *, classes: str = "panel"
    ) -> None:
        super().__init__(classes=classes)
        self.view, self._wanted, self.columns = EventView(reader), EventView(reader, selection), columns
        self.has_header = True
        self.cursor, self.following, self._paused_at = -1, True, 0
        self.catch_up = Throttled(self, self._read, _REDRAW_SECONDS)
        self.when_empty = NOTHING_YET
        self._message = ""

    def select(self, selection: Selection) -> None:
        if selection != self._wanted.selection:
            self.open(EventView(self.view.reader, selection))

    def open(self, view: EventView) -> None:
        self._wanted = view
        self.catch_up()

    async def _read(self) -> None:
        view = self._wanted
        try:
            if view is not self.view:
                # The first screenful comes at once, and the rest behind it.
                self._show(view, *await asyncio.to_thread(view.find_newest, _FIRST_ROWS))
                has_more = len(view) == _FIRST_ROWS and view is self._wanted
                found = await asyncio.to_thread(view.find_newest) if has_more else None
            else:
                found = await asyncio.to_thread(view.find_with_new)
        except StoreError as error:
            self._set_message(f"✗ {error}. If it is damaged, move it away; a new one is made.")
            return
        if found and found != (view.ids, view.seen_up_to):
            self._show(view, *found)
        self._set_message("" if len(view) else self.when_empty)

    def _set_message(self, message: str) -> None:
        if message != self._message:
            self._message = message
            self.refresh()

    @property
    def selected(self) -> Stored | None:
        return self._at(self.cursor)

    @property
    def unseen(self) -> int:
        """How many events have arrived since following stopped."""
        return 0 if self.following else self.view.count_after(self._paused_at)

    @property
    def _rows(self) -> int:
        return max(self.scrollable_content_region.height - self.has_header, 1)

    def _show(self, view: EventView, ids: Sequence[int], seen_up_to: int) -> None:
        anchor = self.view.ids[self.cursor] if 0 <= self.cursor < len(self.view) else 0
        line = self.cursor - round(self.scroll_y)
        self.following |= view is not self.view
        self.view = view
        view.show(ids, seen_up_to)
        self.virtual_size = Size(0, len(view) + self.has_header)
        if self.following:
            self._move_cursor(len(view) - 1)
        else:
            index = view.index_of(anchor)
            self._move_cursor(index, top=index - line)

    def set_following(self, following: bool) -> None:
        if self.following and not following:
            self._paused_at = self.view.seen_up_to
        self.following = following
        self._move_cursor(len(self.view) - 1 if following else self.cursor)

    def action_move(self, rows: int) -> None:
        self._go(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self._go(self.cursor + pages * self._rows)

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def action_oldest(self) -> None:
        self._go(0)

    def action_newest(self) -> None:
        self.set_following(True)

    def on_resize(self) -> None:
        self.call_after_refresh(self.set_following, self.following)

    def on_click(self, click: events.Click) -> None:
        if (at := click.get_content_offset(self)) and at.y >= self.has_header and self.can_focus:
            self._go(round(self.scroll_y) + at.y - self.has_header)
            if click.chain > 1:
                self.post_message(self.Opened())

    def on_mouse_scroll_up(self) -> None:
        if self.can_focus and self.following:
            self.set_following(False)

    def _go(self, index: int) -> None:
        if index < len(self.view) - 1:
            self.set_following(False)
        self._move_cursor(index)

    def _move_cursor(self, index: int, top: int | None = None) -> None:
        self.cursor = min(max(index, 0), len(self.view) - 1)
        if top is None:
            top = min(max(round(self.scroll_y), self.cursor - self._rows + 1), self.cursor)
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def _at(self, index: int) -> Stored | None:
        try:
            return self.view.at(index)
        except StoreError:
            return None

    def render_line(self, y: int) -> Strip:
        width, index = self.scrollable_content_region.width, round(self.scroll_y) + y - self.has_header
        if self._message:
            lines = ["", *textwrap.wrap(inert(abbreviate_home(self._message)), max(width - 4, 10))]
            style = self._style("quiet")
            return Strip([Segment(f"  {''.join(lines[y : y + 1])}", style)]).adjust_cell_length(width, style)
        columns = self.columns(width)
        widths = [column.width for column in columns[:-1]]
        widths.append(max(width - sum(widths) - len(widths) - 2, 0))
        if is_header := y < self.has_header:
            cells, styles = [column.title for column in columns], [self._style("header")] * len(columns)
        elif stored := self._at(index):
            event, tone = stored.event, mark_of(stored.event)[1]
            cells = [column.text(event) for column in columns]
            if event.verb not in ("", "finding", "secret"):
                cells[-1] = ends_of(cells[-1], widths[-1])
            is_background = tone == "quiet" and event.verb in ("", "turn", "read", "search")
            looks = {
                "quiet": "quiet",
                "tone": tone,
                "body": "quiet" if is_background else "" if tone == "quiet" else tone,
            }
            styles = [self._style(looks[column.look]) for column in columns]
        else:
            return Strip.blank(width, self.rich_style)
        has_cursor = not is_header and index == self.cursor and self.has_focus
        if has_cursor:
            styles = [style + Style(bgcolor=self._style("cursor").bgcolor, bold=True) for style in styles]
        pointer = Segment("▸" if has_cursor else " ", styles[0])
        segments = [
            Segment(f"{fit(text, size)} ", style) for text, size, style in zip(cells, widths, styles, strict=True)
        ]
        return Strip([pointer, *segments]).adjust_cell_length(width, styles[-1])

    def _style(self, part: str) -> Style:
        return self.get_component_rich_style(f"event-list--{part}") if part else self.rich_style
