"""What the guard adds to a call to the model, beside mitmproxy with no add-on. Needs root."""

import json
import multiprocessing
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import HOST, in_own_network, report, rig

from defenseclaw_guard.network.authority import Authority
from tests.support.model_formats import Answer, as_stream, openai_chat
from tests.support.rig import Rig, wait_for

CLIENT = f"{sys.executable} {Path(__file__).with_name('model_client.py')} https://{HOST}"
GOALS = {"10 kB, all new": "; goal 0.5", "1 MB, growing": "; goal 1"}


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    events = openai_chat(Answer(), True)

    def do_POST(self) -> None:
        is_paced = b"paced" in self.rfile.read(int(self.headers["Content-Length"]))[:40]
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        for _ in range(300 * is_paced):
            time.sleep(0.003)
            self.send_chunk(as_stream([self.events[0] | {"stamp": time.monotonic()}]))
        self.send_chunk(as_stream(self.events), b"0\r\n\r\n")

    def send_chunk(self, events: list[bytes], end: bytes = b"") -> None:
        data = b"".join(events)
        self.wfile.write(b"%x\r\n%b\r\n%b" % (len(data), data, end))


def serve(tls: ssl.SSLContext) -> None:
    server = ThreadingHTTPServer((HOST, 443), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def timings(**env: str) -> dict[str, float]:
    return json.loads(subprocess.check_output(CLIENT, shell=True, env=env))


def through_mitmproxy(mitmdump: str, home: Rig, trust: str) -> dict[str, float]:
    options = f"confdir={home.home}", f"ssl_verify_upstream_trusted_ca={trust}"
    with subprocess.Popen([mitmdump, "-qp", "8080", *(f"--set={option}" for option in options)]) as peer:
        try:
            wait_for(lambda: is_listening(8080), 30)
            return timings(https_proxy="http://127.0.0.1:8080", SSL_CERT_FILE=f"{home.home}/mitmproxy-ca-cert.pem")
        finally:
            peer.kill()


def measure(mitmdump: str) -> None:
    authority = Authority()
    multiprocessing.get_context("fork").Process(target=serve, args=[authority.context_for(HOST)], daemon=True).start()
    with rig() as home:
        Path(trust := f"{home.home}/model.pem").write_bytes(authority.certificate)
        home.setup("--activate")
        link = home.launch(env={"OPENAI_BASE_URL": f"https://{HOST}", "SSL_CERT_FILE": trust}).open().begin_turn()
        direct, theirs = timings(SSL_CERT_FILE=trust), through_mitmproxy(mitmdump, home, trust) if mitmdump else {}
        for name, took in json.loads(link.run_as_agent(CLIENT)[1]).items():
            added, beside = took - direct[name], "give its `mitmdump` to compare"
            if name == "event":
                beside = "goal 1; by default the peer holds a whole response"
            elif theirs:
                peer = theirs[name] - direct[name]
                beside = f"peer {peer:,.2f} ms: {added / peer:.2f} of it{GOALS.get(name, '')}"
            report(
                "Added to a streamed event" if name == "event" else f"Added to a request of {name}",
                f"{added:,.2f} ms",
                beside,
            )


if __name__ == "__main__":
    in_own_network(measure)
