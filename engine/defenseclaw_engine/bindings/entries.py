"""Writes a binding's launch entries."""

from dataclasses import dataclass, replace

from defenseclaw_engine.editors import Editor
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.wire.launch import Launch
from defenseclaw_engine.wire.lock import ContractLock, PinnedEntry, digest_values


@dataclass(frozen=True)
class Wanted:
    """An entry that should launch the guard."""

    pointer: tuple[str, ...]
    agent_args: list[str]


def find_wanted(editor: Editor, settings: Settings, launch: Launch, old: ContractLock | None) -> list[Wanted]:
    return [Wanted(tuple(entry.pointer), entry.agent_args) for entry in old.entries] if old else []


def write_entries(
    editor: Editor, settings: Settings, wanted: list[Wanted], guard: list[str], launch: Launch
) -> list[PinnedEntry]:
    pinned = []
    for want in wanted:
        argv = guard + replace(launch, agent_argv=(*launch.agent_argv, *want.agent_args)).to_args()
        fields = editor.launch_fields(argv)
        if settings.entry(want.pointer) is None:
            settings.set(want.pointer, fields | {"env": {}})
        for name, value in fields.items():
            settings.set((*want.pointer, name), value)
        entry = settings.entry(want.pointer)
        assert entry
        pinned.append(PinnedEntry(list(want.pointer), entry.type, argv, digest_values(entry.env), want.agent_args))
    return pinned
