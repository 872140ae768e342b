"""Starts the agent: bare in observe mode, and in action mode behind its walls and the proxy."""

import asyncio
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from defenseclaw_engine.agents.adapter import arrange
from defenseclaw_engine.agents.evidence import nearest_build
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.launch.command_line import Launch
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.sandbox import git, gnupg, places, ssh
from defenseclaw_engine.sandbox.backend import Backend, Setup
from defenseclaw_engine.sandbox.bubblewrap import Bubblewrap
from defenseclaw_engine.sandbox.plan import plan_sandbox
from defenseclaw_engine.sandbox.probe import probed_backend
from defenseclaw_guard.confinement import Confinement
from defenseclaw_guard.host import LocalHost
from defenseclaw_guard.io.agent_process import AgentProcess, require_interpreter
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.network import gpg_relay
from defenseclaw_guard.network.service import Network
from defenseclaw_guard.network.ssh_agent import SshAgent
from defenseclaw_guard.session.conversation import Conversation


async def start_agent(
    pump: Pump, conversation: Conversation, host: LocalHost, launch: Launch, lock: ContractLock
) -> AgentProcess:
    require_interpreter(launch.agent_argv[0], os.environ)
    if not conversation.is_enforcing:
        process = AgentProcess()
        process.start(list(launch.agent_argv), [], os.environ)
        return process
    settings, workspace, backend = conversation.settings, conversation.no_session.workspace, _backend(conversation)
    conversation.agent = arranged = arrange(launch.agent, launch.agent_argv, os.environ, workspace.cwd)
    process = AgentProcess(folder := _new_folder(launch.data_dir))
    network = Network(
        pump, conversation, is_closed=bool(backend and backend.is_complete) and settings.network_mode != "open"
    )
    if settings.model_traffic == "inspect" and (build := nearest_build(launch.agent, lock.agent_pin.version)):
        conversation.claims = build.held
    (shown := folder / "public").mkdir()
    if backend is None:
        env = network.environment(shown)
        await network.start(None)
        process.start(arranged.argv, [], arranged.env | env)
        return process

    places.make_folders(made := places.state_folders(workspace.agent_state))
    ssh.make_host_list()
    signer = SshAgent(folder, process.group)
    host.unlock_command = signer.unlock_command
    # Bind mounts keep uv from linking files out of its cache, which it would warn about each time.
    env = git.environment() | {"UV_LINK_MODE": os.environ.get("UV_LINK_MODE", "copy")}
    setup = Setup(folder, env, network.closed_port, network.forwarded_names, await signer.listen())
    if backend.is_complete:
        setup.gnupg_sockets = await gpg_relay.listen(folder, gnupg.daemons())
    else:
        for daemon in gnupg.daemons():
            gnupg.start(daemon)
    plan = plan_sandbox(launch.data_dir, lock, workspace.agent_state)
    plan = replace(plan, shown=(str(shown),))
    conversation.sandbox = confinement = Confinement(backend, plan, setup, launch.client, made)
    try:
        sandbox = confinement.prepare([workspace], settings.allowed_paths, settings.denied_paths, settings.policy_files)
        # While the sandbox's helper starts.
        setup.env |= network.environment(shown)
        sandbox.start(
            arranged.argv, lambda argv, descriptors: process.start(argv, descriptors, arranged.env | setup.env)
        )
        await network.start(sandbox.namespaces if isinstance(sandbox, Bubblewrap) else None)
    except (OSError, DefenseClawError) as error:
        process.kill()
        raise DefenseClawError(f"the sandbox could not be built: {error}") from None
    sandbox.release()
    # While the agent starts, and before its first call has to wait for them.
    asyncio.get_running_loop().call_soon(network.load_ahead)
    return process


def _backend(conversation: Conversation) -> type[Backend] | None:
    settings = conversation.settings
    if settings.sandbox == "never":
        return None
    backend, shortfall = probed_backend()
    if settings.sandbox == "required" and not (backend and backend.is_complete):
        raise DefenseClawError(f"profile '{settings.profile}' has `sandbox: required`, and {shortfall}")
    if backend is None:
        conversation.launch_notices.append(("has no sandbox on this machine", f"Only the rules guard it: {shortfall}."))
    return backend


def _new_folder(data_dir: DataDir) -> Path:
    """Its watchdog removes a launch's folder, unless the machine loses power first."""
    for old in (data_dir.root / "run").glob("[0-9]*"):
        with suppress(PermissionError, ValueError):
            try:
                os.kill(int(old.name), 0)
            except ProcessLookupError:
                shutil.rmtree(old, ignore_errors=True)
    shutil.rmtree(folder := data_dir.root / "run" / str(os.getpid()), ignore_errors=True)
    try:
        folder.mkdir(0o700, parents=True)
    except OSError as error:
        raise DefenseClawError(f"cannot create {folder}: {error.strerror}") from None
    return folder.resolve()
