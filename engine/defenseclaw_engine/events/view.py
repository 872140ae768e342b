"""A list of events that can be drawn a row at a time, however long it is."""

import bisect
from array import array
from collections.abc import Callable, Sequence

from defenseclaw_engine.events.reader import EVERYTHING, EventReader, Selection
from defenseclaw_engine.events.schema import Stored

_CACHE_PAGE = 128
_MAX_CACHED = 2048
# A filtered list holds its ids, so it stops at this many of the newest.
MAX_FILTERED = 200_000


class EventView:
    """`find_*` only read, and may run in a worker. `show` takes their result on the thread that draws."""

    def __init__(self, reader: EventReader, selection: Selection = EVERYTHING) -> None:
        self.reader, self.selection = reader, selection
        self.ids: Sequence[int] = range(0)
        self.seen_up_to = 0
        self._cache: dict[int, Stored] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def find_newest(self, limit: int = MAX_FILTERED) -> tuple[Sequence[int], int]:
        every = self.reader.id_range()
        if self.selection == EVERYTHING:
            return every, every.stop - 1
        return array("q", self.reader.newest_ids(self.selection, limit, before=every.stop)), every.stop - 1

    def find_with_new(self) -> tuple[Sequence[int], int]:
        known, seen = self.ids, self.seen_up_to
        every = self.reader.id_range()
        if self.selection == EVERYTHING or every.stop - 1 < seen:
            return self.find_newest()
        new = self.reader.newest_ids(self.selection, MAX_FILTERED, before=every.stop, after=seen)
        kept = array("q", known[bisect.bisect_left(known, every.start) :])
        return (kept + array("q", new))[-MAX_FILTERED:], every.stop - 1

    def show(self, ids: Sequence[int], seen_up_to: int) -> None:
        if seen_up_to < self.seen_up_to:
            self._cache.clear()
        self.ids, self.seen_up_to = ids, seen_up_to

    def index_of(self, event_id: int) -> int:
        return min(bisect.bisect_left(self.ids, event_id), len(self.ids) - 1)

    def at(self, index: int) -> Stored | None:
        """None for an event that retention has just removed."""
        if not 0 <= index < len(self.ids):
            return None
        if self.ids[index] not in self._cache:
            if len(self._cache) > _MAX_CACHED:
                self._cache.clear()
            nearby = self.ids[max(index - _CACHE_PAGE // 4, 0) : index + _CACHE_PAGE]
            self._cache |= {stored.id: stored for stored in self.reader.fetch(nearby)}
        return self._cache.get(self.ids[index])

    def count_after(self, event_id: int) -> int:
        return len(self.ids) - bisect.bisect_right(self.ids, event_id)

    @property
    def is_cut(self) -> bool:
        return self.selection != EVERYTHING and len(self.ids) >= MAX_FILTERED


class ListedView(EventView):
    """Of events that a function chooses, in its order."""

    def __init__(self, reader: EventReader, find: Callable[[], list[Stored]]) -> None:
        super().__init__(reader)
        self._find = find

    def find_newest(self, limit: int = MAX_FILTERED) -> tuple[Sequence[int], int]:
        newest = self.reader.id_range().stop - 1
        return [stored.id for stored in self._find()], newest

    def index_of(self, event_id: int) -> int:
        return self.ids.index(event_id) if event_id in self.ids else len(self.ids) - 1
