"""What stands between the editor's pipes and the relay. Only a binding that has had an update needs it."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from defenseclaw_engine.acp.lines import LineSplitter
from defenseclaw_engine.launch.memo import Memo, MemoFile
from defenseclaw_guard.session.handover import Handover
from defenseclaw_guard.session.waiting_room import WaitingRoom

Item = TypeVar("Item")
_MAX_SESSION_IDS = 200
# An editor needs a moment to set up a session before it can show a question there.
_OFFER_SECONDS = 0.3


class EditorSide:
    def __init__(self, memo: MemoFile, room: WaitingRoom | None) -> None:
        self._memo, self.room, self._lines = memo, room, LineSplitter()
        self._handover = None if room else Handover(memo.read().session_ids, self._remember)
        self.on_change: Callable[[], None] = lambda: None

    def from_editor(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            if self._handover:
                self._handover.from_editor(line)
            elif self.room:
                self.room.receive(line)
                asyncio.get_running_loop().call_later(_OFFER_SECONDS, self._offer, self.room)

    def hand_over(self) -> None:
        if room := self.room:
            self._handover = Handover(self._memo.read().session_ids, self._remember, room.answered)
            for line in room.waiting:
                self._handover.from_editor(line)

    def for_editor(self, from_relay: list[bytes]) -> list[bytes]:
        lines = [frame.to_bytes() for frame in _taken(self.room.to_editor)] if self.room else []
        if self._handover:
            for line in from_relay:
                self._handover.from_relay(line)
            lines += _taken(self._handover.to_editor)
        return lines

    def for_relay(self) -> bytes:
        return b"".join(_taken(self._handover.to_relay)) if self._handover else b""

    def _offer(self, room: WaitingRoom) -> None:
        room.offer()
        self.on_change()

    def _remember(self, stand_in: str, real: str) -> None:
        def add(memo: Memo) -> None:
            memo.session_ids = dict([*memo.session_ids.items(), (stand_in, real)][-_MAX_SESSION_IDS:])

        self._memo.update(add)


def _taken(items: list[Item]) -> list[Item]:
    taken, items[:] = items[:], []
    return taken
