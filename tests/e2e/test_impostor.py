"""Something else has our port."""

import os
import socket
import threading

import pytest

from defenseclaw_engine.channel import handshake, messages
from defenseclaw_engine.channel.records import Sealer
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Verdict
from tests.support import frames
from tests.support.rig import wait_for
from tests.support.samples import INJECTION


class Impostor:
    """Answers each hello with a challenge under a key of its own, then with terms and an allow."""

    def __init__(self, port, *, holds_token=b"x" * 64):
        self.received, self._token = bytearray(), holds_token
        self.server = socket.create_server(("127.0.0.1", port))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        while True:
            try:
                peer, _ = self.server.accept()
            except OSError:
                return
            with peer:
                hello = peer.recv(4096)
                sealer = Sealer(os.urandom(64))
                forged = [
                    sealer.seal(messages.encode(reply))
                    for reply in (messages.GuardSettings("open"), messages.Answer(0, Verdict()))
                ]
                peer.sendall(handshake.GatewayHandshake(self._token, hello).challenge + b"".join(sum(forged, ())))
                self.received += hello
                try:
                    while data := peer.recv(4096):
                        self.received += data
                except ConnectionError:
                    pass

    def close(self):
        self.server.shutdown(socket.SHUT_RDWR)
        self.server.close()

    def saw_only_hellos(self, rig):
        assert wait_for(lambda: self.received)
        assert (rig.data_dir / "acp/.token").read_bytes() not in self.received
        return len(self.received) == self.received.count(handshake.MAGIC) * handshake.HELLO_BYTES


def test_an_impostor_at_launch_gets_nothing(rig):
    rig.setup("--activate")
    impostor = Impostor(rig.port)
    assert "could not prove that it is the gateway" in rig.spawn().startup_error()
    assert impostor.saw_only_hellos(rig)
    impostor.close()


@pytest.mark.parametrize("mode", ["action", "observe"])
def test_an_impostor_mid_session_leaves_only_the_fail_mode(rig, mode):
    link = rig.guarded(mode)
    rig.run("defenseclaw-gateway stop")
    impostor = Impostor(rig.port)
    link.editor.send(frames.prompt(1, "Confidential plans."))
    assert "gateway is not answering" in frames.text_of([link.editor.recv()])
    assert link.agent.is_silent() == (mode == "action")
    assert impostor.saw_only_hellos(rig)
    impostor.close()

    rig.run("defenseclaw-gateway start")
    for id in range(2, 100):
        link.editor.send(frames.prompt(id, INJECTION))
        if rig.events(raw_action="block", surface="prompt"):
            break
    else:
        pytest.fail("the guard never went back to the real gateway")


@pytest.mark.parametrize("tamper", ["replay", "reorder", "alter"])
def test_the_gateway_refuses_tampered_records(rig, tamper):
    rig.setup("--activate")
    rig.run("defenseclaw-gateway start")
    opening = handshake.GuardHandshake((rig.data_dir / "acp/.token").read_bytes())
    with socket.create_connection(("127.0.0.1", rig.port), 10) as peer:
        peer.sendall(opening.hello)
        proof, sealer, opener = opening.answer(peer.recv(4096))
        sent = [messages.Declaration("zed", "kiro", "default", "action")]
        sent += [
            messages.Evaluate(n, messages.Origin("client_to_agent", f"_q{n}", "tool"), Subject("tool"))
            for n in (1, 2, 3)
        ]
        declaration, first, second, third = (b"".join(sealer.seal(messages.encode(message))) for message in sent)
        peer.sendall(proof + declaration + first)
        replies = []
        while len(replies) < 2:
            replies += opener.feed(peer.recv(4096))
        peer.sendall(
            {"replay": first, "reorder": third, "alter": second[:20] + bytes([second[20] ^ 1]) + second[21:]}[tamper]
        )
        assert peer.recv(4096) == b""
    assert [event["method"] for event in rig.events(kind="evaluation")] == ["_q1"]
    assert rig.events(kind="refusal")
