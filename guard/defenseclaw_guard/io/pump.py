"""Moves bytes between the pipes, the gateway and the session, and decides when the guard is done."""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from defenseclaw_engine.channel.messages import Answer, GuardSettings, Interrupt, Question, Reply
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import Direction
from defenseclaw_guard.io.agent_process import AgentProcess, describe_exit
from defenseclaw_guard.io.clearing import Clearing
from defenseclaw_guard.io.editor_side import EditorSide
from defenseclaw_guard.io.gateway_link import GatewayLink
from defenseclaw_guard.io.pipes import Sink, Source
from defenseclaw_guard.session.features import project_policy
from defenseclaw_guard.session.lanes import Job, Result, Task
from defenseclaw_guard.session.outbox import TO_AGENT, TO_EDITOR
from defenseclaw_guard.session.relay import Relay
from defenseclaw_guard.session.waiting_room import WaitingRoom

# Past this much waiting for verdicts, the sender is made to wait too.
_MAX_QUEUED_BYTES = 1 << 16
_TICK_SECONDS = 0.25
_GRACE_SECONDS = 1.5


class Pump:
    def __init__(self, relay: Relay, rule_cache: Path) -> None:
        self._relay = relay
        self._loop = asyncio.get_running_loop()
        self._sinks = {way: Sink(self._flush) for way in (TO_AGENT, TO_EDITOR)}
        self._sources = {
            way: Source(partial(self._receive, way), partial(self._end, way)) for way in (TO_AGENT, TO_EDITOR)
        }
        self._ways = [
            (relay.out.frames[way], self._sinks[way], self._sources[way], relay.conversation.lanes[way])
            for way in (TO_AGENT, TO_EDITOR)
        ]
        self._agent: AgentProcess | None = None
        self._agent_status: int | None = None
        self._tick: asyncio.TimerHandle | None = None
        # Set on any change, once the end is near.
        self._changed = asyncio.Event()
        self._ending = self._stopped = self._is_watched = self._was_lost = False
        self._side: EditorSide | None = None
        self._unfinished: set[asyncio.Future[Any]] = set()
        self.link: GatewayLink | None = None
        self._clearing = Clearing(rule_cache, self._ask_at_once)
        relay.conversation.clear, relay.conversation.report = self._clearing.clear, self._clearing.add

    def on_reply(self, reply: Reply) -> None:
        if isinstance(reply, Answer):
            self._clearing.set_lease(reply.may_clear)
            self._relay.out.deliver(reply)
        elif isinstance(reply, GuardSettings):
            project_policy.take_settings(self._relay.conversation, reply)
            self._clearing.follow(self._relay.conversation.settings)
            if self._was_lost:
                self._was_lost = False
                self._relay.announce_turns()
        elif isinstance(reply, Interrupt):
            self._relay.interrupt(reply.session_id)
        else:
            self.stop(reply.reason)
        self._flush()

    def on_link_lost(self) -> None:
        self._clearing.set_lease(False)
        self._was_lost = True

    def _ask_at_once(self, question: Question, on_answer: Callable[[Verdict], None]) -> None:
        self._relay.out.ask(question, on_answer)
        if self.link:
            self.link.ask(self._relay.out.questions.pop())

    def call(self, action: Callable[[], object]) -> None:
        """Lets something other than a frame or an answer act on the session."""
        action()
        self._flush()

    async def perform(self, task: Task[Result]) -> Result:
        return await self.start(task)

    def start(self, task: Task[Result]) -> asyncio.Future[Result]:
        """Runs a task behind the frames that the agent has already sent, so that it knows of the calls in them."""
        done: asyncio.Future[Result] = self._loop.create_future()

        def run() -> Task[None]:
            try:
                result = yield from task
            except Exception as error:
                if not done.cancelled():
                    done.set_exception(error)
            else:
                if not done.cancelled():
                    done.set_result(result)

        lane = self._relay.conversation.lanes[TO_EDITOR]
        lane.add(Job(run()))
        self.call(lane.run)
        return done

    def delay_exit(self, work: asyncio.Future[Result]) -> asyncio.Future[Result]:
        """For a moment, so that a model call which the agent has left behind is still charged."""
        self._unfinished.add(work)
        work.add_done_callback(self._finished)
        return work

    def _finished(self, work: asyncio.Future[Any]) -> None:
        self._unfinished.discard(work)
        self._changed.set()

    def stop(self, reason: str) -> None:
        self._relay.stop(reason)
        self._stopped = self._ending = True
        self._changed.set()

    def put_before_editor(self, side: EditorSide) -> None:
        self._side, side.on_change = side, self._flush

    async def await_acceptance(self, room: WaitingRoom) -> bool:
        """False if the editor has gone first."""
        self._is_watched = True
        await self._open_editor()
        await self._until(lambda: room.is_accepted or self._ending)
        self._is_watched = False
        return not self._ending

    async def _open_editor(self) -> None:
        await self._sinks[TO_EDITOR].open(sys.stdout.buffer)
        await self._sources[TO_AGENT].open(sys.stdin.buffer)

    async def run(self, agent: AgentProcess | None) -> int:
        """Relay until either side is gone. Returns the guard's exit status."""
        self._agent = agent
        if agent:
            await self._sinks[TO_AGENT].open(agent.stdin)
            await self._sources[TO_EDITOR].open(agent.stdout)
            threading.Thread(target=self._await_exit, args=(agent,), daemon=True).start()
        if self._side and self._side.room:
            self._side.hand_over()
            self._flush()
        else:
            await self._open_editor()
        try:
            await self._wind_down()
            self._clearing.report()
            await self._until(
                lambda: self._stopped or (self._clearing.is_recorded and not self._unfinished), _GRACE_SECONDS
            )
        finally:
            if agent:
                agent.kill()
        self._flush()
        self._sinks[TO_EDITOR].close()
        await self._sinks[TO_EDITOR].closed.wait()
        return 1 if self._stopped else 0

    async def _wind_down(self) -> None:
        relay, lanes = self._relay, self._relay.conversation.lanes
        editor, output = self._sources[TO_AGENT], self._sources[TO_EDITOR]
        await self._until(lambda: self._ending)

        if self._agent and not self._stopped:
            if editor.ended:
                await self._until(lambda: lanes[TO_AGENT].is_drained, _GRACE_SECONDS)
            self._sinks[TO_AGENT].close()
            await self._until(lambda: self._agent_status is not None, _GRACE_SECONDS)
            self._agent.terminate()
            await self._until(lambda: self._agent_status is not None, _GRACE_SECONDS / 3)
            # A child that the agent left behind would keep its stdout open.
            self._agent.kill()
            await self._until(lambda: output.ended and self._agent_status is not None, _GRACE_SECONDS)
            await self._until(lambda: lanes[TO_EDITOR].is_drained, _GRACE_SECONDS if editor.ended else None)
            if editor.ended:
                return
            unheard = not relay.heard_from_editor
            if unheard or self._agent_status or relay.conversation.open_requests[TO_AGENT]:
                self.stop(describe_exit(self._agent_status or 0))
            if not unheard:
                return
        if self._agent:
            self._agent.kill()
        self._flush()
        # The reason can only reach the user as the answer to a request.
        await self._until(lambda: relay.stop_delivered or editor.ended)

    async def _until(self, condition: Callable[[], bool], seconds: float | None = None) -> None:
        """Time does not run out while the agent's output is held up by the editor or the gateway."""
        while not condition():
            was_held_up = self._sources[TO_EDITOR].is_paused
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while not condition():
                        self._changed.clear()
                        await self._changed.wait()
            if not (was_held_up or self._sources[TO_EDITOR].is_paused):
                return

    def _await_exit(self, agent: AgentProcess) -> None:
        status = agent.wait()
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._agent_exited, status)

    def _agent_exited(self, status: int) -> None:
        self._agent_status, self._ending = status, True
        self._flush()

    def _receive(self, direction: Direction, data: bytes) -> None:
        if self._side and direction == TO_AGENT:
            self._side.from_editor(data)
        else:
            self._relay.receive(direction, data)
        self._flush()

    def _end(self, direction: Direction) -> None:
        self._relay.end_of_input(direction)
        self._ending = True
        self._flush()

    def _on_tick(self) -> None:
        self._tick = None
        self._relay.tick()
        self._flush()

    def _pass_by(self, side: EditorSide) -> None:
        from_relay = self._relay.out.frames[TO_EDITOR]
        while True:
            lines, from_relay[:] = side.for_editor(from_relay), []
            if lines:
                self._sinks[TO_EDITOR].write(lines)
            if not (data := side.for_relay()):
                return
            self._relay.receive(TO_AGENT, data)

    def _flush(self) -> None:
        out = self._relay.out
        if self._side:
            self._pass_by(self._side)
        for frames, sink, source, lane in self._ways:
            if frames:
                sink.write(frames)
                frames.clear()
            source.set_paused(sink.full or lane.queued_bytes > _MAX_QUEUED_BYTES)
        while out.questions and self.link:
            self._clearing.report()
            self.link.ask(out.questions.pop(0))
        if out.is_urgent and self.link:
            out.is_urgent = False
            self.link.hurry()
        if out.stderr:
            with suppress(OSError):
                sys.stderr.buffer.writelines(out.stderr)
                sys.stderr.buffer.flush()
            out.stderr.clear()
        if out.wants_tick:
            out.wants_tick = False
            self._tick = self._tick or self._loop.call_later(_TICK_SECONDS, self._on_tick)
        if self._ending or self._is_watched:
            self._changed.set()
