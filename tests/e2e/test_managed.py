import json
import os
import plistlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import yaml

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.managed import enrollment
from defenseclaw_engine.managed.inventory import Record, Selector, read_inventory
from tests.support import frames
from tests.support.install import install
from tests.support.managed import Machine, User
from tests.support.policies import EVERY_LOOSENING
from tests.support.rig import wait_for
from tests.support.samples import INJECTION
from tests.support.sandbox_probe import PROBE, assert_sandbox_held, furnish, needs_bubblewrap

pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users takes root"),
    pytest.mark.xdist_group("managed"),
]


@pytest.fixture(scope="module")
def installed(wheel):
    """Root-owned, and on an interpreter that other users can run."""
    python = Path(f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}")
    if not python.exists():
        pytest.skip(f"other users need {python}")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        commands, site = install(wheel, Path(folder, "opt"), python, copy_dependencies=True)
        subprocess.run(["chmod", "-R", "go=rX", folder], check=True)
        yield commands, site


@pytest.fixture
def machine(installed, rule_cache):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        made = Machine(Path(folder), installed[0])
        shutil.copytree(rule_cache, made.data_dir / "cache")
        assert made.run("defenseclaw-gateway start").returncode == 0
        made.alice, made.bob = User(made, 61001), User(made, 61002)
        yield made
        made.run("defenseclaw-gateway stop")
        made.alice.close(), made.bob.close()


def enrolled(machine, user, agent="kiro"):
    result = machine.admin("enroll", user, agent=agent)
    user.complete(result)
    return Path(result["token_file"])


def is_ready(machine):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{machine.port}/health") as response:
        return json.load(response)["acp"]["scoped_token_ready"]


def blocks(link, id):
    link.editor.send(frames.prompt(id, INJECTION))
    return "TRUST-IGNORE-PREVIOUS" in frames.text_of(link.editor.until_reply(id))


def test_the_life_of_an_enrollment(machine):
    alice = machine.alice
    result = machine.admin("enroll", alice)
    copy = Path(result["token_file"])
    first = copy.read_text()
    assert first not in json.dumps(result) + machine.run("defenseclaw-gateway enterprise acp list --json").stdout
    assert (result["principal"], copy.stat().st_uid, copy.stat().st_gid, copy.stat().st_mode & 0o777) == (
        "uid:61001",
        61001,
        61001,
        0o600,
    )
    assert "only an administrator" in alice.complete(result, "--observe", status=1).stderr
    alice.complete(result)
    assert not alice.config.exists()
    enrolled(machine, alice, "devin")
    kiro, devin = alice.launch().open(), alice.launch(alice.entry("DefenseClaw · Devin")).open()
    assert blocks(kiro, 1)

    assert machine.admin("rotate", alice)["ok"]
    second = copy.read_text()
    assert second != first
    assert machine.admin("verify", alice)["ok"]
    assert blocks(kiro, 2)

    kiro.begin_turn()
    assert machine.admin("revoke", alice)["revoked"]
    assert "revoked" in kiro.editor.recv()["error"]["message"]
    assert (blocks(devin, 1), copy.exists(), machine.admin("verify", alice)["ok"]) == (True, False, False)
    assert alice.run("defenseclaw acp verify", status=1).stderr.count("was revoked") == 1
    assert "was revoked" in alice.spawn().startup_error()
    for stale in first, second:
        alice.run("sh -c", f"umask 077; cat > {copy}", stdin=stale)
        assert "does not accept this credential" in alice.spawn().startup_error()

    machine.admin("enroll", alice)
    assert copy.read_text() not in (first, second)
    assert blocks(alice.launch().open(), 1)
    assert "uid:61001" in machine.run("defenseclaw events --json").stdout


