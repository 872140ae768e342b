"""From a command line to a running relay: check the lock, reach the gateway, launch the agent."""

import asyncio
import os
import secrets
from contextlib import suppress
from functools import partial

from defenseclaw_engine import asking, daemon
from defenseclaw_engine.bindings.drift import LaunchCheck, check_launch
from defenseclaw_engine.catalog import load_catalog
from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.wire.handshake import UnknownCredential
from defenseclaw_engine.wire.launch import Launch, loopback_address
from defenseclaw_engine.wire.lock import ContractLock
from defenseclaw_engine.wire.messages import Declaration, Stop
from defenseclaw_engine.wire.records import ChannelError
from defenseclaw_engine.wire.token import read_token
from defenseclaw_guard.agent import AgentProcess, require_interpreter
from defenseclaw_guard.gateway_link import Credentials, GatewayLink
from defenseclaw_guard.host import host_for
from defenseclaw_guard.pump import Pump
from defenseclaw_guard.sandbox import Sandbox
from defenseclaw_guard.session.asking import label
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.machine import Machine
from defenseclaw_guard.session.markers import Markers


async def serve(launch: Launch) -> int:
    checked = check_launch(launch)
    talk = Conversation(
        enforcing=launch.mode == "action",
        host=host_for(launch, checked.lock),
        markers=Markers(checked.marker_key),
        run_id=secrets.token_hex(6),
    )
    pump = Pump(Machine(talk))
    agent = None
    try:
        if await _reach_gateway(pump, launch, checked):
            assert checked.lock
            agent = _start_agent(talk, launch, checked.lock)
    except DefenseClawError as error:
        pump.stop(checked.problem or str(error))
    return await pump.run(agent)


def _start_agent(talk: Conversation, launch: Launch, lock: ContractLock) -> AgentProcess:
    require_interpreter(launch.agent_argv[0], os.environ)
    if not talk.enforcing:
        return AgentProcess(launch.agent_argv, os.environ)
    agent = load_catalog().native(launch.agent)
    talk.agent = arranged = asking.arrange(agent, launch.agent_argv, os.environ, talk.no_session.place.cwd)
    if sandbox := Sandbox.under(talk.terms, launch.data_dir, lock):
        talk.contain = sandbox.around_terminal
    return AgentProcess(sandbox.around_agent(arranged.argv) if sandbox else arranged.argv, arranged.env)


async def _reach_gateway(pump: Pump, launch: Launch, checked: LaunchCheck) -> bool:
    """True if the agent may start. A drifted launch still connects, so that its refusal is on the record."""
    lock = checked.lock
    names = label(launch.client), label(launch.agent), label(launch.profile)
    problem, notice = (text.encode(errors="replace").decode() for text in (checked.problem, checked.notice))
    declaration = Declaration(*names, launch.mode, problem, notice)
    credentials = Credentials(loopback_address(launch.gateway), partial(read_token, launch.token_file), declaration)
    fails_open = lock is not None and lock.fail_mode == "open" and launch.mode == "observe" and not problem
    pump.link = link = GatewayLink(credentials, pump.on_reply, fails_open=fails_open)
    try:
        if lock and not lock.managed and not problem:
            with suppress(ConnectionRefusedError):
                return not isinstance(await link.connect(), Stop)
            await asyncio.to_thread(daemon.start, launch.data_dir)
        return not isinstance(await link.connect(), Stop)
    except UnknownCredential:
        raise DefenseClawError(
            f"the listener at {launch.gateway} does not accept this credential: it is another user's gateway, or the "
            "credential was revoked; enroll or run `defenseclaw acp setup` again"
        ) from None
    except (OSError, ChannelError, DefenseClawError) as error:
        if not fails_open:
            why = str(error) or "it did not answer"
            raise DefenseClawError(
                f"no gateway at {launch.gateway} ({why}); check `defenseclaw-gateway status`"
            ) from None
    link.start_down()
    return True
