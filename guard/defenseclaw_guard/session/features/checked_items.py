"""Each item of a request to the model that has been checked, with what goes out in its place.

The same bytes then always go out, and nobody is asked twice.
"""

import hashlib

Outcome = bytes | None

_MIN_RECENT_BYTES, _MAX_OLDER_BYTES = 2 << 20, 8 << 20
_ENTRY_BYTES = 150


class CheckedItems:
    """The latest are kept whole, which is quickest to look up, and the others by their digest."""

    def __init__(self) -> None:
        self._recent: dict[bytes, Outcome] = {}
        self._older: dict[bytes, Outcome] = {}
        self._recent_bytes = self._older_bytes = self._largest_request = self._generation = 0

    def known(self, items: list[bytes], generation: int) -> dict[bytes, Outcome]:
        """Nothing that was checked under another policy counts."""
        self._largest_request = max(self._largest_request, sum(map(len, items)))
        if generation != self._generation:
            self._recent, self._older, self._generation = {}, {}, generation
            self._recent_bytes = self._older_bytes = 0
        elif self._recent_bytes > max(_MIN_RECENT_BYTES, 2 * self._largest_request):
            self._age()
        for item in items if self._older else ():
            if item not in self._recent and (digest := hashlib.sha256(item).digest()) in self._older:
                self.remember(item, self._older[digest])
        return {item: self._recent[item] for item in items if item in self._recent}

    def remember(self, item: bytes, outcome: Outcome) -> None:
        self._recent[item] = outcome
        self._recent_bytes += len(item) + _cost(outcome)

    def _age(self) -> None:
        for item, outcome in self._recent.items():
            if (digest := hashlib.sha256(item).digest()) in self._older:
                self._older_bytes -= _cost(self._older.pop(digest))
            self._older[digest] = outcome
            self._older_bytes += _cost(outcome)
        room = max(_MAX_OLDER_BYTES, self._recent_bytes)
        for digest in list(self._older) if self._older_bytes > room else ():
            if self._older_bytes > room:
                self._older_bytes -= _cost(self._older.pop(digest))
        self._recent, self._recent_bytes, self._largest_request = {}, 0, 0


def _cost(outcome: Outcome) -> int:
    return _ENTRY_BYTES + len(outcome or b"")
