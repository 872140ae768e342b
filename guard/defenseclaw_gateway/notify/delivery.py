"""One endpoint's queue. Each has a thread, so that a slow one holds up no other."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from defenseclaw_engine.notify.endpoints import NotSent, Send

RETRY_SECONDS = (1, 10, 60, 300)
MAX_WAITING = 20


class Delivery:
    def __init__(self, send: Send, report: Callable[[str], None], retries: Sequence[float] = RETRY_SECONDS) -> None:
        """`report` gets the last failure, or nothing after a success."""
        self._send, self._report, self._retries = send, report, retries
        self._waiting: deque[tuple[str, str]] = deque(maxlen=MAX_WAITING)
        self._has_work, self._is_closing = threading.Semaphore(0), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def post(self, title: str, body: str) -> None:
        self._waiting.append((title, body))
        self._has_work.release()

    def close(self) -> None:
        """What waits gets one more try, at once."""
        self._is_closing.set()
        self._has_work.release()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        while self._waiting or not self._is_closing.is_set():
            self._has_work.acquire()
            if self._waiting:
                self._deliver(*self._waiting.popleft())

    def _deliver(self, title: str, body: str) -> None:
        for pause in *self._retries, None:
            try:
                self._send(title, body)
            except NotSent as error:
                is_final = pause is None or not error.may_pass or self._is_closing.is_set()
                then = "the message was dropped" if is_final else "it will be tried again"
                self._report(f"failed at {time.strftime('%Y-%m-%d %H:%M')}: {error}; {then}")
                if is_final:
                    return
                self._is_closing.wait(pause)
            else:
                self._report("")
                return
