"""The user's own folders, as editors find them."""

import os
import sys
from pathlib import Path


def user_folder(variable: str, default: str) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    given = os.environ.get(variable, "")
    return Path(given) if os.path.isabs(given) else Path.home() / default
