"""A managed user cannot read central policy, so setup and status ask the gateway what it grants them."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel import messages
from defenseclaw_engine.channel.handshake import CHALLENGE_BYTES, GuardHandshake, UnknownCredential
from defenseclaw_engine.channel.messages import GuardSettings, Inquiry, Stop
from defenseclaw_engine.channel.records import ChannelError
from defenseclaw_engine.launch.command_line import loopback_address
from defenseclaw_engine.launch.credential import read_credential

_SECONDS = 3


@contextmanager
def _connected(gateway: str) -> Iterator[tuple[socket.socket, BinaryIO]]:
    try:
        with socket.create_connection(loopback_address(gateway), _SECONDS) as peer, peer.makefile("rb") as incoming:
            yield peer, incoming
    except UnknownCredential:
        raise DefenseClawError(
            "the gateway does not accept this credential; ask your administrator to enroll you again"
        ) from None
    except (OSError, ChannelError, msgspec.DecodeError) as error:
        raise DefenseClawError(
            f"the managed gateway at {gateway} did not answer ({error}); tell your administrator"
        ) from None


def greet(gateway: str, token_file: Path) -> None:
    """Has the gateway prove that it holds this credential, and hangs up. Nothing is recorded."""
    handshake = GuardHandshake(read_credential(token_file))
    with _connected(gateway) as (peer, incoming):
        peer.sendall(handshake.hello)
        handshake.answer(incoming.read(CHALLENGE_BYTES))


def inquire(gateway: str, token_file: Path, client: str, agent: str, profile: str = "") -> GuardSettings:
    handshake = GuardHandshake(read_credential(token_file))
    with _connected(gateway) as (peer, incoming):
        peer.sendall(handshake.hello)
        proof, sealer, opener = handshake.answer(incoming.read(CHALLENGE_BYTES))
        peer.sendall(b"".join([proof, *sealer.seal(messages.encode(Inquiry(client, agent, profile)))]))
        records = opener.feed(incoming.read(1 << 20))
        reply = messages.decode_reply(b"".join(records[:1]))
    if not isinstance(reply, GuardSettings):
        raise DefenseClawError(reply.reason if isinstance(reply, Stop) else "the gateway runs another release")
    return reply