def test_a_bearer_works_only_for_its_own_user_and_binding(machine):
    alice, bob = machine.alice, machine.bob
    alices, bobs, for_devin = enrolled(machine, alice), enrolled(machine, bob), enrolled(machine, bob, "devin")
    assert blocks(alice.launch().open(), 1)
    for path in alices, machine.data_dir / "config.yaml":
        bob.run("cat", path, status=1)
    assert bob.events(kind="evaluation") == []
    assert {pair: binding["healthy"] for pair, binding in bob.json("defenseclaw acp status")["bindings"].items()} == {
        "zed/devin": True,
        "zed/kiro": True,
    }
    assert "sudo" in bob.run("defenseclaw-gateway enterprise acp list --data-dir", machine.data_dir, status=1).stderr

    (shared := machine.data_dir / "acp/.token").write_text("s" * 64), shared.chmod(0o600)
    for bearer, message in (
        (alices, "belongs to another user"),
        (for_devin, "is for zed/devin"),
        (shared, "does not accept"),
    ):
        bobs.write_text(bearer.read_text())
        assert message in bob.spawn().startup_error()


def test_a_change_of_central_mode_stops_running_sessions(machine):
    alice = machine.alice
    enrolled(machine, alice)
    link = alice.launch().open().begin_turn()
    machine.set_policy(mode="observe")
    assert "mode 'action' no longer matches" in link.editor.recv()["error"]["message"]
    assert "re-run acp setup" in alice.run("defenseclaw acp verify", status=1).stderr
    alice.setup()
    alice.launch().open()


def test_enrollment_needs_the_pair_named_in_its_own_profile(machine):
    assert "not 'other'" in machine.admin("enroll", machine.alice, profile="other")["error"]
    machine.set_policy(agents="")
    assert "must name" in machine.admin("enroll", machine.alice)["error"]


def test_a_symlink_in_a_home_cannot_redirect_the_write(machine):
    (target := machine.root / "roots").mkdir()
    (machine.alice.data_dir / "acp").symlink_to(target)
    assert "cannot write" in machine.admin("enroll", machine.alice)["error"]
    assert (list(target.iterdir()), read_inventory(DataDir(machine.data_dir))) == ([], [])


def test_device_management_can_deliver_the_entry(machine):
    alice = machine.alice
    printed = alice.complete(machine.admin("enroll", alice), "--print-entry").stdout
    assert not alice.settings.exists()
    alice.settings.parent.mkdir(parents=True), alice.settings.write_text(printed)
    assert blocks(alice.launch().open(), 1)


@pytest.mark.parametrize("fault", ["malformed", "unexpected", "readable"])
def test_one_bad_record_closes_the_inventory(machine, fault):
    enrolled(machine, machine.alice)
    link, folder = machine.alice.launch().open().begin_turn(), machine.data_dir / "acp/enrollments"
    alices = set(folder.iterdir())
    machine.admin("enroll", machine.bob)
    (bad,) = {folder / "notes.txt"} if fault == "unexpected" else set(folder.iterdir()) - alices
    assert is_ready(machine)
    bad.chmod(0o644) if fault == "readable" else bad.write_text("{}")
    assert "inventory is closed" in link.editor.recv()["error"]["message"]
    assert (is_ready(machine), machine.admin("enroll", machine.alice)["ok"]) == (False, False)
    bad.unlink()
    assert is_ready(machine)


def test_new_guard_bytes_are_accepted_only_in_roots_custody(machine, installed):
    alice, added = machine.alice, installed[1] / "defenseclaw_guard/next_release.py"
    enrolled(machine, alice)
    try:
        added.write_text("")
        alice.launch().open()
        for path, breach, repair in [
            (added, lambda path: os.chown(path, alice.uid, 0), lambda path: os.chown(path, 0, 0)),
            (installed[1] / "msgspec", lambda path: path.chmod(0o777), lambda path: path.chmod(0o755)),
            (installed[0] / "python", lambda path: os.lchown(path, alice.uid, 0), lambda path: os.lchown(path, 0, 0)),
        ]:
            breach(path)
            message = alice.spawn().startup_error()
            repair(path)
            assert f"and {path} " in message
    finally:
        added.unlink()


