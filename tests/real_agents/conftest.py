import os
from collections import defaultdict

import pytest

from defenseclaw_guard.network.authority import Authority
from tests.support import agents_table, real_agents
from tests.support.model import Model
from tests.support.real_agents import INSTALLED, Editor

_outcomes = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="write what held to the evidence file and the docs")


def pytest_runtest_logreport(report):
    if (shown := dict(report.user_properties)).keys() >= {"build", "shows"} and (
        report.when == "call" or report.failed
    ):
        for name in shown["shows"]:
            _outcomes[tuple(shown["build"]), name].append(report.passed)


def pytest_sessionfinish(session):
    if session.config.getoption("--record", False) and not hasattr(session.config, "workerinput"):
        agents_table.record({key: all(passed) for key, passed in _outcomes.items()})


@pytest.fixture
def serve(rig):
    """Starts an HTTPS host, whose authority is trusted as a company's would be."""
    (trust := rig.home / "company.pem").write_bytes((company := Authority()).certificate)
    rig.env |= dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), str(trust))
    started = []
    yield lambda name: started.append(Model("192.0.2.10", company.context_for(name), name)) or started[-1]
    for server in started:
        server.__exit__()


@pytest.fixture
def model(serve):
    if not INSTALLED.exists():
        pytest.fail("run these with tests/real_agents/run, which installs the agents and cuts off the network")
    return serve("model.test")


@pytest.fixture
def start(rig, model, record_property):
    """Returns an editor with a session open on the agent: bare, or through the guard in one of its modes."""
    rig.env["PATH"] = f"{INSTALLED}/runtimes/bin:{rig.env['PATH']}"
    rig.env["SHELL"] = "/bin/bash"

    def started(name, mode="action", choice="allow_once", **settings):
        agent, (program, *args), env = getattr(real_agents, name)(rig.home, model.url, **settings)
        entry = {"command": os.fspath(INSTALLED / program), "args": args}
        if mode != "bare":
            flags = ["--custom-agent", "--", *args] if name == "custom" else ["--allow-bridge"]
            setup = f"defenseclaw acp setup --json --client zed --agent {agent} --{mode.replace('action', 'activate')}"
            (entry,) = real_agents.entries_in(rig.run(f"{setup} --agent-binary", entry["command"], *flags).stdout)
            record_property("build", (agent, real_agents.pinned_version(rig, agent)))
        return Editor(rig.spawn(entry, env), rig.env, choice)

    return started
