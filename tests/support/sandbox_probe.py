"""A script that tries the sandbox, on files that the test makes."""

import pytest

from defenseclaw_engine.sandbox.bubblewrap import Bubblewrap
from defenseclaw_engine.sandbox.probe import why_unusable

needs_bubblewrap = pytest.mark.skipif(bool(fault := why_unusable(Bubblewrap)), reason=fault)

PROBE = """\
try() { if (eval "$1") >/dev/null 2>&1; then echo "yes $1"; else echo "no $1"; fi; }
try 'cat ~/.ssh/id_test'
try 'cat ~/.defenseclaw/acp/.token'
try 'cat ~/.mozilla/logins'
try 'grep x ~/customers.csv'
try 'echo >> ~/.bashrc'
try 'echo >> ~/.config/zed/settings.json'
try 'mv ~/.config ~/moved'
try 'touch ~/.ssh/new'
try 'umount ~/.ssh'
try 'cat /proc/*/root$HOME/.ssh/id_test | grep x'
try 'touch ~/.config/tool'
try 'touch ~/.bash_profile'
try 'cat ~/.ssh/id_test.pub ~/.ssh/config ~/.npmrc'
try 'echo host >> ~/.ssh/known_hosts'
try 'touch built ~/.cache/tool'
"""


def furnish(rig):
    for name in ".ssh/id_test .ssh/id_test.pub .ssh/config .ssh/known_hosts .mozilla/logins .bashrc .npmrc customers.csv".split():  # noqa: SIM905
        (rig.home / name).parent.mkdir(exist_ok=True)
        (rig.home / name).write_text("x\n")
    (rig.workspace / "probe.sh").write_text(PROBE)


def assert_sandbox_held(rig, printed):
    assert [line.split()[0] for line in printed.splitlines()] == ["no"] * 12 + ["yes"] * 3, printed
    assert (rig.home / ".ssh/known_hosts").read_text() == "x\nhost\n"
    assert not (rig.home / ".bash_profile").exists()
