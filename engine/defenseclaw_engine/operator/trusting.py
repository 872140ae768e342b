"""Accepts, or takes back, what a project's policy loosens."""

import os
from collections.abc import Iterator

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.detect.book import NO_RULES
from defenseclaw_engine.events.event import now_us
from defenseclaw_engine.model.project_file import PROJECT_FILE, ProjectFile
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.in_force import InForce, is_managed, text_of
from defenseclaw_engine.policy.layering import layer, with_modes
from defenseclaw_engine.policy.project_files import folders_of_policy
from defenseclaw_engine.policy.project_settings import Wish
from defenseclaw_engine.policy.trust import Trusted, digest_of, parse_trust


def plan_trust(draft: Draft, seen: InForce) -> list[Outcome]:
    """Pins the texts that were read for `seen`, and not what the files may hold by now."""
    if is_managed(draft.data_dir, config_in(draft)):
        raise DefenseClawError("on a managed machine a project can only tighten the policy; ask your administrator")
    if not seen.project:
        raise DefenseClawError(f"there is no {PROJECT_FILE} in this folder, or above it in its repository")
    if seen.layered.problems:
        raise DefenseClawError(f"{seen.layered.problems[0]}; mend that first")
    trust, outcomes = parse_trust(draft.read(draft.data_dir.trust), draft.data_dir), []
    for file in seen.project:
        trust.files[file.path] = Trusted(digest_of(file), now_us())
        loosened = list(dict.fromkeys(f"{wish.key}: {text_of(wish.value)}" for wish in _loosened_by(file, seen)))
        keys = ", ".join(dict.fromkeys(each.partition(":")[0] for each in loosened))
        summary = f"Trusted {file.path} until it changes. " + f"It loosens {keys or 'nothing'}."
        outcomes.append(Outcome("changed", summary, details=loosened))
    draft.write(draft.data_dir.trust, trust.to_bytes())
    return outcomes


def _loosened_by(file: ProjectFile, seen: InForce) -> Iterator[Wish]:
    """In any profile, since the trust holds for them all."""
    acp = seen.files.config.acp
    for profile in seen.base, *acp.profiles.values():
        modes = {
            profile.mode or acp.mode or "observe",
            *(switch.mode for switch in acp.bindings.values() if switch.mode),
        }
        for mode in sorted(modes):
            yield from layer(with_modes(profile, mode), NO_RULES, [file], None).having("ignored")


def plan_distrust(draft: Draft, seen: InForce) -> list[Outcome]:
    trust = parse_trust(draft.read(draft.data_dir.trust), draft.data_dir)
    # A file that this branch lacks would come back trusted.
    places = (os.path.join(folder, PROJECT_FILE) for folder in folders_of_policy(seen.folders))
    if not (paths := [path for path in places if trust.files.pop(path, None)]):
        raise DefenseClawError("no policy file here is trusted")
    draft.write(draft.data_dir.trust, trust.to_bytes())
    return [Outcome("changed", f"No longer trusting {path}.") for path in paths]
