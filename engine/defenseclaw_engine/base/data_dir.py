"""Where everything is kept."""

import os
import sys
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import not_utf8


class DataDir:
    def __init__(self, root: Path) -> None:
        self.root = root = Path(os.path.abspath(root))
        self.config = root / "config.yaml"
        self.acp = root / "acp"
        self.acp_token = self.acp / ".token"
        self.enrollments = self.acp / "enrollments"
        self.marker_key = root / "markers.key"
        self.trust = root / "trusted-projects.json"
        self.cache = root / "cache"
        self.checkpoints = root / "checkpoints"
        # A folder of its own, so that watching the store does not wake the config watcher.
        self.events = root / "events" / "events.db"
        self.ledger = root / "ledger.db"
        self.ledger_backlog = root / "ledger-backlog.json"
        self.journal = root / "transaction.json"
        self.gateway_token = root / "gateway.token"
        self.gateway_state = root / "gateway.json"
        self.gateway_lock = root / "gateway.lock"
        self.gateway_log = root / "gateway.log"

    @classmethod
    def default(cls) -> "DataDir":
        return cls(Path(os.environ.get("DEFENSECLAW_HOME") or "~/.defenseclaw").expanduser())

    @classmethod
    def machine(cls) -> "DataDir":
        """A managed machine's, where the administrator has not named another."""
        usual = "/Library/Application Support/DefenseClaw" if sys.platform == "darwin" else "/var/lib/defenseclaw"
        return cls(Path(os.environ.get("DEFENSECLAW_HOME") or usual).expanduser())

    def contract_lock(self, client: str, agent: str) -> Path:
        return self.acp / f"{client}-{agent}.contract-lock.json"

    def contract_locks(self) -> list[Path]:
        return sorted(self.acp.glob("*.contract-lock.json"))

    def create(self) -> None:
        try:
            str(self.root).encode()
            for folder in self.root, self.acp, self.cache, self.events.parent:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder.stat().st_mode & 0o077:
                    folder.chmod(0o700)
        except UnicodeEncodeError as error:
            raise not_utf8(error) from None
        except OSError as error:
            raise DefenseClawError(f"cannot use the data folder {error.filename}: {error.strerror}") from None
