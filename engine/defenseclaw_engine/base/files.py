"""Reading and writing the small files that hold settings and credentials."""

import os
import re
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from defenseclaw_engine.base.errors import DefenseClawError

if TYPE_CHECKING:
    from filelock import BaseFileLock

MAX_SETTINGS_BYTES = 4 << 20
PRIVATE = 0o600


def read_bytes(path: Path, limit: int = MAX_SETTINGS_BYTES) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise DefenseClawError(f"{path} is not a regular file")
            if status.st_size > limit:
                raise DefenseClawError(
                    f"{path} is larger than the limit of {f'{limit >> 20} MiB' if limit >> 20 else f'{limit >> 10} KiB'}"
                )
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DefenseClawError(f"cannot read {path}: {error.strerror}") from None


def decode(data: bytes, path: Path) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DefenseClawError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None


def not_utf8(error: UnicodeEncodeError) -> DefenseClawError:
    """Names only the word at fault: the text around it may be a settings file that holds keys."""
    before, after = error.object[: error.start], error.object[error.start :]
    name = re.split(r'[\s"]', before)[-1] + re.split(r'[\s"/]', after)[0]
    shown = name.encode(errors="backslashreplace").decode()
    return DefenseClawError(f"the name {shown} is not UTF-8, so settings and locks cannot hold it; rename it")


def staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.defenseclaw-new")


def write_atomically(
    path: Path,
    data: bytes,
    mode: int = PRIVATE,
    *,
    staged: Path | None = None,
    last_check: Callable[[], None] = lambda: None,
    is_durable: bool = True,
) -> None:
    """Readers see the old file or the new one, never a part. `last_check` runs just before the swap, and may raise."""
    staged = staged or path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE), "wb") as file:
            file.write(data)
            file.flush()
            with suppress(OSError):
                # Root editing a user's file must not take it from them.
                old = path.lstat()
                os.chown(staged, old.st_uid, old.st_gid, follow_symlinks=False)
            os.fchmod(file.fileno(), mode)
            if is_durable:
                os.fsync(file.fileno())
        last_check()
        os.replace(staged, path)
    finally:
        staged.unlink(missing_ok=True)


def overwrite(path: Path, data: bytes) -> None:
    """Keeps the file itself, with its hard links and its place on the disk. It is not atomic."""
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def file_lock(path: Path, seconds: float) -> "BaseFileLock":
    # Imported here, because a guard that finds its gateway running never needs it.
    from filelock import FileLock

    return FileLock(path, timeout=seconds, mode=PRIVATE, poll_interval=0.01)


def text_or_nothing(path: Path) -> str:
    """For files that only give hints. A pipe or a device is never opened."""
    try:
        return path.read_text(errors="replace").replace("\0", "") if path.is_file() else ""
    except OSError:
        return ""
