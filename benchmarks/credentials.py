"""Time the handshake with one credential and with 1,024, and a revocation on an open connection. Needs root."""

import shutil
import socket
import statistics
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
from harness import BIN, report, rule_cache

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.channel import handshake, messages
from defenseclaw_engine.managed import enrollment
from defenseclaw_engine.managed.inquiry import inquire
from defenseclaw_engine.managed.inventory import Record, Selector
from tests.support.managed import Machine


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder), BIN)
        shutil.copytree(rule_cache(), machine.data_dir / "cache")
        machine.run("defenseclaw-gateway start")
        try:
            measure(machine)
        finally:
            machine.run("defenseclaw-gateway stop")


def measure(machine: Machine) -> None:
    token_file = Path(machine.admin("enroll", SimpleNamespace(uid=0, home=machine.root))["token_file"])

    def handshake_ms() -> float:
        time.sleep(1)
        times = []
        for _ in range(100):
            start = time.perf_counter()
            inquire(f"http://127.0.0.1:{machine.port}", token_file, "zed", "kiro")
            times.append(time.perf_counter() - start)
        return statistics.median(times) * 1000

    one = handshake_ms()
    for uid in range(1, 1024):
        record = Record(1, Selector(uid, uid, "/nonexistent", "zed", "kiro", "team"), f"{uid:064x}", "")
        (path := machine.data_dir / "acp/enrollments" / record.selector.file_name).touch(0o600)
        path.write_bytes(msgspec.json.encode(record))
    report("Handshake with 1,024 credentials", f"{handshake_ms():.2f} ms", f"{one:.2f} ms with one")

    opening = handshake.GuardHandshake(token_file.read_bytes())
    with socket.create_connection(("127.0.0.1", machine.port)) as peer:
        peer.sendall(opening.hello)
        proof, sealer, _ = opening.answer(peer.recv(4096))
        peer.sendall(
            b"".join([proof, *sealer.seal(messages.encode(messages.Declaration("zed", "kiro", "team", "action")))])
        )
        peer.recv(4096)
        start = time.perf_counter()
        enrollment.revoke(DataDir(machine.data_dir), Selector(0, 0, str(machine.root), "zed", "kiro", "team"))
        peer.recv(4096)
        report(
            "Revocation reaches an open connection", f"{(time.perf_counter() - start) * 1000:.0f} ms", "goal 1,000 ms"
        )


if __name__ == "__main__":
    main()
