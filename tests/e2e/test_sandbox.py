import os
import subprocess

import pytest

from defenseclaw_engine.operator import coverage
from defenseclaw_engine.sandbox.probe import Choice
from tests.support import frames as f
from tests.support.rig import is_gone, wait_for
from tests.support.sandbox_probe import assert_sandbox_held, furnish, needs_bubblewrap


@pytest.fixture
def furnished(rig):
    furnish(rig)
    rig.profile(denied_paths=["~/customers.csv"])
    return rig


@needs_bubblewrap
def test_the_agent_is_contained_and_even_its_detached_children_end_with_it(furnished):
    import psutil

    rig = furnished
    rig.install("kiro-cli", "#!/bin/sh\nsetsid sleep 300 &\nsh probe.sh > result.new; mv result.new result\nwait\n")
    promotion = rig.setup("--activate").stdout
    assert all(word in promotion for word in ("~/.ssh", "~/customers.csv", "git hooks"))
    link = rig.spawn()
    wait_for((rig.workspace / "result").exists)
    assert_sandbox_held(rig, (rig.workspace / "result").read_text())
    children = psutil.Process(link.process.pid).children(recursive=True)
    assert "sleep" in [child.name() for child in children]
    link.process.kill()
    wait_for(lambda: all(is_gone(child.pid) for child in children))


@needs_bubblewrap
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
    binding = rig.json("defenseclaw acp status")["bindings"]["zed/kiro"]
    assert os.fspath(rig.home / ".ssh") in binding["coverage"]["hidden"]


def test_without_a_sandbox_auto_says_so_and_required_refuses(operator, monkeypatch):
    monkeypatch.setattr(coverage, "choose_backend", lambda: Choice(None, "bubblewrap is not installed"))
    assert "Sandbox: none: bubblewrap is not installed" in operator.setup(mode="action").details
    operator.rig.profile(mode="action", sandbox="required")
    assert "requires a sandbox" in operator.problems()["zed/kiro"]
