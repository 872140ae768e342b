"""One settings file that travels between machines."""

import json
import random
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from defenseclaw_engine.editors import shared_entry
from defenseclaw_engine.editors.shared_entry import MachineLaunch
from tests.support.bindings import Operator
from tests.support.rig import Rig


class Machines:
    """Only one is on at a time: the other's home is moved away, as its paths are absent from a real machine."""

    def __init__(self, root, rule_cache, monkeypatch):
        self.root, self.rule_cache, self.monkeypatch = root, rule_cache, monkeypatch
        self.operators, self.synced = {}, None

    @contextmanager
    def on(self, name):
        home, away = self.root / name, self.root / f"{name}.away"
        if name in self.operators:
            away.rename(home)
        else:
            home.mkdir()
            self.operators[name] = Operator(Rig(home, self.rule_cache))
        operator = self.operators[name]
        for variable in "HOME", "PATH":
            self.monkeypatch.setenv(variable, operator.rig.env[variable])
        if self.synced:
            operator.rig.settings.write_text(self.synced)
        try:
            yield operator
            self.synced = operator.rig.settings.read_text()
        finally:
            for link in operator.rig.links:
                link.close()
            operator.rig.links.clear()
            operator.rig.run("defenseclaw-gateway stop")
            home.rename(away)


@pytest.fixture
def machines(home, rule_cache, monkeypatch):
    made = Machines(home, rule_cache, monkeypatch)
    with made.on("desk") as desk:
        entry = {"command": "sh", "args": ["-c", "B=2; A=1 gemini --acp -m 'big one'"], "env": {"KEY": "kept"}}
        desk.write_entries(Mine=entry)
        desk.adopt(profile="work", mode="action")
    yield made
    for operator in made.operators.values():
        operator.rig.listener.close()
        operator.rig._sockets.cleanup()


def assert_starts(operator):
    assert operator.classes() == {"Mine": ("guarded", "gemini")}
    assert operator.modes() == {"zed/gemini": "action"}
    link = operator.rig.launch(operator.rig.entry("Mine")).open()
    assert link.agent_args[:3] == ["--acp", "-m", "big one"]
    assert (link.agent_env["KEY"], link.agent_env["A"]) == ("kept", "1")


def test_one_command_repairs_the_second_machine_and_the_first_goes_on(machines):
    with machines.on("laptop") as laptop:
        assert laptop.classes() == {"Mine": ("unbound", "gemini")}
        assert "UNBOUND" in laptop.rig.run("defenseclaw acp detect --check", status=1).stdout
        assert "acp adopt" in laptop.rig.run("defenseclaw acp refresh").stderr
        said = laptop.rig.run("defenseclaw acp adopt --yes").stdout
        assert "in action mode with profile 'work'" in said
        assert "Profile 'work' is new here" in said
        assert_starts(laptop)
    shared = machines.synced
    with machines.on("desk") as desk:
        assert_starts(desk)
        desk.setup("gemini")
    assert machines.synced == shared
    with machines.on("third") as third:
        entry = third.rig.entry("Mine")
        refusal = subprocess.run([entry["command"], *entry["args"]], capture_output=True, text=True)
        assert (refusal.returncode, "defenseclaw acp adopt" in refusal.stderr) == (1, True)
        assert third.classes() == {"Mine": ("unbound", "gemini")}


def test_a_change_of_mode_or_a_removal_on_one_machine_leaves_the_other_alone(machines):
    before = json.loads(machines.synced)
    with machines.on("laptop") as laptop:
        assert laptop.setup("gemini").lock.mode == "action"
        laptop.setup("gemini", mode="observe")
    with machines.on("desk") as desk:
        assert desk.modes() == {"zed/gemini": "action"}
    with machines.on("laptop") as laptop:
        laptop.remove()
    assert json.loads(machines.synced) == before
    with machines.on("desk") as desk:
        desk.remove()
        assert desk.classes() == {"Mine": ("adoptable", "gemini")}


