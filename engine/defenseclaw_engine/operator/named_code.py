"""The code that an entry names besides its launcher, which is pinned with it."""

import os
from collections.abc import Iterator

from defenseclaw_engine.agents.catalog import agent_for
from defenseclaw_engine.agents.other_programs import runs_other_code
from defenseclaw_engine.agents.recognise import guard_launch
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.lock import ContractLock

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".jar", ".rb", ".sh", ".dll")


def named_code(lock: ContractLock, settings: Settings | None) -> list[str]:
    """Only whole paths: any other names a different file in each project, or on each PATH."""
    return sorted({path for path in _named(lock, settings) if os.path.isabs(path)})


def other_cores(lock: ContractLock) -> list[str]:
    """The variables by which its entries have a bridge drive another program than the one that it ships with."""
    launches = filter(None, (guard_launch(entry.argv) for entry in lock.entries))
    given = set[str]().union(*(entry.env for entry in lock.entries), *(guard.inner.env for guard in launches))
    return [name for name in agent_for(lock.agent, lock.agent_pin.path).program_variables if name in given]


def _named(lock: ContractLock, settings: Settings | None) -> Iterator[str]:
    variables = agent_for(lock.agent, lock.agent_pin.path).program_variables
    for pinned in lock.entries:
        if runs_other_code(lock.agent_pin.path):
            yield from (arg for arg in pinned.agent_args if arg.endswith(_SCRIPTS))
        entry, guard = settings and settings.entry(pinned.pointer), guard_launch(pinned.argv)
        env = (entry.env if entry else {}) | (guard.inner.env if guard else {})
        yield from (env.get(name, "") for name in variables)
