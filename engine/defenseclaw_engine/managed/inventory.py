"""The machine's credentials: one private file each, so that every change is one atomic step."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.model.binding_id import BindingId

MAX_CREDENTIALS = 1024
_MAX_RECORD_BYTES = 1 << 20

Id = Annotated[int, msgspec.Meta(ge=0)]


class InvalidInventory(DefenseClawError):
    pass


class Selector(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    uid: Id
    gid: Id
    home: str
    client: str
    agent: str
    profile: str

    def __str__(self) -> str:
        return f"{self.principal} for {self.binding} with profile '{self.profile}'"

    @property
    def binding(self) -> BindingId:
        return BindingId(self.client, self.agent)

    @property
    def principal(self) -> str:
        return f"uid:{self.uid}"

    @property
    def file_name(self) -> str:
        scope = msgspec.json.encode([self.uid, self.client, self.agent, self.profile])
        return f"{hashlib.sha256(scope).hexdigest()[:32]}.json"

    @property
    def user_data_dir(self) -> DataDir:
        return DataDir(Path(self.home, ".defenseclaw"))

    @property
    def token_file(self) -> Path:
        return self.user_data_dir.acp / f"{self.client}-{self.agent}-{self.file_name[:8]}.token"

    def report(self) -> dict[str, object]:
        names = "principal", "client", "agent", "profile"
        return {name: getattr(self, name) for name in names} | {"token_file": str(self.token_file)}


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    selector: Selector
    token: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    issued: str


def _require_private(path: Path, is_right_kind: bool) -> None:
    status = path.lstat()
    if not is_right_kind or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise InvalidInventory(f"{path} is not private to this account, or is not what belongs there")


def read_record(path: Path) -> Record:
    try:
        _require_private(path, stat.S_ISREG(path.lstat().st_mode))
        if (data := read_bytes(path, _MAX_RECORD_BYTES)) is None:
            raise FileNotFoundError(path)
        record = msgspec.json.decode(data, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # The decoder's own message could quote the token.
        raise InvalidInventory(f"{path} is not a valid credential record") from None
    except DefenseClawError as error:
        raise InvalidInventory(str(error)) from None
    if path.name != record.selector.file_name:
        raise InvalidInventory(f"{path} is not named after its own record")
    return record


def read_inventory(data_dir: DataDir) -> list[Record]:
    """One record that is malformed, unexpected or over the limit fails all of it."""
    folder = data_dir.enrollments
    if not os.path.lexists(folder):
        return []
    records = []
    try:
        _require_private(folder, stat.S_ISDIR(folder.lstat().st_mode))
        if len(names := sorted(os.listdir(folder))) > MAX_CREDENTIALS:
            raise InvalidInventory(f"{folder} holds more than the limit of {MAX_CREDENTIALS} credentials")
        for name in names:
            # The gateway reads without the lock, so a revocation can overtake it.
            with suppress(FileNotFoundError):
                records.append(read_record(folder / name))
        if len({record.token for record in records}) < len(records):
            raise InvalidInventory(f"two records in {folder} share a token")
    except (InvalidInventory, OSError) as error:
        raise InvalidInventory(f"the credential inventory is closed: {error}; repair or remove that") from None
    return records


def delivered_tokens(user_data_dir: DataDir) -> dict[Path, BindingId]:
    """Each file that `Selector.token_file` names."""
    return {path: BindingId(*path.name.split("-")[:2]) for path in sorted(user_data_dir.acp.glob("*-*-*.token"))}
