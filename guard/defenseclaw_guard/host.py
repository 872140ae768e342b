"""The session's view of this machine."""

import os
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.acp.frames import MAX_FRAME_BYTES
from defenseclaw_engine.bindings.protected import guard_files
from defenseclaw_engine.catalog import load_catalog
from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.files import read_bytes
from defenseclaw_engine.paths import real_paths
from defenseclaw_engine.wire.launch import Launch
from defenseclaw_engine.wire.lock import ContractLock
from defenseclaw_engine.wire.messages import Place
from defenseclaw_engine.workspace import find_place
from defenseclaw_guard.session.conversation import Host


def host_for(launch: Launch, lock: ContractLock | None) -> Host:
    agent = load_catalog().agents.get(launch.agent)
    protected = guard_files(launch.data_dir, lock)

    def place(folders: list[str]) -> Place:
        state = agent.state_folders if agent else ()
        return find_place(folders or [os.curdir], agent_state=state, guard_files=protected)

    return Host(place, real_paths, _read_text)


def _read_text(path: str) -> str:
    with suppress(DefenseClawError, ValueError):
        return (read_bytes(Path(path), MAX_FRAME_BYTES) or b"").decode(errors="replace")
    return ""
