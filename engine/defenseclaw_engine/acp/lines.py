"""Cuts a byte stream into lines, with a bounded buffer."""

import io

from defenseclaw_engine.acp.frames import EDGE_BYTES, MAX_FRAME_BYTES


class Oversize(bytes):
    """The two ends of a line that passed the limit. Its middle was dropped as it arrived."""


class LineSplitter:
    def __init__(self, limit: int = MAX_FRAME_BYTES) -> None:
        self._limit = limit
        self._partial = io.BytesIO()
        self._size = 0

    def feed(self, data: bytes) -> list[bytes]:
        """The lines that `data` completes, each with its newline."""
        lines = []
        start = 0
        while end := data.find(b"\n", start) + 1:
            if self._size or end - start > self._limit:
                self._keep(data[start:end])
                lines.append(self._take())
            else:
                lines.append(data[start:end])
            start = end
        if start < len(data):
            self._keep(data[start:])
        return lines

    def finish(self) -> list[bytes]:
        return self.feed(b"\n") if self._size else []

    @property
    def _overflowed(self) -> bool:
        return self._size > self._limit + len(b"\n")

    def _keep(self, piece: bytes) -> None:
        self._partial.write(piece)
        self._size += len(piece)
        if self._overflowed:
            kept, self._partial = self._partial.getvalue(), io.BytesIO()
            self._partial.writelines([kept[:EDGE_BYTES], kept[max(len(kept) - EDGE_BYTES, EDGE_BYTES) :]])

    def _take(self) -> bytes:
        line = self._partial.getvalue()
        overflowed = self._overflowed
        self._partial, self._size = io.BytesIO(), 0
        return Oversize(line) if overflowed else line
