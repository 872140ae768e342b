"""Reserve-and-settle pairs a second on SQLite, when the ledger is new and after a million entries."""

import sqlite3
import tempfile
import time
from contextlib import closing

from harness import report

from defenseclaw_engine.budget import Action, Governor, Usage, create_governor

PAIRS = 10_000
FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
INSERT INTO holds SELECT printf('0%015x-%016x', i, random()), 'library', '', i, 'settled', i, 0, 0, 0, 0, 0, 0, 0 FROM n
"""


def rate(governor: Governor) -> float:
    action, usage = Action("tool_call", "claude-sonnet-4-6", 200, 500), Usage(210, 480)
    governor.settle(governor.authorize(action), usage)
    start = time.perf_counter()
    for _ in range(PAIRS):
        governor.settle(governor.authorize(action), usage)
    return PAIRS / (time.perf_counter() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        governor = create_governor(10**12, ledger=f"{folder}/ledger.db")
        report("Ledger: reserve and settle", f"{rate(governor):,.0f} pairs/s", "goal 5,000")
        with closing(sqlite3.connect(f"{folder}/ledger.db")) as db, db:
            db.execute(FILL)
        report("Ledger: the same after a million entries", f"{rate(governor):,.0f} pairs/s", "goal 5,000")


if __name__ == "__main__":
    main()
