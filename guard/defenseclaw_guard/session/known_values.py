"""Finds the values that are known to be secrets, wherever they stand."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from defenseclaw_engine.base.text import to_utf8

_MAX_SEEN = 1024
_MAX_CHARACTERS = 4096


class KnownValues:
    def __init__(self) -> None:
        self._configured: frozenset[str] = frozenset()
        # The latest last.
        self.seen: dict[str, None] = {}
        self._pattern: Any = None

    def set_configured(self, values: Iterable[str]) -> None:
        """Those of the environment and of `.env` files. One that is taken out of such a file is still a secret."""
        if (configured := frozenset(values)) != self._configured:
            self.add(self._configured - configured)
            self._configured, self._pattern = configured, None

    def add(self, values: Iterable[str]) -> None:
        if new := [value for value in islice(values, _MAX_SEEN) if value not in self.seen]:
            self.seen, self._pattern = dict.fromkeys([*self.seen, *new][-_MAX_SEEN:]), None

    def found_in(self, texts: Iterable[bytes]) -> list[bytes]:
        if not (self._configured or self.seen):
            return []
        self._pattern = self._pattern or _any_of({*self._configured, *self.seen})
        return list({found for text in texts for found in self._pattern.findall(text)})


def _any_of(values: set[str]) -> Any:
    """Also as JSON spells them, for a tool that shows such a file."""
    import re2

    spellings = values | {
        json.dumps(value, ensure_ascii=only_ascii)[1:-1] for value in values for only_ascii in (False, True)
    }
    options = re2.Options()
    options.encoding, options.longest_match, options.max_mem = re2.Options.Encoding.LATIN1, True, 256 << 20
    pattern = b"|".join(re2.escape(to_utf8(spelling[:_MAX_CHARACTERS])) for spelling in spellings)
    return re2.compile(pattern, options)
