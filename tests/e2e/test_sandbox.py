import os
import subprocess

import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.messages import GuardSettings
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_engine.sandbox.backend import BACKEND
from defenseclaw_guard.sandbox import Sandbox
from tests.support import frames as f
from tests.support.rig import is_gone, wait_for
from tests.support.sandbox_probe import assert_sandbox_held, furnish

needs_sandbox = pytest.mark.skipif(bool(BACKEND.why_unavailable()), reason=BACKEND.why_unavailable())


@pytest.fixture
def furnished(rig):
    furnish(rig)
    rig.profile(denied_paths=["~/customers.csv"])
    return rig


@needs_sandbox
def test_the_agent_is_contained_and_even_its_detached_children_end_with_it(furnished):
    import psutil

    rig = furnished
    rig.install("kiro-cli", "#!/bin/sh\nsetsid sleep 300 &\nsh probe.sh > result.new; mv result.new result\nwait\n")
    promotion = rig.setup("--activate").stdout
    assert all(word in promotion for word in ("~/.ssh", "~/customers.csv", ".bash_profile"))
    link = rig.spawn()
    wait_for((rig.workspace / "result").exists)
    assert_sandbox_held(rig, (rig.workspace / "result").read_text())
    children = psutil.Process(link.process.pid).children(recursive=True)
    assert "sleep" in [child.name() for child in children]
    link.process.kill()
    wait_for(lambda: all(is_gone(child.pid) for child in children))


@needs_sandbox
def test_commands_that_the_editor_runs_get_the_same_sandbox(furnished):
    rig = furnished
    link = rig.guarded().begin_turn()
    link.agent.send(
        f.request(0, "terminal/create", command="true && sh probe.sh", env=[{"name": "LD_BIND_NOW", "value": "1"}])
    )
    params = link.editor.recv()["params"]
    assert params["env"] == []
    done = subprocess.run(
        [params["command"], *params["args"]], cwd=rig.workspace, env=rig.env, capture_output=True, text=True
    )
    assert_sandbox_held(rig, done.stdout)
    coverage = rig.json("defenseclaw acp status")["bindings"]["zed/kiro"]["coverage"]
    assert os.fspath(rig.home / ".ssh") in coverage["hidden"]


def test_without_a_sandbox_auto_says_so_and_required_refuses(operator, monkeypatch):
    monkeypatch.setattr(BACKEND, "why_unavailable", lambda: "bubblewrap is not installed")
    assert "Sandbox: none: bubblewrap is not installed" in operator.setup(mode="action").details
    lock = read_lock(operator.data_dir.contract_lock("zed", "kiro"))
    assert Sandbox.under(GuardSettings(sandbox="auto"), operator.data_dir, lock) is None
    with pytest.raises(DefenseClawError, match="sandbox: required"):
        Sandbox.under(GuardSettings(sandbox="required"), operator.data_dir, lock)
    operator.rig.profile(mode="action", sandbox="required")
    assert "requires a sandbox" in operator.problems()["zed/kiro"]
