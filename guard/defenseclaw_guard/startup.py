"""From a command line to a running relay: check the lock, reach the gateway, launch the agent."""

import asyncio
import os
import secrets
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial

from defenseclaw_engine.agents.catalog import agent_for
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import label
from defenseclaw_engine.base.tokens import read_token
from defenseclaw_engine.channel.handshake import UnknownCredential
from defenseclaw_engine.channel.messages import Declaration, GuardSettings, Stop
from defenseclaw_engine.channel.records import ChannelError
from defenseclaw_engine.editors import terminal_arguments
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.command_line import Launch, loopback_address
from defenseclaw_engine.launch.drift import LaunchCheck, check_launch, under
from defenseclaw_engine.launch.memo import MemoFile
from defenseclaw_engine.launch.protected import guard_files
from defenseclaw_engine.launch.updates import accept
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_guard.host import LocalHost
from defenseclaw_guard.io.checkpointer import Checkpointer
from defenseclaw_guard.io.editor_side import EditorSide
from defenseclaw_guard.io.gateway_link import Credentials, GatewayLink
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.launcher import start_agent
from defenseclaw_guard.session import wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.features import project_policy
from defenseclaw_guard.session.redaction import Markers
from defenseclaw_guard.session.relay import Relay
from defenseclaw_guard.session.waiting_room import WaitingRoom


async def serve(launch: Launch) -> int:
    checked, memo = check_launch(launch), MemoFile(launch.data_dir, BindingId(launch.client, launch.agent))
    known = agent_for(launch.agent, launch.agent_argv[0])
    host = LocalHost(
        os.getcwd(),
        known,
        guard_files(launch.data_dir, checked.lock),
        joins_arguments=terminal_arguments(launch.client) == "joined",
    )
    markers, run_id = Markers(checked.marker_key), secrets.token_hex(6)
    conversation = Conversation(is_enforcing=launch.mode == "action", host=host, markers=markers, run_id=run_id)
    pump, agent = Pump(Relay(conversation), launch.data_dir.cache), None
    try:
        if checked.updates:
            checked = await _under_policy(launch, checked)
        if checked.updates:
            title, text = wording.update_question(known.name, checked.updates)
            room = WaitingRoom(memo.read(), title, text, f"DefenseClaw: {checked.problem}")
            pump.put_before_editor(EditorSide(memo, room))
            await _declare(launch, checked)
            if not await pump.await_acceptance(room):
                return 0
            checked = await asyncio.to_thread(_accept, launch, checked)
        elif memo.read().session_ids:
            pump.put_before_editor(EditorSide(memo, None))
        if await _reach_gateway(pump, conversation, launch, checked):
            assert checked.lock
            project_policy.note_launch(conversation)
            host.keep_memo(memo, checked.lock.agent_pin.sha256)
            host.checkpoint = Checkpointer(launch.data_dir, pump.call).send
            agent = await start_agent(pump, conversation, host, launch, checked.lock)
    except DefenseClawError as error:
        pump.stop(checked.problem or str(error))
    return await pump.run(agent)


async def record_sign_in(launch: Launch, checked: LaunchCheck) -> None:
    """The agent then runs on the user's terminal with no walls, since signing in opens a browser."""
    checked = await _under_policy(launch, checked) if checked.updates else checked
    if checked.updates and _is_accepted_on_terminal(launch, checked):
        checked = _accept(launch, checked, is_sign_in=True)
    notice = f"The agent was launched on a terminal for sign-in, where it runs unguarded. {checked.notice}".strip()
    try:
        is_admitted = await _declare(launch, replace(checked, notice=notice), fails=True)
    except DefenseClawError as error:
        raise DefenseClawError(checked.problem or str(error)) from None
    if not is_admitted:
        raise DefenseClawError(checked.problem or "the gateway refuses this binding; run `defenseclaw acp verify`")


def _is_accepted_on_terminal(launch: Launch, checked: LaunchCheck) -> bool:
    title, _ = wording.update_question(agent_for(launch.agent, launch.agent_argv[0]).name, checked.updates)
    print(f"{title} [y/N] ", end="", file=sys.stderr, flush=True)
    # Unbuffered, so that what the user types next reaches the agent.
    return os.read(0, 1024).strip().lower() in (b"y", b"yes")


async def _under_policy(launch: Launch, checked: LaunchCheck) -> LaunchCheck:
    assert checked.lock
    settings = await _declare(launch, replace(checked, problem=""))
    return under((settings or checked.lock).agent_updates, checked)


def _accept(launch: Launch, checked: LaunchCheck, *, is_sign_in: bool = False) -> LaunchCheck:
    assert checked.lock
    accept(launch.data_dir, checked.lock, list(checked.updates))
    changes = " and ".join(f"the {drift.subject} {drift.pinned} → {drift.actual}" for drift in checked.updates)
    notice = f"The user accepted {changes} {'on a terminal' if is_sign_in else 'in the editor'}."
    return replace(check_launch(launch, extra_args=is_sign_in), notice=notice)


async def _declare(launch: Launch, checked: LaunchCheck, *, fails: bool = False) -> GuardSettings | None:
    """Puts a launch on the record over a connection of its own. None if it is refused, or there is no gateway."""
    host = LocalHost(os.getcwd(), None, [], joins_arguments=False)
    conversation = Conversation(is_enforcing=False, host=host, markers=Markers(b""), run_id="")
    conversation.settings = GuardSettings(agent_updates=checked.lock.agent_updates if checked.lock else "stop")
    pump = Pump(Relay(conversation), launch.data_dir.cache)
    try:
        with suppress(*() if fails else [DefenseClawError]):
            return conversation.settings if await _reach_gateway(pump, conversation, launch, checked) else None
    finally:
        if pump.link:
            pump.link.close()
    return None


async def _reach_gateway(pump: Pump, conversation: Conversation, launch: Launch, checked: LaunchCheck) -> bool:
    """True if the agent may start. A drifted launch still connects, so that its refusal is on the record."""
    lock = checked.lock
    names = label(launch.client), label(launch.agent), label(launch.profile)
    problem, notice = (text.encode(errors="replace").decode() for text in (checked.problem, checked.notice))
    project_policy.read_for_launch(conversation)
    declaration = Declaration(*names, launch.mode, problem, notice, conversation.layers, conversation.no_session.layer)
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
    declaration.running_mode = launch.mode
    link.start_down()
    return True


def _revive_gateway(data_dir: DataDir) -> None:
    """Only a clean stop removes the state file, and a gateway that the user has stopped stays stopped."""
    if data_dir.gateway_state.exists():
        daemon.start(data_dir)
