"""The walls around files."""

import sys
from collections.abc import Iterator

from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Level, Result, sentence
from defenseclaw_engine.sandbox.remedies import Remedy, remedy_for_bubblewrap

_IN_A_CONTAINER = (
    "The system must let this user make user, mount and network namespaces. Docker needs `--security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`. "
    "The command below must succeed."
)
_TRY = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-net true"


def check(machine: Machine) -> Iterator[Result]:
    tried, coverages = machine.rehearsal, [binding.coverage for binding in machine.status.bindings]
    is_wanted = any(coverage.lacks_sandbox or coverage.writable for coverage in coverages)
    level: Level = "problem" if is_wanted else "note"
    if tried.wall_fault:
        fix = "Until it works, `sandbox: never` in the profile runs agents with the rules alone."
        yield Result(level, sentence(f"{tried.backend} starts, but {tried.wall_fault}"), fix)
    elif tried.backend:
        moved = ", and opened a folder for the running program" * tried.is_complete
        yield Result("ok", f"{tried.backend} stopped a write outside and hid a file{moved}.")
    if sys.platform == "linux" and not tried.is_complete:
        remedy = remedy_for_bubblewrap() or Remedy(tried.shortfall.partition("; `")[0], _IN_A_CONTAINER, _TRY)
        left = f"{tried.backend} gives only part of the sandbox" if tried.backend else "Only the rules guard agents"
        yield Result(
            level, f"{left}, because {remedy.cause}.", f"{remedy.fix} Then restart your agents.", remedy.commands
        )
    elif not tried.backend:
        yield Result(level, sentence(f"Only the rules guard agents: {tried.shortfall}"))
    if tried.gaps:
        yield Result("note", f"With {tried.backend}, {'; '.join(tried.gaps)}.")
    for gap in dict.fromkeys(gap for coverage in coverages for gap in coverage.unprotected if gap not in tried.gaps):
        yield Result("note", f"{gap}.")
