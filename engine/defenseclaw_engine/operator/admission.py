"""What the gateway will expect of a binding: from the user's own config, or from a managed gateway."""

from dataclasses import dataclass
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE, read_bytes
from defenseclaw_engine.base.tokens import is_token, new_token
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import DEFAULT_PORT, Profile
from defenseclaw_engine.launch.command_line import Launch, gateway_url
from defenseclaw_engine.managed.inquiry import inquire
from defenseclaw_engine.managed.user_copy import GATEWAY_SUFFIX
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import AgentUpdates, FailMode, Mode
from defenseclaw_engine.operator.binding_config import configure_binding
from defenseclaw_engine.operator.locks import lock_in
from defenseclaw_engine.operator.port import settle_port


@dataclass(frozen=True)
class Admission:
    profile: str
    mode: Mode
    fail_mode: FailMode
    agent_updates: AgentUpdates
    gateway: str
    token_file: Path
    managed: bool = False


def inherited_terms(draft: Draft, binding: BindingId, launch: Launch) -> tuple[str | None, Mode | None]:
    """The profile and mode of an entry from another machine, except where this machine's config has its own say."""
    if launch.token_file.name != draft.data_dir.acp_token.name:
        raise DefenseClawError("it belongs to a managed enrollment; complete yours with `acp setup --managed`")
    if str(binding) in config_in(draft).acp.bindings:
        return None, None
    # From the disk: another entry of this same change may just have promoted the profile.
    acp = load_config(draft.data_dir).acp
    is_enforced_here = (acp.profiles.get(launch.profile, Profile()).mode or acp.mode) == "action"
    return launch.profile, None if is_enforced_here and launch.mode == "observe" else launch.mode


def admission_for(
    draft: Draft, binding: BindingId, profile: str | None, mode: Mode | None, token_file: Path | None
) -> Admission:
    """A binding that is managed stays so."""
    if token_file is None and (old := lock_in(draft, binding)) and old.managed:
        token_file = Path(old.token_file)
    return _managed(binding, profile, mode, token_file) if token_file else _local(draft, binding, profile, mode)


def _local(draft: Draft, binding: BindingId, profile: str | None, mode: Mode | None) -> Admission:
    data_dir = draft.data_dir
    if config_in(draft).is_managed:
        raise DefenseClawError(
            f"{data_dir.root} is a managed data folder; use `defenseclaw-gateway enterprise acp enroll`"
        )
    resolved = configure_binding(draft, binding, profile, mode)
    token = draft.read(data_dir.acp_token)
    draft.write(data_dir.acp_token, token if token and is_token(token) else new_token(), PRIVATE)
    gateway, updates = gateway_url(settle_port(draft)), resolved.profile.agent_updates
    return Admission(resolved.profile_name, resolved.mode, resolved.fail_mode, updates, gateway, data_dir.acp_token)


def _managed(binding: BindingId, profile: str | None, mode: Mode | None, token_file: Path) -> Admission:
    noted = read_bytes(Path(f"{token_file}{GATEWAY_SUFFIX}")) or b""
    gateway = noted.decode(errors="replace").strip() or gateway_url(DEFAULT_PORT)
    central = inquire(gateway, token_file, *binding, profile or "")
    if mode not in (None, central.mode):
        raise DefenseClawError(
            f"central policy puts {binding} in {central.mode} mode; only an administrator can change that"
        )
    return Admission(central.profile, central.mode, central.fail_mode, central.agent_updates, gateway, token_file, True)
