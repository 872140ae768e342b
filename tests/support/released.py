"""The folders that release 0.1.0 wrote."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from defenseclaw_engine.base.tokens import new_token

FIXTURE = Path(__file__).parents[1] / "fixtures/release_0_1_0"
OLD_HEAD = (FIXTURE / "head.txt").read_text().strip()


def unpack(name, target, **placeholders):
    """Each token is a new one."""
    for source in sorted((FIXTURE / name).rglob("*")):
        path = target / source.relative_to(FIXTURE / name)
        if source.is_dir():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif source.suffix == ".sql":
            with closing(sqlite3.connect(path.with_suffix(""))) as db:
                db.executescript(source.read_text())
        else:
            values = {"TOKEN": new_token().decode(), **placeholders}
            path.touch(0o600)
            path.write_text(
                re.sub(r"@([A-Z_]+)@", lambda found, values=values: str(values[found[1]]), source.read_text())
            )
