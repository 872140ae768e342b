"""HTTP's content encodings, undone as the data arrives and never past a limit."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.providers.request import MAX_BODY_BYTES

TOO_LARGE = f"it is larger than the limit of {MAX_BODY_BYTES >> 20} MiB"


def decoder_for(headers: dict[bytes, bytes]) -> Callable[[bytes], bytes]:
    if (encoding := headers.get(b"content-encoding", b"").decode("latin-1")) in ("", "identity"):
        return bytes
    step = _step_for(encoding)

    def decode(data: bytes) -> bytes:
        try:
            plain = step(data, MAX_BODY_BYTES + 1)
        except Exception:
            raise DefenseClawError(f"its {encoding} compression is damaged") from None
        if len(plain) > MAX_BODY_BYTES:
            raise DefenseClawError(TOO_LARGE)
        return plain

    return decode


def _step_for(encoding: str) -> Callable[[bytes, int], bytes]:
    if encoding == "br":
        import brotli

        decoder = brotli.Decompressor()
        return lambda data, limit: decoder.process(data, output_buffer_limit=limit)
    if encoding == "zstd":
        if sys.version_info >= (3, 14):
            from compression.zstd import ZstdDecompressor
        else:
            from backports.zstd import ZstdDecompressor
        return _frames(ZstdDecompressor)
    if encoding in ("gzip", "x-gzip", "deflate"):
        return _frames(lambda: zlib.decompressobj(zlib.MAX_WBITS | 32))
    raise DefenseClawError("it is compressed in a way that the guard cannot read")


def _frames(new_decoder: Callable[[], Any]) -> Callable[[bytes, int], bytes]:
    """A body may be several compressed frames, one after another."""
    decoder = new_decoder()

    def step(data: bytes, limit: int) -> bytes:
        nonlocal decoder
        plain = bytearray()
        while data and len(plain) < limit:
            plain += decoder.decompress(data, limit - len(plain))
            data, decoder = (decoder.unused_data, new_decoder()) if decoder.eof else (b"", decoder)
        return bytes(plain)

    return step
