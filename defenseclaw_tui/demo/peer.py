"""The least JSON-RPC that the scripted editor and agent need."""

import itertools
import json
from collections.abc import Callable
from typing import IO, Any

Json = dict[str, Any]


class Peer:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], handle: Callable[[str, Json], Json | None]) -> None:
        self._reader, self._writer, self._handle = reader, writer, handle
        self._ids = itertools.count()

    def send(self, **frame: Any) -> None:
        self._writer.write(json.dumps({"jsonrpc": "2.0", **frame}).encode() + b"\n")
        self._writer.flush()

    def call(self, method: str, **params: Any) -> Json:
        """The whole response. The other side's requests are served meanwhile."""
        self.send(id=next(self._ids), method=method, params=params)
        return self.serve()

    def serve(self) -> Json:
        for line in self._reader:
            frame: Json = json.loads(line)
            if "method" not in frame:
                return frame
            result = self._handle(frame["method"], frame["params"])
            if "id" in frame:
                self.send(id=frame["id"], result=result or {})
        raise EOFError
