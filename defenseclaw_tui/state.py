"""What the console's pages share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events.reader import EventReader

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot


@dataclass
class ConsoleState:
    """Only the app changes it."""

    data_dir: DataDir
    reader: EventReader
    read_only: bool
    is_demo: bool
    reload: Callable[[], None]
    open_page: Callable[[str], Awaitable[Any]]
    snapshot: "Snapshot | None" = None
    snapshot_error: str = ""
