"""From a command line to a running relay: check the lock, reach the gateway, launch the agent."""

import asyncio
import os
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import partial

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.tokens import read_token
from defenseclaw_engine.channel.handshake import UnknownCredential
from defenseclaw_engine.channel.messages import Declaration, Stop
from defenseclaw_engine.channel.records import ChannelError
from defenseclaw_engine.editors import terminal_arguments
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.command_line import Launch, loopback_address
from defenseclaw_engine.launch.drift import LaunchCheck, check_launch
from defenseclaw_engine.launch.protected import guard_files
from defenseclaw_guard.host import LocalHost
from defenseclaw_guard.io.gateway_link import Credentials, GatewayLink
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.launcher import start_agent
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.judging import label
from defenseclaw_guard.session.redaction import Markers
from defenseclaw_guard.session.relay import Relay


async def serve(launch: Launch) -> int:
    checked, known = check_launch(launch), load_catalog().agents.get(launch.agent)
    host = LocalHost(
        os.getcwd(),
        known,
        guard_files(launch.data_dir, checked.lock),
        joins_arguments=terminal_arguments(launch.client) == "joined",
    )
    conversation = Conversation(
        is_enforcing=launch.mode == "action",
        host=host,
        markers=Markers(checked.marker_key),
        run_id=secrets.token_hex(6),
    )
    pump, agent = Pump(Relay(conversation), launch.data_dir.cache), None
    try:
        if await _reach_gateway(pump, launch, checked):
            assert checked.lock
            agent = await start_agent(pump, conversation, host, launch, checked.lock)
    except DefenseClawError as error:
        pump.stop(checked.problem or str(error))
    return await pump.run(agent)


async def record_sign_in(launch: Launch, checked: LaunchCheck) -> None:
    """The agent then runs on the user's terminal with no walls, since signing in opens a browser."""
    host = LocalHost("/", None, [], joins_arguments=False)
    pump = Pump(
        Relay(Conversation(is_enforcing=False, host=host, markers=Markers(b""), run_id="")), launch.data_dir.cache
    )
    notice = "The agent was launched on a terminal for sign-in, where it runs unguarded."
    if not await _reach_gateway(pump, launch, replace(checked, notice=notice)):
        raise DefenseClawError(checked.problem or "the gateway refuses this binding; run `defenseclaw acp verify`")


async def _reach_gateway(pump: Pump, launch: Launch, checked: LaunchCheck) -> bool:
    """True if the agent may start. A drifted launch still connects, so that its refusal is on the record."""
    lock = checked.lock
    names = label(launch.client), label(launch.agent), label(launch.profile)
    problem, notice = (text.encode(errors="replace").decode() for text in (checked.problem, checked.notice))
    declaration = Declaration(*names, launch.mode, problem, notice)
    credentials = Credentials(loopback_address(launch.gateway), partial(read_token, launch.token_file), declaration)
    fails_open = lock is not None and lock.fail_mode == "open" and launch.mode == "observe" and not problem
    revive = partial(_revive_gateway, launch.data_dir) if lock and not lock.managed else None
    pump.link = link = GatewayLink(credentials, pump.on_reply, pump.on_link_lost, revive, fails_open=fails_open)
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


def _revive_gateway(data_dir: DataDir) -> None:
    """Only a clean stop removes the state file, and a gateway that the user has stopped stays stopped."""
    if data_dir.gateway_state.exists():
        daemon.start(data_dir)
