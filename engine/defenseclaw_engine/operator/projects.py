"""The projects that the user has worked in lately."""

from contextlib import suppress
from typing import NamedTuple

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.reader import EventReader

_LATEST = "SELECT project, client, agent, session_id FROM turns WHERE project != '' ORDER BY last_id DESC LIMIT 2000"


class TurnPlace(NamedTuple):
    folder: str
    client: str
    agent: str
    session_id: str


def latest_turns(data_dir: DataDir) -> list[TurnPlace]:
    """Newest first. A record that cannot be read has none."""
    with suppress(DefenseClawError):
        return [TurnPlace(*row) for row in EventReader(data_dir.events).query(_LATEST)]
    return []
