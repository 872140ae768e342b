"""Line diffs whose time stays in step with the size of the file."""

import bisect
import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterator

# difflib's time can grow with the cube of the length, so longer texts are split first.
_MAX_PAIRS = 10_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class LineDiff(difflib.SequenceMatcher[str]):
    def __init__(self, old: str, new: str) -> None:
        super().__init__()
        self._old, self._new = _LINE.findall(old), _LINE.findall(new)

    def get_matching_blocks(self) -> list[difflib.Match]:
        merged: list[difflib.Match] = []
        for block in _matches(self._old, self._new, 0, 0, 40):
            if merged and (merged[-1].a + merged[-1].size, merged[-1].b + merged[-1].size) == block[:2]:
                merged[-1] = merged[-1]._replace(size=merged[-1].size + block.size)
            elif block.size:
                merged.append(block)
        return [*merged, difflib.Match(len(self._old), len(self._new), 0)]

    def counts(self) -> tuple[int, int]:
        """Lines added, and lines removed."""
        kept = sum(block.size for block in self.get_matching_blocks())
        return len(self._new) - kept, len(self._old) - kept

    def hunks(self) -> Iterator[str]:
        """Unified, and without line feeds. A carriage return stays."""
        for group in self.get_grouped_opcodes():
            yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
            for tag, old_start, old_end, new_start, new_end in group:
                yield from _marked(" " if tag == "equal" else "-", self._old[old_start:old_end])
                yield from _marked("+", [] if tag == "equal" else self._new[new_start:new_end])


def _matches(old: list[str], new: list[str], old_at: int, new_at: int, splits: int) -> Iterator[difflib.Match]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    yield difflib.Match(old_at, new_at, head)
    old, new, old_at, new_at = old[head : len(old) - tail], new[head : len(new) - tail], old_at + head, new_at + head
    if set(old).isdisjoint(new):
        pass
    elif len(old) * len(new) <= _MAX_PAIRS:
        for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
            yield difflib.Match(old_at + block.a, new_at + block.b, block.size)
    elif splits:
        cuts = _anchors(old, new) or [(len(old) // 2, len(new) // 2)]
        for (a, b), (a_end, b_end) in itertools.pairwise([(0, 0), *cuts, (len(old), len(new))]):
            yield from _matches(old[a:a_end], new[b:b_end], old_at + a, new_at + b, splits - 1)
    yield difflib.Match(old_at + len(old), new_at + len(new), tail)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """As in patience diff: the longest series of lines that each text has once, and in the same order."""
    in_old, in_new, place = Counter(old), Counter(new), {line: at for at, line in enumerate(new)}
    pairs = [(at, place[line]) for at, line in enumerate(old) if in_old[line] == in_new[line] == 1]
    # `ends[n]` is the pair that ends the best series of n + 1 lines so far.
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect.bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    series = ends[-1:]
    while series and (before := previous[series[-1]]):
        series.append(before)
    return series[::-1]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield sign + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
