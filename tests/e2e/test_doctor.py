"""Each thing is broken for real, and the doctor must name it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.operator.doctor.examine import CHECKS, results_of
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.sandbox import gnupg
from defenseclaw_engine.sandbox.remedies import remedy_for_bubblewrap
from tests.support.checkpoints import state_of
from tests.support.console import console, screen_text, step, until
from tests.support.rig import BIN
from tests.support.sandbox_probe import needs_bubblewrap


def problems(data_dir, check):
    return [each for each in results_of(CHECKS[check], Machine(DataDir(data_dir))) if each.level == "problem"]


@needs_bubblewrap
@pytest.mark.skipif(not (shutil.which("gpg") and shutil.which("ssh-keygen")), reason="needs GnuPG and OpenSSH")
def test_a_fresh_machine_with_keys_is_sound_and_is_left_as_it_was(monkeypatch):
    # Short enough for sockets.
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        monkeypatch.setenv("HOME", folder)
        env = {"HOME": folder, "TMPDIR": f"{folder}/tmp", "PATH": f"{BIN}:{os.defpath}"}
        keys = (
            "mkdir -m 700 .ssh tmp; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_open;"
            "ssh-keygen -q -t ed25519 -a 1 -N passphrase -f .ssh/id_locked;"
            "gpg -q --batch --passphrase '' --quick-gen-key dev@example.test ed25519"
        )
        subprocess.run(keys, shell=True, cwd=home, env=env, check=True, capture_output=True)
        try:
            before = state_of(home)
            done = subprocess.run(["defenseclaw", "doctor", "--json"], env=env, capture_output=True, check=True)
            assert state_of(home) == before and gnupg.answers(gnupg.daemons()[0].usual_socket)
        finally:
            subprocess.run(["gpgconf", "--kill", "all"], env=env, check=True)
    report = json.loads(done.stdout)
    assert report["ok"] and list(dict.fromkeys(result["check"] for result in report["results"])) == list(CHECKS)
    signing = [result for result in report["results"] if result["check"] == "signing"]
    assert [result["level"] for result in signing] == ["ok", "note", "ok"]
    assert "signed from inside" in signing[0]["text"] and "answers inside" in signing[2]["text"]
    assert signing[1]["commands"].endswith(f"ssh-add {home}/.ssh/id_locked")


async def test_the_console_names_each_problem_with_its_fix(rig, operator, monkeypatch):
    operator.setup(mode="action")
    rig.stand_in.write_text("#!/bin/sh\n")
    monkeypatch.setenv("https_proxy", "http://dev:hunter2@proxy.example:port")
    with socket.create_server(("127.0.0.1", rig.port)):
        async with console(rig, size=(140, 50), read_only=True) as pilot:
            await until(pilot, "waiting for a yes")
            await step(pilot, "d", "Doctor: 3 problems found")
            shown = screen_text(pilot.app)
            await pilot.press("c")
            assert pilot.app.clipboard.endswith("defenseclaw acp refresh --client zed --agent kiro")
    assert f"Another program holds its port, {rig.port}." in shown
    assert "https_proxy is not a URL" in shown and "hunter2" not in shown


def test_a_broken_config_and_a_url_that_names_no_service_are_given_with_their_line(home):
    (config := home / "config.yaml").write_text("include: [team.yaml]\n")
    (team := home / "team.yaml").write_text("gateway:\n  notify:\n    urls: [slak://TOKEN]\n")
    assert problems(home, "notifications")[0].text.startswith(f"{team}:3: gateway.notify.urls: no service")
    config.write_text("gateway:\n  api_prt: 1\n")
    assert problems(home, "config")[0].text.startswith(f"{config}:2: gateway.api_prt: unknown key")


def test_the_commands_for_a_damaged_store_mend_it(home):
    (data_dir := home / "it's data").mkdir()
    (data_dir / "checkpoints").mkdir()
    (data_dir / "checkpoints/checkpoints.db").write_bytes(b"not a database" * 100)
    (damaged,) = problems(data_dir, "checkpoints")
    subprocess.run(["sh", "-ec", damaged.commands], env={"HOME": home, "PATH": f"{BIN}:{os.defpath}"}, check=True)
    assert "is damaged" in damaged.text and not problems(data_dir, "checkpoints")


@needs_bubblewrap
@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1"}, "bwrap flags=(unconfined) {\n  userns,\n"),
        (
            {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1", "etc/apparmor.d/bwrap-userns-restrict": ""},
            "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
        ),
        ({"proc/sys/user/max_user_namespaces": "0"}, "echo user.max_user_namespaces=15000 |"),
    ],
)
def test_the_fix_for_bubblewrap_follows_the_systems_settings(home, files, command):
    assert remedy_for_bubblewrap(home) is None
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"{text}\n")
    assert command in remedy_for_bubblewrap(home).commands
