"""A managed user's own credential."""

import os
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.tokens import read_token


def read_credential(path: Path) -> bytes:
    """A missing file is reported as a revocation, which removes the user's copy."""
    if not os.path.lexists(path):
        raise DefenseClawError(
            f"this credential was revoked, or {path} was deleted; ask your administrator to enroll you again"
        )
    return read_token(path)