def test_bridges_and_custom_agents_are_repaired_with_no_flag_and_modes_stay_apart(machines):
    def install(operator):
        (operator.rig.home / "src").mkdir()
        operator.rig.install("codex-acp")
        return str(operator.rig.install("../src/own").resolve())

    with machines.on("desk") as desk:
        desk.setup("own", custom_agent=True, agent_binary=install(desk), agent_args=("a b",), mode="action")
        desk.setup("codex", allow_bridge=True)
        modes = desk.modes()
    assert set(modes.values()) == {"action", "observe"}
    with machines.on("laptop") as laptop:
        assert "src/own is missing" in " ".join(outcome.summary for outcome in laptop.adopt())
        install(laptop)
        laptop.adopt()
        assert laptop.modes() == modes
        assert laptop.rig.launch(laptop.rig.entry("DefenseClaw · own")).open().agent_args == ["a b"]


def test_an_entry_never_loosens_the_second_machines_config(machines):
    with machines.on("desk") as desk:
        desk.setup("gemini", mode="observe")
    with machines.on("laptop") as laptop:
        laptop.rig.configure("acp: {profiles: {work: {mode: action}}}")
        laptop.adopt()
        assert laptop.modes() == {"zed/gemini": "action"}


def test_another_machines_managed_entry_is_not_made_an_unmanaged_one(machines):
    machines.synced = machines.synced.replace("/.token", "/zed-gemini-12345678.token")
    with machines.on("laptop") as laptop:
        assert "managed enrollment" in laptop.adopt()[0].summary
        assert laptop.problems() == {}


def test_the_same_home_with_another_install_of_the_guard(operator):
    operator.setup(mode="action")
    args = operator.rig.entry()["args"]
    operator.edit(["agent_servers", "DefenseClaw · Kiro", "args"], [args[0], "/nowhere/defenseclaw-acp", *args[2:]])
    assert list(operator.classes().values()) == [("unbound", "kiro")]
    operator.adopt()
    assert operator.modes() == {"zed/kiro": "action"}
    assert "/nowhere/defenseclaw-acp" in operator.rig.settings.read_text()
    operator.rig.launch().open()


def test_a_lost_lock_is_made_again_and_the_entry_stays_as_it_is(operator):
    operator.setup(mode="action")
    before = operator.files()
    operator.data_dir.contract_lock("zed", "kiro").unlink()
    operator.adopt()
    assert operator.modes() == {"zed/kiro": "action"}
    assert operator.rig.settings.read_bytes() == before[operator.rig.settings]


def test_the_shell_runs_the_launch_that_we_read_from_a_shared_entry(tmp_path):
    rng, pieces = random.Random(17), [*"'\"\\ ;$`\n*é&#~=", '"$@"; ', "test -e ", "a"]

    def word():
        return "".join(rng.choices(pieces, k=rng.randrange(5)))

    for attempt in range(60):
        launches = [
            MachineLaunch(
                tuple(f"{tmp_path}/{attempt}.{n}.{part}{word()}" for part in range(3)),
                ["printf", r"%s\0", str(n), word(), word()],
            )
            for n in range(rng.randint(2, 4))
        ]
        for launch in launches:
            for file in launch.files[: rng.randint(1, 3)]:
                Path(file).touch()
        for file in rng.choice(launches).files:
            Path(file).touch()
        argv = shared_entry.join(launches)
        assert shared_entry.split(argv) == launches
        printed = subprocess.run([*argv, "sign in"], capture_output=True, check=True).stdout.decode()
        assert printed.split("\0")[:-1] == [*shared_entry.local(launches).argv[2:], "sign in"]
        for altered in f"other; {argv[2]}", f"{argv[2]}; other", argv[2].replace("exec ", "exec $X ", 1):
            assert shared_entry.split([*argv[:2], altered, argv[3]]) == []


def test_a_script_in_the_other_home_is_found_in_this_one(machines):
    with machines.on("desk") as desk:
        node, script = desk.rig.install("node"), desk.rig.install("bot.js")
        desk.setup("mine", custom_agent=True, agent_binary=str(node), agent_args=(str(script), "x" * 300))
    with machines.on("laptop") as laptop:
        laptop.rig.install("node")
        script = laptop.rig.install("bot.js")
        locks = {outcome.binding.agent: outcome.lock for outcome in laptop.adopt()}
        assert locks["mine"].entries[0].agent_args == [str(script), "x" * 300]
