"""What release 0.1.0 stored opens whole."""

import csv
import json

import pytest

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.budget.ledger import Ledger
from defenseclaw_engine.channel.handshake import credential_id
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.events.chain import verify
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.managed.inventory import read_inventory
from defenseclaw_gateway.credentials import Inventory
from tests.e2e.test_audit_trail import Receiver, blocked
from tests.e2e.test_budgets import USAGE, turn
from tests.support.released import FIXTURE, OLD_HEAD, unpack
from tests.support.rig import free_port, wait_for

OLD_RECORDS = [json.loads(line) for line in (FIXTURE / "records.jsonl").read_text().splitlines()]


@pytest.fixture
def old(rig):
    rig.otlp_port = free_port()
    unpack("home", rig.home, HOME=rig.home, VENV=rig.bin_dir.parent, PORT=rig.port, OTLP_PORT=rig.otlp_port)
    return rig


def like(old, new):
    """`new` without the fields that were added since."""
    return {key: like(value, new[key]) for key, value in old.items()} if isinstance(old, dict) else new


def as_v8(record):
    """With the three changes that the changelog lists."""
    mode = {"action": "enforce"}.get(mode := record["body"]["defenseclaw.guardrail.mode"], mode)
    body = record["body"] | {"defenseclaw.guardrail.mode": mode}
    body = {name: value for name, value in body.items() if value or not name.endswith((".mode", ".principal"))}
    return record | {
        "outcome": record["outcome"].replace("attempted", "allowed"),
        "correlation": {name: id for name, id in record["correlation"].items() if id},
        "field_classes": {name: kind for name, kind in record["field_classes"].items() if name[1:] in body},
        "body": body,
    }


def test_events_are_exported_as_they_were(old):
    expected = list(map(as_v8, OLD_RECORDS))
    assert [like(*pair) for pair in zip(expected, old.records(), strict=True)] == expected
    rows = list(csv.DictReader((FIXTURE / "records.csv").read_text().splitlines()))
    exported = csv.DictReader(old.run("defenseclaw events --csv").stdout.splitlines())
    assert [like(*pair) for pair in zip(rows, exported, strict=True)] == rows
    assert old.run("defenseclaw events verify").stdout.strip() == OLD_HEAD
    assert len(old.events(kind="retention")) == 1


def test_work_goes_on_after_one_refresh(old):
    receiver, token = Receiver(old.otlp_port), (old.data_dir / "acp/.token").read_text()
    old.run("defenseclaw acp refresh --yes")
    link = old.launch().open()
    turn(link, 1, usage=USAGE)
    assert "TRUST-IGNORE-PREVIOUS" in blocked(link, 2)

    ids = [record["record_id"] for record in old.records()]
    old_ids, new_ids = ids[: len(OLD_RECORDS)], set(ids[len(OLD_RECORDS) :])
    assert old_ids == [record["record_id"] for record in OLD_RECORDS]
    assert old.run("defenseclaw events verify --head", OLD_HEAD).stdout.strip() != OLD_HEAD
    wait_for(lambda: new_ids <= receiver.records.keys())
    assert not receiver.records.keys() & old_ids
    assert (old.data_dir / "acp/.token").read_text() == token
    receiver.shutdown(), receiver.server_close()


def test_the_ledger_keeps_its_charges(old):
    ledger = Ledger(str(old.data_dir / "ledger.db"))
    entries = ledger.entries(0)
    assert [(entry.label, entry.state, entry.amounts.cost) for entry in entries] == [("zed/kiro", "settled", 74)] * 2
    assert ledger.totals(entries[0].account)[:3] == (148, 1380, 1)
    ledger.close()


def test_a_managed_machine_keeps_its_enrollment(home):
    unpack("machine", home, PORT=free_port())
    machine = DataDir(home)
    (record,) = read_inventory(machine)
    scope = Inventory(machine).find(credential_id(record.token.encode())).scope
    assert (scope.uid, scope.client, scope.agent, scope.profile) == (61001, "zed", "kiro", "team")
    assert load_config(machine).is_managed
    checked = verify(EventReader(machine.events))
    assert (checked.records, checked.problem) == (1, "")
