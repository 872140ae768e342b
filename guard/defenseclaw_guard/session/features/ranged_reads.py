"""A ranged read may start inside a key, which only the lines above it can show."""

import itertools
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

from defenseclaw_engine.base.text import to_utf8
from defenseclaw_guard.session.conversation import Session

# The longest private key that a read can start in the middle of.
_CONTEXT_BYTES = 1 << 14
_MAX_KEPT_BYTES = 64 << 20


@dataclass
class _Paged:
    stamp: object
    data: bytes
    # Where each line starts.
    starts: Sequence[int]


class _PagedFiles(dict[str, _Paged]):
    """Kept for the turn, since an agent pages through a long file with many reads."""


def text_before_line(session: Session, path: str, line: object) -> bytes:
    if type(line) is not int or line < 2:
        return b""
    host, files = session.conversation.host, session.turn_states.of(_PagedFiles)
    stamp, file = host.stamp(path := session.real_path(path)), files.get(path)
    if file is None or file.stamp != stamp:
        if sum(len(each.data) + 8 * len(each.starts) for each in files.values()) > _MAX_KEPT_BYTES:
            files.clear()
        data = to_utf8(host.read_text(path))
        lengths = (len(each) + 1 for each in data.split(b"\n")[:-1])
        files[path] = file = _Paged(stamp, data, array("q", itertools.accumulate(lengths, initial=0)))
    end = file.starts[min(line, len(file.starts)) - 1]
    return file.data[max(end - _CONTEXT_BYTES, 0) : end]
