"""Numbered, sealed records: AES-256-GCM, then HMAC-SHA-256, with separate keys for each direction."""

import io
import struct

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

KEY_BYTES = 64
# A question can hold a frame's text twice, and each invalid byte in it grows to three.
MAX_RECORD_BYTES = 512 << 20

# The sealed length and the record's number. Twelve bytes that never repeat, so also the GCM nonce.
_HEADER = struct.Struct(">IQ")
_TAG_BYTES = 16
_MAC_BYTES = 32


class ChannelError(Exception):
    """The peer is not who it should be, or its bytes were tampered with. The connection is over."""


class _Direction:
    def __init__(self, keys: bytes) -> None:
        self._cipher = AESGCM(keys[:32])
        self._mac = HMAC(keys[32:], SHA256())
        self._number = 0


class Sealer(_Direction):
    def seal(self, plaintext: bytes) -> tuple[bytes, bytes, bytes]:
        """The record in three pieces, so that a large one is written without another copy."""
        header = _HEADER.pack(len(plaintext) + _TAG_BYTES, self._number)
        self._number += 1
        sealed = self._cipher.encrypt(header, plaintext, None)
        mac = self._mac.copy()
        mac.update(header)
        mac.update(sealed)
        return header, sealed, mac.finalize()


class Opener(_Direction):
    def __init__(self, keys: bytes) -> None:
        super().__init__(keys)
        self._partial = io.BytesIO()
        # The next record's MAC, and how many of its bytes that has seen.
        self._next_mac, self._digested = self._mac.copy(), 0
        self._needed = _HEADER.size

    def feed(self, data: bytes) -> list[bytes]:
        """The plaintexts that `data` completes."""
        if self._partial.tell():
            self._partial.write(data)
            if self._partial.tell() < self._needed:
                self._digest_partial()
                return []
            data, self._partial = self._partial.getvalue(), io.BytesIO()
        plaintexts = []
        rest = memoryview(data)
        while rest:
            self._needed = self._record_size(rest)
            if len(rest) < self._needed:
                self._partial.write(rest)
                break
            plaintexts.append(self._open(rest[: self._needed]))
            rest = rest[self._needed :]
        return plaintexts

    def _digest_partial(self) -> None:
        """As a large record arrives, so that opening it does not hold up other connections for long."""
        if (end := min(self._partial.tell(), self._needed - _MAC_BYTES)) > self._digested:
            with self._partial.getbuffer() as view:
                self._next_mac.update(view[self._digested : end])
            self._digested = end

    def _record_size(self, data: memoryview) -> int:
        if len(data) < _HEADER.size:
            return _HEADER.size
        length, number = _HEADER.unpack_from(data)
        if number != self._number:
            raise ChannelError("a record was replayed or is out of order")
        if length > MAX_RECORD_BYTES:
            raise ChannelError("a record is over the size limit")
        return int(_HEADER.size + length + _MAC_BYTES)

    def _open(self, record: memoryview) -> bytes:
        self._number += 1
        mac = self._next_mac
        mac.update(record[self._digested : -_MAC_BYTES])
        self._next_mac, self._digested = self._mac.copy(), 0
        try:
            mac.verify(bytes(record[-_MAC_BYTES:]))
            return self._cipher.decrypt(record[: _HEADER.size], record[_HEADER.size : -_MAC_BYTES], None)
        except (InvalidSignature, InvalidTag):
            raise ChannelError("a record was altered") from None
