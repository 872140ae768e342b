"""Writes a binding's launch entries, and takes them out again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from defenseclaw_engine.agents.executables import guard_command
from defenseclaw_engine.agents.recognise import GuardLaunch, guard_launch
from defenseclaw_engine.agents.wrappers import Argv, with_env
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.editors import Editor, editor_named, shared_entry
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.command_line import Launch
from defenseclaw_engine.launch.lock import ContractLock, PinnedEntry, Scaffold, digest_values
from defenseclaw_engine.operator.locks import binding_of
from defenseclaw_engine.operator.unbound import in_this_home, unbound_launch, with_other_machines

Pointer = tuple[str, ...]


@dataclass(frozen=True)
class WantedEntry:
    """An entry that should launch the guard."""

    pointer: Pointer
    agent_args: Argv
    # As in PinnedEntry: None for an entry that we made, else what we have changed in the user's.
    replaced: dict[str, str | None] | None = None
    env: dict[str, str] = field(default_factory=dict)
    rewrap: Callable[[Argv], Argv] = list
    # The agent's executable that `agent_args` were written for.
    launcher: str = ""


def _guarded_entries(editor: Editor, settings: Settings, lock_path: Path) -> dict[Pointer, GuardLaunch]:
    """The entries that name this lock, whether or not it lists them."""
    found = ((entry.pointer, guard_launch(entry.argv)) for entry in settings.entries(editor))
    return {pointer: guard for pointer, guard in found if guard and guard.launch.contract_lock == lock_path}


def unbound_entries(editor: Editor, settings: Settings, agent_id: str) -> dict[Pointer, GuardLaunch]:
    found = ((entry.pointer, unbound_launch(entry)) for entry in settings.entries(editor))
    return {pointer: guard for pointer, guard in found if guard and guard.launch.agent == agent_id}


def find_wanted(
    editor: Editor, settings: Settings, lock_path: Path, old: ContractLock | None
) -> dict[Pointer, WantedEntry]:
    """Arguments that the user has added to an entry of ours stay. An entry that lost the guard gets it back."""
    pinned = {tuple(entry.pointer): entry for entry in old.entries} if old else {}
    wanted = {
        at: WantedEntry(at, entry.agent_args, entry.replaced) for at, entry in pinned.items() if settings.entry(at)
    }
    unbound = unbound_entries(editor, settings, binding_of(lock_path).agent)
    for at, guard in (unbound | _guarded_entries(editor, settings, lock_path)).items():
        replaced = pinned[at].replaced if at in pinned else None if _is_own_key(at[-1]) else {}
        launcher, *args = guard.launch.agent_argv
        args = [in_this_home(arg, guard.launch) for arg in args] if at in unbound else args
        wanted[at] = WantedEntry(at, args, replaced, guard.inner.env, guard.inner.rewrap, launcher)
    return wanted


def _is_own_key(key: str) -> bool:
    return key.lower().startswith("defenseclaw")


def guarded_argv(lock: ContractLock, lock_path: Path, agent_args: Argv) -> Argv:
    token_file, agent_argv = Path(lock.token_file), (lock.agent_pin.path, *agent_args)
    launch = Launch(lock.agent, lock.client, lock.profile, lock.mode, token_file, lock.gateway, lock_path, agent_argv)
    return guard_command(lock.guard_pin.path) + launch.to_args()


def write_entry(
    editor: Editor,
    settings: Settings,
    want: WantedEntry,
    own: shared_entry.MachineLaunch,
    former_files: tuple[str, ...],
) -> PinnedEntry:
    existing, before = settings.document.get(want.pointer), settings.entry(want.pointer)
    argv = want.rewrap(own.argv)
    argv, env = (with_env(want.env, argv), {}) if editor.is_command_line else (argv, want.env)
    machines = with_other_machines(before, replace(own, argv=argv), former_files)
    fields = editor.launch_fields(shared_entry.join(machines), as_object(existing))
    replaced = None if want.replaced is None else dict(want.replaced)
    # An entry that already launches a guard is not what the user had before us.
    is_original = before and not guard_launch(before.argv)
    if before is None:
        settings.set(want.pointer, fields if editor.is_command_line else fields | {"env": {}})
    has_env = bool(as_object(existing).get("env"))
    env_fields = {f"env/{name}": value for name, value in env.items()} if has_env else {"env": env} if env else {}
    for name, value in (fields | env_fields).items():
        at = (*want.pointer, *name.split("/"))
        if replaced is not None and settings.document.get(at) != value and is_original:
            replaced.setdefault(name, settings.source(at))
        settings.set(at, value)
    entry = settings.entry(want.pointer)
    assert entry
    return PinnedEntry(list(want.pointer), entry.type, argv, digest_values(entry.env), want.agent_args, replaced)


def scaffold_for(editor: Editor, settings: Settings, siblings: Iterable[ContractLock]) -> Scaffold | None:
    """What adding our own entry will create in the file, which the last binding's removal deletes. Call it first."""
    document = settings.document
    if document.get([editor.section]):
        return next(
            (lock.scaffold for lock in siblings if lock.scaffold and lock.config_path == str(settings.path)), None
        )
    pointer = [editor.section] if document.value else []
    probe = (editor.section, "probe")
    with settings.naming_the_file():
        when_empty = document.set(probe, 0).delete(probe).source(pointer)
    return Scaffold(pointer, settings.source(pointer) if settings.exists else None, when_empty or "")


def remove_entries(editor: Editor, settings: Settings, lock_path: Path, lock: ContractLock | None) -> None:
    """An entry that no longer launches the guard is the user's again, and is left alone. Other machines keep theirs."""
    pinned = {tuple(entry.pointer): entry for entry in lock.entries} if lock else {}
    for at, guard in _guarded_entries(editor, settings, lock_path).items():
        entry, current = pinned.get(at), settings.entry(at)
        if current and (others := [launch for launch in current.machines if launch.argv != current.argv]):
            _launch_instead(editor, settings, at, shared_entry.join(others))
        elif entry and entry.replaced:
            for name, source in reversed(entry.replaced.items()):
                settings.set_source((*at, *name.split("/")), source)
        elif entry.replaced is None if entry else _is_own_key(at[-1]):
            settings.set_source(at, None)
        else:
            # The original is lost with its lock, but the entry still says which agent it was.
            argv = with_env(guard.inner.env, guard.inner.rewrap(list(guard.launch.agent_argv)))
            _launch_instead(editor, settings, at, argv)
    scaffold = lock and lock.scaffold
    if scaffold and settings.source(scaffold.pointer) == scaffold.when_empty:
        settings.set_source(scaffold.pointer, scaffold.before)


def _launch_instead(editor: Editor, settings: Settings, at: Pointer, argv: Argv) -> None:
    for name, value in editor.launch_fields(argv, settings.document.get(at)).items():
        settings.set((*at, name), value)


def as_settings(lock: ContractLock) -> dict[str, object]:
    """The binding's entries as they stand in its editor's settings."""
    editor = editor_named(lock.client)
    return {editor.section: {entry.pointer[-1]: editor.launch_fields(entry.argv, {}) for entry in lock.entries}}
