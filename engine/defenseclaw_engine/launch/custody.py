"""Checks that only root could have changed the guard."""

from collections.abc import Iterator
from pathlib import Path

from defenseclaw_engine.base.custody import fault_on_path, faults_in_tree
from defenseclaw_engine.launch.launchers import python_of
from defenseclaw_engine.launch.lock import Pin


def guard_fault(guard: Pin) -> str:
    """Empty if the guard's launcher, its code, its libraries and its interpreter are all in root's custody."""

    def faults() -> Iterator[str]:
        yield fault_on_path(guard.path)
        if python := python_of(Path(guard.path)):
            yield fault_on_path(python)
            yield from map(fault_on_path, python.resolve().parent.parent.glob("lib/python3*"))
            if (python.parent.parent / "pyvenv.cfg").exists():
                yield from faults_in_tree(str(python.parent.parent))
        for source in guard.editable:
            yield from faults_in_tree(source)
        yield from map(fault_on_path, guard.files)

    return next(filter(None, faults()), "")
