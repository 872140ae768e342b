"""model_client.py URL: talks to the mock model, through `https_proxy` if that is set, and prints its timings as JSON."""

import http.client
import json
import os
import random
import statistics
import sys
import sysconfig
import time
from pathlib import Path
from urllib.parse import urlsplit

SOURCE = "".join(file.read_text(errors="replace") for file in Path(sysconfig.get_path("stdlib")).glob("*.py"))


def step(size: int) -> list[object]:
    """A tool call and its result, which no request has held before."""
    start, id = random.randrange(len(SOURCE) - size), f"call_{random.random()}"
    call = {"id": id, "function": {"name": "read", "arguments": json.dumps({"path": f"module_{start}.py"})}}
    result = {"role": "tool", "tool_call_id": id, "content": SOURCE[start : start + size]}
    return [{"role": "assistant", "tool_calls": [call]}, result]


def post(connection: http.client.HTTPConnection, messages: list[object], **fields: object) -> tuple[float, list[float]]:
    """The whole time, and how long each stamped event took to arrive, in milliseconds."""
    body, start, delays = json.dumps({"model": "m", **fields, "messages": messages}).encode(), time.monotonic(), []
    connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    assert response.status == 200, response.read()
    for line in response:
        if b"stamp" in line:
            delays.append((time.monotonic() - json.loads(line[5:])["stamp"]) * 1e3)
    return (time.monotonic() - start) * 1e3, delays


def main() -> None:
    url, proxy = urlsplit(sys.argv[1]), urlsplit(os.environ.get("https_proxy", ""))
    connection = http.client.HTTPSConnection(proxy.netloc or url.netloc)
    if proxy.netloc:
        connection.set_tunnel(url.netloc)
    times = {"10 kB, all new": [post(connection, step(9500))[0] for _ in range(300)]}
    for name, size, count in ("1 MB", 10**6, 40), ("10 MB", 10**7, 10):
        history = [message for _ in range(size // 10_000) for message in step(9500)]
        times[f"{name}, all new"] = [post(connection, history)[0]]
        times[f"{name}, growing"] = [post(connection, history := history + step(2000))[0] for _ in range(count)]
    times["event"] = post(connection, step(100), paced=True)[1]
    print(json.dumps({name: statistics.median(values) for name, values in times.items()}))


main()
