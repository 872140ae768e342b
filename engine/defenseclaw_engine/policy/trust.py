"""The project files whose loosenings the user has accepted."""

import hashlib
from typing import Literal

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.model.project_file import ProjectFile


class Trusted(msgspec.Struct):
    sha256: str
    trusted_us: int


class Trust(msgspec.Struct):
    version: Literal[1] = 1
    # By the file's path.
    files: dict[str, Trusted] = {}

    def of(self, file: ProjectFile) -> Trusted | None:
        """None once the file has changed."""
        found = self.files.get(file.path)
        return found if found and not file.problem and found.sha256 == digest_of(file) else None

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def digest_of(file: ProjectFile) -> str:
    return hashlib.sha256(file.data).hexdigest()


def parse_trust(data: bytes | None, data_dir: DataDir) -> Trust:
    try:
        return msgspec.json.decode(data, type=Trust) if data else Trust()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DefenseClawError(
            f"{data_dir.trust} cannot be read ({error}); delete it, and trust your projects again"
        ) from None


def read_trust(data_dir: DataDir) -> Trust:
    return parse_trust(read_bytes(data_dir.trust), data_dir)
