import os

import pytest

from tests.support import real_agents
from tests.support.model import Model
from tests.support.real_agents import INSTALLED, Editor


@pytest.fixture
def model():
    with Model() as served:
        yield served


@pytest.fixture
def start(rig, model):
    """Returns an editor with a session open on the agent: bare, or through the guard in one of its modes."""
    if not INSTALLED.exists():
        pytest.fail("run these with tests/real_agents/run, which installs the agents and cuts off the network")
    rig.env["PATH"] = f"{INSTALLED}/runtimes/bin:{rig.env['PATH']}"
    rig.env["SHELL"] = "/bin/bash"

    def started(name, mode="action", choice="allow_once", **settings):
        agent, (program, *args), env = getattr(real_agents, name)(rig.home, model.url, **settings)
        entry = {"command": os.fspath(INSTALLED / program), "args": args}
        if mode != "bare":
            report = rig.json(
                f"defenseclaw acp setup --client zed --agent {agent} --agent-binary",
                entry["command"],
                "--activate" if mode == "action" else "--observe",
            )
            (entry,) = report["results"][0]["entries"]
        return Editor(rig.spawn(entry, env), rig.env, choice)

    return started
