"""Bearer tokens in private files."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import file_lock, read_bytes, write_atomically

_MIN_LENGTH = 32


def new_token() -> bytes:
    return secrets.token_hex(32).encode()


def is_token(data: bytes) -> bool:
    return len(data.strip()) >= _MIN_LENGTH


def read_token(path: Path) -> bytes:
    data = read_bytes(path)
    if data is None:
        raise DefenseClawError(f"the token file {path} is missing")
    status = path.stat()
    if status.st_mode & 0o077 or status.st_uid != os.geteuid():
        raise DefenseClawError(f"the token file {path} must belong to this user and have mode 0600")
    if not is_token(data):
        raise DefenseClawError(f"the token file {path} does not hold a token")
    return data.strip()


def lasting_token(path: Path) -> bytes:
    """Reads the token, and creates it if there is none yet."""
    with suppress(DefenseClawError):
        return read_token(path)
    with file_lock(path.with_name("tokens.lock"), 5):
        if not is_token(token := (read_bytes(path) or b"").strip()):
            token = new_token()
        write_atomically(path, token)
    return token
