"""How far the export has got."""

from contextlib import suppress
from pathlib import Path

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import read_bytes, write_atomically


class Cursor(msgspec.Struct):
    version: int = 1
    id: int = 0
    # Tells a store that was replaced, and must be sent from its start, from the one that this id belongs to.
    hash: bytes = b""


def _path(data_dir: DataDir) -> Path:
    return data_dir.events.with_name("otlp-cursor.json")


def load(data_dir: DataDir) -> Cursor:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(read_bytes(_path(data_dir)) or b"{}", type=Cursor)
    return Cursor()


def save(data_dir: DataDir, cursor: Cursor) -> None:
    write_atomically(_path(data_dir), msgspec.json.encode(cursor))
