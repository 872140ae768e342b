"""A managed user cannot read central policy, so setup and status ask the gateway what it grants them."""

import socket
from pathlib import Path

import msgspec

from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.managed.credential import read_credential
from defenseclaw_engine.wire import messages
from defenseclaw_engine.wire.handshake import CHALLENGE_BYTES, GuardHandshake, UnknownCredential
from defenseclaw_engine.wire.launch import loopback_address
from defenseclaw_engine.wire.messages import Declaration, Stop, Terms
from defenseclaw_engine.wire.records import ChannelError

_SECONDS = 3


def inquire(gateway: str, token_file: Path, client: str, agent: str, profile: str = "") -> Terms:
    handshake = GuardHandshake(read_credential(token_file))
    try:
        with socket.create_connection(loopback_address(gateway), _SECONDS) as peer, peer.makefile("rb") as incoming:
            peer.sendall(handshake.hello)
            proof, sealer, opener = handshake.answer(incoming.read(CHALLENGE_BYTES))
            declaration = Declaration(client, agent, profile, "observe", inquiry=True)
            peer.sendall(b"".join([proof, *sealer.seal(messages.encode(declaration))]))
            records = opener.feed(incoming.read(1 << 20))
            reply = messages.decode_reply(b"".join(records[:1]))
    except UnknownCredential:
        raise DefenseClawError(
            "the gateway does not accept this credential; ask your administrator to enroll you again"
        ) from None
    except (OSError, ChannelError, msgspec.DecodeError) as error:
        raise DefenseClawError(
            f"the managed gateway at {gateway} did not answer ({error}); tell your administrator"
        ) from None
    if not isinstance(reply, Terms):
        raise DefenseClawError(reply.reason if isinstance(reply, Stop) else "the gateway runs another release")
    return reply