@pytest.mark.soak
def test_racing_and_killed_administrators_leave_a_valid_inventory(machine):
    rng, users, data_dir, bearers = random.Random(0), [machine.alice, machine.bob], DataDir(machine.data_dir), set()
    for _ in range(3):
        commands = [
            machine.argv(rng.choice(["enroll", "enroll", "rotate", "revoke"]), rng.choice(users)) for _ in range(16)
        ]
        runs = [subprocess.Popen(argv, env=machine.env, stdout=subprocess.DEVNULL) for argv in commands]
        wait_for(lambda runs=runs: any(run.poll() is not None for run in runs), 60)
        for run in rng.sample(runs, 6):
            time.sleep(rng.random() / 20), run.kill()
            bearers |= {(record.selector.uid, record.token) for record in read_inventory(data_dir)}
        [run.wait() for run in runs]
    assert is_ready(machine)
    assert bearers
    for user in users:
        assert machine.admin("revoke", user)["ok"]
        result = machine.admin("enroll", user)
        for token in [token for uid, token in bearers if uid == user.uid][:3]:
            Path(result["token_file"]).write_text(token)
            assert "does not accept" in user.complete(result, status=1).stderr


def test_the_limit_of_credentials(machine):
    enrolled(machine, machine.alice)
    for uid in range(1023):
        record = Record(1, Selector(uid, uid, "/nonexistent", "zed", "kiro", "team"), f"{uid:064x}", "")
        (path := machine.data_dir / "acp/enrollments" / record.selector.file_name).touch(0o600)
        path.write_bytes(msgspec.json.encode(record))
    assert "limit of 1024" in machine.admin("enroll", machine.bob)["error"]
    assert is_ready(machine)
    assert blocks(machine.alice.launch().open(), 1)


@needs_bubblewrap
def test_the_sandbox_holds_for_an_ordinary_user(machine):
    alice = machine.alice
    furnish(alice)
    (alice.workspace / "probe.sh").write_text(PROBE.replace("grep x ~/customers.csv", "false"))
    subprocess.run(["chown", "-R", f"{alice.uid}:{alice.uid}", alice.home], check=True)
    enrolled(machine, alice)
    link = alice.launch().open().begin_turn()
    link.agent.send(frames.request(0, "terminal/create", command="sh probe.sh"))
    params = link.editor.recv()["params"]
    assert_sandbox_held(alice, alice.run(params["command"], *params["args"]).stdout)


def test_service_definitions(machine):
    unit = machine.run("defenseclaw-gateway service --format systemd").stdout
    assert f"run --data-dir {machine.data_dir}\n" in unit
    assert "multi-user.target" in unit
    assert (
        plistlib.loads(machine.run("defenseclaw-gateway service --format launchd").stdout.encode())["ProgramArguments"][
            -3
        ]
        == "run"
    )


def test_windows_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(DefenseClawError, match="Windows is not supported"):
        enrollment.select("zed", "kiro", "team", "alice")


def test_a_bridge_must_be_named_by_the_profile(machine):
    alice = machine.alice
    alice.install("claude-agent-acp")
    for agents in "", "kiro":
        machine.set_policy(agents=agents)
        assert "allowed_agents" in machine.admin("enroll", alice, agent="claude")["error"]
    machine.set_policy(agents="claude")
    result = machine.admin("enroll", alice, agent="claude")
    assert machine.run("defenseclaw-gateway restart").returncode == 0
    alice.complete(result)
    entry = alice.entry("DefenseClaw · Claude Agent")
    link = alice.launch(entry).open().begin_turn()
    machine.set_policy(agents="")
    assert "does not name it in allowed_agents" in link.editor.recv()["error"]["message"]
    assert "does not name it in allowed_agents" in alice.spawn(entry).startup_error()


def test_a_projects_file_only_tightens_whatever_the_user_trusts(machine):
    user = User(machine, 61010)
    with closing(user):
        (user.workspace / ".defenseclaw.yaml").write_text(
            yaml.safe_dump(EVERY_LOOSENING | {"denied_paths": ["payroll"]})
        )
        user.run("defenseclaw policy trust")
        user.complete(machine.admin("enroll", user))
        assert "can only tighten" in user.run("defenseclaw policy trust", status=1).stderr
        link = user.launch().open().begin_turn()
        assert "Only your administrator" in frames.text_of([link.editor.recv()])
        for id, path in enumerate([user.home / ".ssh/id_test", user.workspace / "payroll"]):
            link.agent.send(frames.request(id, "fs/read_text_file", path=str(path)))
            assert "error" in link.agent.recv()
