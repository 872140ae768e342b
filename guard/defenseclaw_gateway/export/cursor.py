"""How far the export has got."""

from contextlib import suppress

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import read_bytes, write_atomically

_FILE = "otlp-cursor.json"


class Cursor(msgspec.Struct):
    version: int = 1
    id: int = 0
    # That event's hash. If it differs, the store was replaced, and is sent from its start.
    hash: bytes = b""


def load(data_dir: DataDir) -> Cursor:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(read_bytes(data_dir.events.with_name(_FILE)) or b"{}", type=Cursor)
    return Cursor()


def save(data_dir: DataDir, cursor: Cursor) -> None:
    write_atomically(data_dir.events.with_name(_FILE), msgspec.json.encode(cursor))
