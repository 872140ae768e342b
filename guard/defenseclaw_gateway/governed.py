"""The policy for one binding's sessions in one project."""

import os
from contextlib import suppress
from dataclasses import replace

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.messages import ProjectReport
from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.policy.layering import Effect, layer, with_modes
from defenseclaw_engine.policy.trust import read_trust
from defenseclaw_gateway.context import GatewayContext

_SET_AT_LAUNCH = ("mode", "sandbox", "model_traffic", "network.forward")


class Governed:
    def __init__(
        self, context: GatewayContext, resolved: Resolved, key: str, files: list[ProjectFile], running_mode: Mode | None
    ) -> None:
        policy, base, trust = context.policy, resolved.profile, None
        with suppress(DefenseClawError):
            trust = read_trust(context.data_dir) if files and not policy.config.is_managed else None
        layered = layer(with_modes(base, resolved.mode), own_rules := policy.rules(resolved.profile_name), files, trust)
        profile, mode = layered.profile, running_mode or layered.profile.mode or resolved.mode
        fail_mode = "closed" if mode == "action" else profile.fail_mode or resolved.fail_mode
        self.key, self.resolved = key, replace(resolved, profile=profile, mode=mode, fail_mode=fail_mode)
        self.rules, self.has_foreign_rules = layered.rules, layered.rules is not own_rules
        self.policy_files = tuple(dict.fromkeys([*map(os.path.realpath, policy.files), *layered.paths]))
        # Hiding a file can loosen too, if it holds the agent's own limits. The rules deny those paths all the same.
        untrusted = {c.wish.value for c in layered.changes if c.wish.key == "denied_paths" and not c.is_trusted}
        self.hidden_paths = tuple(path for path in profile.denied_paths if path not in untrusted)

        def at_launch(effect: Effect) -> tuple[str, ...]:
            wishes = layered.having(effect)
            opens_or_closes = (base.network.mode == "open") != (profile.network.mode == "open")
            keys = (*_SET_AT_LAUNCH, *["network.mode"] * opens_or_closes)
            return tuple(f"{wish.key}: {wish.value}" for wish in wishes if wish.key in keys)

        self.report = ProjectReport(
            tuple(problem[:600] for problem in layered.problems),
            tuple(dict.fromkeys(wish.key for wish in layered.having("ignored"))),
            layered.refusal(*resolved.binding)[:600],
            at_launch("tightens"),
            at_launch("loosens"),
        )
