"""Keeps each direction's frames in order while they wait for the gateway, and sets aside those that wait for the user."""

from collections import deque
from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

from defenseclaw_engine.wire.messages import Question

Result = TypeVar("Result")


class AwaitAnswer(NamedTuple):
    """Yielded to wait for the answer to a request of our own."""

    request_id: str
    session_id: str


# A task yields a question and is sent the verdict, or yields AwaitAnswer and is sent the editor's result.
Task = Generator[Question | AwaitAnswer, Any, Result]


class Job(NamedTuple):
    task: Task[None]
    reply: Any = None
    size: int = 0
    # What the job is about, for the job ahead of it to look at.
    subject: Any = None


class Lane:
    def __init__(self, ticket: int, questions: list[Question]) -> None:
        self._ticket = ticket
        self._questions = questions
        self._asking: Task[None] | None = None
        self._running = False
        self.queue: deque[Job] = deque()
        self.queued_bytes = 0
        self.parked: list[tuple[AwaitAnswer, Task[None]]] = []

    @property
    def idle(self) -> bool:
        return self._asking is None and not self.queue

    def add(self, job: Job) -> None:
        self.queue.append(job)
        self.queued_bytes += job.size

    def take(self) -> Job:
        job = self.queue.popleft()
        self.queued_bytes -= job.size
        return job

    def run(self) -> None:
        """Work until a question is out or nothing is left."""
        if self._running:
            return
        self._running = True
        try:
            while self._asking is None and self.queue:
                job = self.take()
                self._step(job.task, job.reply)
        finally:
            self._running = False

    def answer(self, verdict: object) -> None:
        if (task := self._asking) is not None:
            self._asking = None
            self.queue.appendleft(Job(task, verdict))
            self.run()

    def unpark(self, request_id: object, session_id: str, result: object) -> None:
        """Wake whatever waits for this answer, or for any answer in this session."""
        for parked in list(self.parked):
            wait, task = parked
            if wait.request_id == request_id or wait.session_id == session_id:
                self.parked.remove(parked)
                self.add(Job(task, result))
        self.run()

    def clear(self) -> None:
        self._asking = None
        self.queue.clear()
        self.parked.clear()
        self.queued_bytes = 0

    def _step(self, task: Task[None], reply: object) -> None:
        try:
            wanted = task.send(reply)
        except StopIteration:
            return
        if isinstance(wanted, Question):
            wanted.ticket = self._ticket
            self._asking = task
            self._questions.append(wanted)
        else:
            self.parked.append((wanted, task))
