"""What the user should know about a binding that has just been made."""

import os

from defenseclaw_engine.agents.other_programs import runs_other_code
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import DEFAULT_PROFILE
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.operator.consent import care_for
from defenseclaw_engine.operator.named_code import other_cores


def lasting_notes(lock: ContractLock) -> list[str]:
    """Those that stay true, and that status repeats."""
    notes = [care_for(lock.agent)]
    pin, launcher = lock.agent_pin, os.path.basename(lock.agent_pin.path)
    if runs_other_code(launcher) and pin.named:
        notes.append(f"The pin covers {launcher} and {', '.join(pin.named)}, but may miss code that is imported.")
    elif runs_other_code(launcher):
        notes.append(f"Only {launcher} itself is pinned, not the code that it runs.")
    elif not pin.named:
        notes += [f"The program that {name} names is not pinned; give its whole path." for name in other_cores(lock)]
    if "/external_agents/" in lock.agent_pin.path:
        notes.append(
            "It runs the copy that Zed installed, which Zed no longer updates. To get updates, install the agent "
            "yourself and name it with `acp setup --agent-binary`."
        )
    return [note for note in notes if note]


def inherited_profile_notes(draft: Draft, lock: ContractLock) -> list[str]:
    """An entry from another machine brings its profile's name, and none of its settings."""
    if lock.managed or lock.profile in (DEFAULT_PROFILE, *load_config(draft.data_dir).acp.profiles):
        return []
    return [f"Profile '{lock.profile}' is new here, with default settings; copy yours into config.yaml."]
