"""What a binding's launches have learned, for its later launches and for `acp status`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes, write_atomically
from defenseclaw_engine.base.json_values import Json
from defenseclaw_engine.model.binding_id import BindingId


class Memo(msgspec.Struct):
    version: Literal[1] = 1
    # The agent's last results for `initialize` and for a new session, which stand in while an update waits.
    initialized: Json = {}
    opened: Json = {}
    # The agent's id for each session that the editor knows by a stand-in's.
    session_ids: dict[str, str] = {}
    # The build that these were seen on, and what it did that the guard had not judged first.
    agent_sha256: str = ""
    unjudged: list[str] = []


class MemoFile:
    def __init__(self, data_dir: DataDir, binding: BindingId) -> None:
        self.path = data_dir.acp / f"{binding.client}-{binding.agent}.memo.json"

    def read(self) -> Memo:
        with suppress(DefenseClawError, ValueError):
            return msgspec.json.decode(read_bytes(self.path) or b"{}", type=Memo)
        return Memo()

    def update(self, change: Callable[[Memo], object]) -> None:
        """A launch never fails for want of it."""
        with suppress(OSError, ValueError):
            before = msgspec.json.encode(memo := self.read())
            change(memo)
            if (after := msgspec.json.encode(memo)) != before:
                write_atomically(self.path, after, is_durable=False)
