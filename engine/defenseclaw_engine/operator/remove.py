"""Takes a binding away, and leaves its editor as it was."""

from pathlib import Path

from defenseclaw_engine.agents.recognise import guard_launch
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.memo import MemoFile
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.binding_config import forget_binding
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.entries import remove_entries
from defenseclaw_engine.operator.locks import binding_of, lock_in, locked_bindings


def plan_remove(draft: Draft, binding: BindingId | None = None) -> list[Outcome]:
    """With no binding, every one."""
    known = sorted({*locked_bindings(draft), *_bindings_in_editors(draft)})
    if binding and binding not in known:
        raise DefenseClawError(f"{binding} is not set up; `defenseclaw acp status` lists the bindings")
    return [_remove(draft, chosen) for chosen in ([binding] if binding else known)]


def _bindings_in_editors(draft: Draft) -> list[BindingId]:
    """An entry whose lock is gone would otherwise stay behind, and fail for ever."""
    entries = [found.entry for report in detect(draft.read) for found in report.found if found.entry]
    locks = [guard.launch.contract_lock for entry in entries if (guard := guard_launch(entry.argv))]
    return [binding_of(lock) for lock in locks if lock.parent == draft.data_dir.acp]


def _remove(draft: Draft, binding: BindingId) -> Outcome:
    lock, lock_path = lock_in(draft, binding), draft.data_dir.contract_lock(*binding)
    own_file = [Path(lock.config_path)] if lock and lock.config_path else []
    # The entry may have been copied into another editor by hand.
    for editor in EDITORS.values():
        for path in dict.fromkeys(editor.locations() + (own_file if editor.id == binding.client else [])):
            if path in own_file or lock_path.name.encode() in (draft.read(path) or b""):
                settings = Settings(path, draft.read(path))
                remove_entries(editor, settings, lock_path, lock if path in own_file else None)
                draft.write(path, settings.to_bytes())
    draft.write(lock_path, None)
    draft.write(MemoFile(draft.data_dir, binding).path, None)
    forget_binding(draft, binding)
    restored = [f"'{entry.pointer[-1]}'" for entry in lock.entries if entry.replaced is not None] if lock else []
    outcome = Outcome("removed", f"Removed {binding}.", binding)
    if restored:
        outcome.details.append(f"{', '.join(restored)} launches the agent directly again.")
    if lock and not lock.config_path:
        outcome.details.append("Delete the command that you pasted into your editor.")
    return outcome
