"""Keeps each direction's frames in order while they wait for the gateway, and sets aside those that wait for a person."""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any, TypeVar

import msgspec

from defenseclaw_engine.channel.messages import Question

Result = TypeVar("Result")


class Wait:
    """A task yields this to step aside, and is sent the value that `finish` is given."""

    def __init__(self, *, is_brief: bool = False) -> None:
        # It waits for no person and for seconds at most, so a guard that is ending lets it finish.
        self.is_brief = is_brief
        self.resumers: list[Callable[[Any], None]] = []

    def finish(self, value: object = None) -> None:
        resumers, self.resumers = self.resumers, []
        for resume in resumers:
            resume(value)


# A task yields a question for the gateway and is sent the answer.
Task = Generator[Question | Wait, Any, Result]


class Job(msgspec.Struct):
    task: Task[None]
    reply: Any = None
    size: int = 0
    # The job's frame, for the job ahead of it to look at.
    context: Any = None


class Lane:
    def __init__(self, ask: Callable[[Question, Callable[[Any], None]], None]) -> None:
        self._ask = ask
        self._asking: Task[None] | None = None
        self._is_running = self._is_closed = False
        self.queue: deque[Job] = deque()
        self.queued_bytes = self._brief_waits = 0

    @property
    def is_idle(self) -> bool:
        return self._asking is None and not self.queue

    @property
    def is_drained(self) -> bool:
        return self.is_idle and (self._is_closed or not self._brief_waits)

    def add(self, job: Job) -> None:
        if not self._is_closed:
            self.queue.append(job)
            self.queued_bytes += job.size

    def take(self) -> Job:
        job = self.queue.popleft()
        self.queued_bytes -= job.size
        return job

    def run(self) -> None:
        """Work until a question is out or nothing is left."""
        if self._is_running:
            return
        self._is_running = True
        try:
            while self._asking is None and self.queue:
                job = self.take()
                self._step(job.task, job.reply)
        finally:
            self._is_running = False

    def close(self) -> None:
        self._is_closed, self._asking, self.queued_bytes = True, None, 0
        self.queue.clear()

    def _step(self, task: Task[None], reply: object) -> None:
        try:
            wanted = task.send(reply)
        except StopIteration:
            return
        if isinstance(wanted, Wait):
            self._brief_waits += wanted.is_brief
            wanted.resumers.append(lambda value: self._resume(task, wanted, value))
        else:
            self._asking = task
            self._ask(wanted, self._answer)

    def _answer(self, answer: object) -> None:
        if (task := self._asking) is not None:
            self._asking = None
            self.queue.appendleft(Job(task, answer))
            self.run()

    def _resume(self, task: Task[None], wait: Wait, value: object) -> None:
        self._brief_waits -= wait.is_brief
        self.add(Job(task, value))
        self.run()
