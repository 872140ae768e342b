import gc
import os
from contextlib import closing
from functools import partial

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from defenseclaw_engine.detect.book import RuleBook
from tests.support.bench import Bench
from tests.support.bindings import Operator, QuickRig
from tests.support.checkpoints import Project
from tests.support.install import build_wheel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# As the `defenseclaw` command does.
gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets a throwaway home, so that none can reach the real one."""
    folder = tmp_path_factory.mktemp("home").resolve()
    monkeypatch.setenv("HOME", str(folder))
    for name in "DEFENSECLAW_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME":
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="session")
def rule_cache(tmp_path_factory):
    """Compiling the rules takes seconds, so all workers share one compiled copy."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "rule-cache"
    with FileLock(f"{folder}.lock"):
        folder.mkdir(exist_ok=True)
        RuleBook.built_in(folder)
    return folder


@pytest.fixture(scope="session")
def rules(rule_cache):
    return RuleBook.built_in(rule_cache)


@pytest.fixture
def rig(home, rule_cache):
    with closing(QuickRig(home, rule_cache)) as made:
        yield made


@pytest.fixture
def make_bench(rules, home):
    workspace = home / "project"
    workspace.mkdir(exist_ok=True)
    return partial(Bench, rules, workspace)


@pytest.fixture
def bench(make_bench):
    """In action mode, in the middle of a turn."""
    return make_bench().open().begin_turn()


@pytest.fixture
def project(home):
    made = Project(home / "project", home / ".defenseclaw")
    made.write({"a.txt": "one\ntwo\n", "src/b.py": "b\n"})
    return made


@pytest.fixture
def operator(rig, monkeypatch):
    monkeypatch.setenv("PATH", rig.env["PATH"])
    return Operator(rig)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))
