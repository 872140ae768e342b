"""The administrator's operations. Each holds one file lock from start to end."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.agents.executables import own_guard
from defenseclaw_engine.base.custody import fault_on_path
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import file_lock, write_atomically
from defenseclaw_engine.base.tokens import new_token
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.config.resolve import BindingRefused, Resolved, resolve
from defenseclaw_engine.editors import CUSTOM, editor_named
from defenseclaw_engine.events.event import change_event, now_us
from defenseclaw_engine.events.record import timestamp
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.launch.command_line import gateway_url
from defenseclaw_engine.managed import user_copy
from defenseclaw_engine.managed.inventory import MAX_CREDENTIALS, Record, Selector, read_inventory

Report = dict[str, object]

_LOCK_SECONDS = 120


def require_supported_system() -> None:
    if sys.platform == "win32":
        raise DefenseClawError("managed enrollment runs on Linux and macOS; Windows is not supported")


def select(
    client: str,
    agent: str,
    profile: str,
    user: str | None,
    uid: int | None = None,
    gid: int | None = None,
    user_home: str | None = None,
) -> Selector:
    require_supported_system()
    import pwd

    if user is not None:
        try:
            account = pwd.getpwuid(int(user)) if user.isdecimal() else pwd.getpwnam(user)
        except (KeyError, OverflowError, ValueError):
            raise DefenseClawError(
                f"there is no user '{user}'; for a removed account give --uid, --gid and --user-home"
            ) from None
        uid, gid, user_home = account.pw_uid, account.pw_gid, user_home or account.pw_dir
    if uid is None or gid is None or not user_home:
        raise DefenseClawError("give --user, or all of --uid, --gid and --user-home")
    return Selector(uid, gid, os.path.abspath(user_home), client, agent, profile)


def machine_config(data_dir: DataDir) -> Config:
    """Refuses a folder that anyone else could have changed."""
    require_supported_system()
    if os.path.lexists(data_dir.root) and not os.access(data_dir.root, os.R_OK | os.W_OK):
        raise DefenseClawError(f"{data_dir.root} belongs to the administrator; run this with sudo")
    config = load_config(data_dir)
    if not config.is_managed:
        raise DefenseClawError(
            f"{data_dir.config} does not set `deployment_mode: managed_enterprise`; set it, or give --data-dir"
        )
    require_custody(data_dir)
    return config


def require_custody(data_dir: DataDir) -> None:
    if fault := fault_on_path(data_dir.config, os.geteuid()):
        raise DefenseClawError(f"a managed data folder must be in root's custody, and {fault}")


def require_admitted(config: Config, selector: Selector) -> None:
    (client, agent), name = selector.binding, selector.profile
    if client != CUSTOM:
        editor_named(client)
    load_catalog().require(agent, "; a managed machine guards no custom agent")
    resolved = resolve(config.acp, selector.binding)
    if resolved.profile_name != name:
        raise DefenseClawError(
            f"central policy gives {selector.binding} the profile '{resolved.profile_name}', not '{name}'"
        )
    if not (resolved.profile.allowed_clients and resolved.profile.allowed_agents):
        raise DefenseClawError(f"profile '{name}' must name {client} in allowed_clients and {agent} in allowed_agents")


def require_bridge_listed(resolved: Resolved) -> None:
    """Emptying a list after enrollment admits every agent but a bridge."""
    agent = resolved.binding.agent
    if load_catalog().is_bridge(agent) and agent not in resolved.profile.allowed_agents:
        raise BindingRefused(
            f"{agent} is a third-party bridge, and profile '{resolved.profile_name}' does not name it in allowed_agents"
        )


@contextmanager
def _transaction(data_dir: DataDir, selector: Selector) -> Iterator[Config]:
    config = machine_config(data_dir)
    if os.geteuid() not in (0, selector.uid):
        raise DefenseClawError("only root can act for another user; run this with sudo")
    data_dir.create()
    try:
        with file_lock(data_dir.acp / "enrollments.lock", _LOCK_SECONDS):
            yield config
    except TimeoutError:
        raise DefenseClawError("another enrollment command is still running; try again") from None
    except OSError as error:
        raise DefenseClawError(f"cannot change {error.filename or data_dir.enrollments}: {error.strerror}") from None


def _find(records: list[Record], selector: Selector) -> Record | None:
    own = (record for record in records if record.selector.uid == selector.uid)
    return next((record for record in own if record.selector.file_name == selector.file_name), None)


def _require_enrolled(data_dir: DataDir, selector: Selector) -> Record:
    if (record := _find(read_inventory(data_dir), selector)) is None:
        raise DefenseClawError(f"{selector} is not enrolled; `enterprise acp list` shows who is")
    return record


def _issue(data_dir: DataDir, selector: Selector, token: str | None = None) -> Record:
    record = Record(1, selector, token or new_token().decode(), timestamp(now_us()))
    data_dir.enrollments.mkdir(mode=0o700, exist_ok=True)
    # Staged outside the inventory, where a file left by a kill would close it.
    staged = data_dir.acp / "enrollment.new"
    staged.unlink(missing_ok=True)
    write_atomically(data_dir.enrollments / selector.file_name, msgspec.json.encode(record), staged=staged)
    _sync(data_dir.enrollments)
    return record


def _sync(folder: Path) -> None:
    """A power cut must not bring a revoked credential back."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _recorded(data_dir: DataDir, verb: str, selector: Selector) -> Report:
    event = change_event(f"{verb} {selector}.", client=selector.client, agent=selector.agent, profile=selector.profile)
    record_changes(data_dir, [event])
    return selector.report()


