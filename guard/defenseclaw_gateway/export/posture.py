"""Records who has unguarded agents or drifted bindings, so that a fleet can see who has dropped the guard."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.events.event import Event, own_principal
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.managed.inventory import read_inventory
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.status import read_status

_SECONDS = 60


class Posture(msgspec.Struct):
    guarded: list[str]
    unguarded: list[str]
    drifted: list[str]


def own_posture(data_dir: DataDir, acknowledged: tuple[str, ...]) -> Posture:
    bindings, reports = read_status(data_dir).bindings, detect()
    unguarded = [
        f"{found.client}/{found.agent or '?'}" for r in reports for found in r.found if found.is_exposed(acknowledged)
    ]
    unguarded += [f"{report.editor.id}/(unreadable settings)" for report in reports if report.error]
    guarded, drifted = ([str(b.id) for b in bindings if b.healthy == healthy] for healthy in (True, False))
    return Posture(guarded, unguarded, drifted)


def record_posture(data_dir: DataDir, is_managed: bool) -> None:
    acknowledged = load_config(data_dir).acp.acknowledged if data_dir.config.exists() else ()
    if not is_managed:
        record_changes(data_dir, [_event(own_principal(), own_posture(data_dir, acknowledged))])
        return
    for user in {record.selector.uid: record.selector for record in read_inventory(data_dir)}.values():
        # Root never reads a user's home. A process with their own uid does, and reports back.
        identity: dict[str, Any] = (
            {"user": user.uid, "group": user.gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        argv = [sys.executable, "-I", "-m", __name__, str(user.user_data_dir.root), *acknowledged]
        try:
            done = subprocess.run(
                argv,
                env={"HOME": user.home},
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=True,
                **identity,
            )
            posture = msgspec.json.decode(done.stdout, type=Posture)
        except (OSError, subprocess.SubprocessError, msgspec.DecodeError):
            posture = Posture([], ["(their settings could not be read)"], [])
        record_changes(data_dir, [_event(user.principal, posture)])


def _event(principal: str, posture: Posture) -> Event:
    findings = {
        "POSTURE-UNGUARDED": posture.unguarded,
        "POSTURE-DRIFT": posture.drifted,
        "POSTURE-NO-BINDING": not posture.guarded,
    }
    rule_ids = tuple(rule for rule, found in findings.items() if found)
    parts = (f"{name}: {', '.join(pairs) or 'none'}" for name, pairs in msgspec.structs.asdict(posture).items())
    event = Event(kind="posture", principal=principal, rule_ids=rule_ids, reason=inert("; ".join(parts)))
    event.severity, event.finding_count = "MEDIUM" if rule_ids else "INFO", len(posture.unguarded + posture.drifted)
    return event


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(own_posture(DataDir(Path(sys.argv[1])), tuple(sys.argv[2:]))))
