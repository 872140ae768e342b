import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from defenseclaw_engine.acp import frames
from defenseclaw_engine.acp.lines import LineSplitter, Oversize
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.handshake import GatewayHandshake, GuardHandshake
from defenseclaw_engine.channel.records import ChannelError
from defenseclaw_engine.launch.command_line import loopback_address

TOKEN = b"t" * 64


def connected():
    guard = GuardHandshake(TOKEN)
    gateway = GatewayHandshake(TOKEN, guard.hello)
    proof, *guards = guard.answer(gateway.challenge)
    return *guards, *gateway.accept(proof)


def in_pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


@given(st.lists(st.binary(max_size=200)), st.integers(1, 300))
def test_records_survive_any_split(plaintexts, size):
    sealer, _, _, opener = connected()
    stream = b"".join(piece for plaintext in plaintexts for piece in sealer.seal(plaintext))
    assert [opened for piece in in_pieces(stream, size) for opened in opener.feed(piece)] == plaintexts


@given(st.integers(0, 8 * 65 - 1))
def test_no_flipped_bit_opens(bit):
    sealer, _, _, opener = connected()
    record = bytearray(b"".join(sealer.seal(b"allow")))
    record[bit // 8] ^= 1 << bit % 8
    try:
        opened = opener.feed(bytes(record))
    except ChannelError:
        opened = []
    assert opened == []


def test_a_record_opens_only_in_its_own_direction_and_connection():
    sealer, own_opener, _, _ = connected()
    record = b"".join(sealer.seal(b"allow"))
    for opener in own_opener, connected()[3]:
        with pytest.raises(ChannelError):
            opener.feed(record)


def test_an_old_challenge_or_proof_is_refused():
    guard = GuardHandshake(TOKEN)
    challenge = GatewayHandshake(TOKEN, guard.hello).challenge
    with pytest.raises(ChannelError):
        GuardHandshake(TOKEN).answer(challenge)
    with pytest.raises(ChannelError):
        GatewayHandshake(TOKEN, guard.hello).accept(guard.answer(challenge)[0])


@pytest.mark.parametrize(
    "url", ["http://localhost:1", "http://192.0.2.1:1", "http://127.0.0.1", "http://a@127.0.0.1:1"]
)
def test_only_literal_loopback_is_a_gateway(url):
    with pytest.raises(DefenseClawError):
        loopback_address(url)


@given(st.lists(st.binary(max_size=30).map(lambda line: line.replace(b"\n", b"") + b"\n")), st.integers(1, 50))
def test_lines_survive_any_split_and_only_long_ones_overflow(lines, size):
    splitter = LineSplitter(limit=20)
    got = [line for piece in in_pieces(b"".join(lines), size) for line in splitter.feed(piece)]
    assert got == lines
    assert [type(line) is Oversize for line in got] == [len(line) > 21 for line in lines]


@pytest.mark.parametrize(("depth", "valid"), [(200, True), (201, False), (100_000, False)])
def test_the_depth_limit(depth, valid):
    line = b'{"jsonrpc":"2.0","method":"_x","params":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b',"id":4}\n'
    if valid:
        assert frames.parse(line).id == 4
    else:
        with pytest.raises(frames.InvalidFrame, match="200 levels"):
            frames.parse(line)
        assert frames.envelope_of(line).message == {"id": 4, "method": "_x"}


def test_letter_case_is_free_where_it_decides_nothing():
    params = {"toolCall": {"rawInput": {"env": {"PATH": "a", "Path": "b"}}}, "_meta": {"Content": 1}}
    assert frames.parse(json.dumps({"id": 1, "method": "session/request_permission", "params": params}).encode())
