"""The sender's process. It reads the event store as any reader does, so it cannot hold up a verdict."""

import os
import sys
import threading
import time
import warnings
from functools import partial
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Notify
from defenseclaw_engine.events.event import HOST
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.notify.digest import Message
from defenseclaw_engine.notify.endpoints import name_of, open_endpoint
from defenseclaw_engine.notify.feed import Feed
from defenseclaw_engine.notify.plain_text import defused
from defenseclaw_gateway.notify.delivery import Delivery

_POLL_SECONDS = 0.5
_LAST_TRY_SECONDS = 10


class Sender:
    def __init__(self, data_dir: DataDir, urls: tuple[str, ...]) -> None:
        self._problems, self._reporting = [""] * len(urls), threading.Lock()
        self._deliveries: list[Delivery] = []
        for index, url in enumerate(urls):
            try:
                send = open_endpoint(data_dir, index, url)
            except DefenseClawError as error:
                self._report(index, "", str(error))
            else:
                self._deliveries.append(Delivery(send, partial(self._report, index, f"{name_of(index, url)} ")))

    def post(self, message: Message | None) -> None:
        if message:
            title, body = defused(f"DefenseClaw on {HOST}: {message.headline}"), "\n".join(map(defused, message.lines))
            for delivery in self._deliveries:
                delivery.post(title, body)

    def close(self) -> None:
        deadline = time.monotonic() + _LAST_TRY_SECONDS
        for delivery in self._deliveries:
            delivery.close()
        for delivery in self._deliveries:
            delivery.wait(deadline - time.monotonic())

    def _report(self, index: int, name: str, problem: str) -> None:
        """The gateway takes each line as all that is wrong now."""
        with self._reporting:
            self._problems[index] = problem and name + problem
            try:
                os.write(1, ". ".join(filter(None, self._problems)).encode(errors="replace") + b"\n")
            except BrokenPipeError:
                return


def main() -> None:
    """The settings come on stdin, since the URLs hold tokens. Stdin closes when it is time to send the rest and exit."""
    data_dir, since_us = DataDir(Path(sys.argv[1])), int(sys.argv[2])
    settings, is_over = Notify.model_validate_json(sys.stdin.readline()), threading.Event()

    def await_gateway() -> None:
        sys.stdin.read()
        is_over.set()

    threading.Thread(target=await_gateway, daemon=True).start()
    # A library's warning can name the host, and stderr is the gateway's log.
    warnings.simplefilter("ignore")
    sender, feed = Sender(data_dir, settings.urls), Feed(EventReader(data_dir.events), settings.at, since_us)
    while not is_over.wait(_POLL_SECONDS):
        sender.post(feed.poll())
    sender.post(feed.poll(is_last=True))
    sender.close()
    os._exit(0)


if __name__ == "__main__":
    main()