def next_command(selector: Selector) -> str:
    command = [str(Path(own_guard()).with_name("defenseclaw")), "acp", "setup", "--managed"]
    command += ["--client", selector.client, "--agent", selector.agent, "--profile", selector.profile]
    command += ["--allow-bridge"] * load_catalog().is_bridge(selector.agent)
    return shlex.join(
        [*command, "--runtime-data-dir", str(selector.user_data_dir.root), "--token-file", str(selector.token_file)]
    )


def enroll(data_dir: DataDir, selector: Selector) -> Report:
    """Enrolling again keeps a live token and repairs its copy. After a revocation it mints a new one."""
    with _transaction(data_dir, selector) as config:
        require_admitted(config, selector)
        records = read_inventory(data_dir)
        existing = _find(records, selector)
        if existing is None and len(records) >= MAX_CREDENTIALS:
            raise DefenseClawError(f"the limit of {MAX_CREDENTIALS} credentials is reached; revoke one first")
        token = existing.token if existing else new_token().decode()
        # The copy comes first: alone it has no authority, so a failure leaves nothing to undo.
        user_copy.write(selector, token, gateway_url(config.gateway.api_port))
        if existing is None or existing.selector != selector:
            _issue(data_dir, selector, token)
        return _recorded(data_dir, "Enrolled", selector) | {"next": next_command(selector)}


def verify(data_dir: DataDir, selector: Selector) -> Report:
    with _transaction(data_dir, selector) as config:
        record = _require_enrolled(data_dir, selector)
        require_admitted(config, selector)
        if user_copy.read(record.selector) != record.token:
            raise DefenseClawError(
                f"{record.selector.token_file} is missing, stale or not private; enroll again to repair it"
            )
        return record.selector.report()


def rotate(data_dir: DataDir, selector: Selector) -> Report:
    """The old token dies first. Open sessions pick the new one up from the user's copy."""
    with _transaction(data_dir, selector) as config:
        record = _issue(data_dir, _require_enrolled(data_dir, selector).selector)
        try:
            user_copy.write(record.selector, record.token, gateway_url(config.gateway.api_port))
        finally:
            report = _recorded(data_dir, "Rotated the credential of", record.selector)
        return report


def revoke(data_dir: DataDir, selector: Selector) -> Report:
    """Works even while the inventory is closed or policy no longer admits the binding."""
    with _transaction(data_dir, selector):
        path = data_dir.enrollments / selector.file_name
        if existed := os.path.lexists(path):
            path.unlink()
            _sync(data_dir.enrollments)
            _recorded(data_dir, "Revoked", selector)
        else:
            _require_no_namesake(data_dir, selector)
        return selector.report() | {"revoked": existed, "user_copy_removed": user_copy.remove(selector)}


def _require_no_namesake(data_dir: DataDir, selector: Selector) -> None:
    """A mistyped profile must not look like a revocation."""
    for live in (record.selector for record in read_inventory(data_dir)):
        if (live.uid, live.binding) == (selector.uid, selector.binding):
            raise DefenseClawError(f"nothing was revoked: the enrollment is {live}")


def enrolled(data_dir: DataDir) -> list[Record]:
    machine_config(data_dir)
    return sorted(read_inventory(data_dir), key=lambda record: msgspec.structs.astuple(record.selector))
