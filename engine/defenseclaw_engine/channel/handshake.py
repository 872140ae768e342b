"""The mutual challenge that opens a connection. The gateway proves itself before the guard says anything.

guard   -> MAGIC, credential id, guard nonce
gateway -> gateway nonce, gateway proof          (or UNKNOWN_CREDENTIAL)
guard   -> guard proof, then sealed records
"""

import hmac
import os

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from defenseclaw_engine.channel.records import KEY_BYTES, ChannelError, Opener, Sealer

# No HTTP request starts with a zero byte, so the channel and the HTTP routes can share a port.
MAGIC = b"\0DCACP1\n"
_ID_BYTES = 16
_NONCE_BYTES = 32
PROOF_BYTES = 32
HELLO_BYTES = len(MAGIC) + _ID_BYTES + _NONCE_BYTES
CHALLENGE_BYTES = _NONCE_BYTES + PROOF_BYTES
UNKNOWN_CREDENTIAL = b"unknown credential".ljust(CHALLENGE_BYTES)


class UnknownCredential(ChannelError):
    pass


def credential_id(token: bytes) -> bytes:
    """Names a credential without revealing it."""
    return hmac.digest(token, b"credential id", "sha256")[:_ID_BYTES]


def credential_id_in(hello: bytes) -> bytes:
    if not hello.startswith(MAGIC):
        raise ChannelError("the peer speaks another version of the channel")
    return hello[len(MAGIC) : len(MAGIC) + _ID_BYTES]


def _proof(token: bytes, who: bytes, transcript: bytes) -> bytes:
    return hmac.digest(token, who + b" proof" + transcript, "sha256")


def _keys(token: bytes, who: bytes, transcript: bytes) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=transcript, info=who + b" records").derive(token)


class GuardHandshake:
    def __init__(self, token: bytes) -> None:
        self._token = token
        self.hello = MAGIC + credential_id(token) + os.urandom(_NONCE_BYTES)

    def answer(self, challenge: bytes) -> tuple[bytes, Sealer, Opener]:
        if challenge == UNKNOWN_CREDENTIAL:
            raise UnknownCredential("the listener does not know this credential")
        token, transcript = self._token, self.hello + challenge[:_NONCE_BYTES]
        if not hmac.compare_digest(challenge[_NONCE_BYTES:], _proof(token, b"gateway", transcript)):
            raise ChannelError("the listener could not prove that it is the gateway")
        sealer, opener = Sealer(_keys(token, b"guard", transcript)), Opener(_keys(token, b"gateway", transcript))
        return _proof(token, b"guard", transcript), sealer, opener


class GatewayHandshake:
    def __init__(self, token: bytes, hello: bytes) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        self._token, self._transcript = token, hello + nonce
        self.challenge = nonce + _proof(token, b"gateway", self._transcript)

    def accept(self, proof: bytes) -> tuple[Sealer, Opener]:
        token, transcript = self._token, self._transcript
        if not hmac.compare_digest(proof, _proof(token, b"guard", transcript)):
            raise ChannelError("the peer could not prove that it holds the credential")
        return Sealer(_keys(token, b"gateway", transcript)), Opener(_keys(token, b"guard", transcript))
