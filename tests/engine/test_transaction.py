import errno
import itertools
import os
import subprocess

import pytest

from defenseclaw_engine.base import transaction


def prepare(operator, command):
    operator.write_entries(Mine={"command": "gemini", "args": ["--acp"]}, Yours={"command": "devin", "args": ["acp"]})
    operator.data_dir.create()
    operator.data_dir.acp_token.write_text("t" * 64), operator.data_dir.acp_token.chmod(0o600)
    if command == "refresh":
        operator.adopt()
        operator.rig.install("gemini", "#!/bin/sh\n"), operator.rig.install("devin", "#!/bin/sh\n")
    return getattr(operator, command)


def fail_at(monkeypatch, step, fault):
    calls = itertools.count()

    def failing(real):
        return lambda *args, **kwargs: fault() if next(calls) == step else real(*args, **kwargs)

    for name in "replace", "fsync", "unlink", "fchmod":
        monkeypatch.setattr(os, name, failing(getattr(os, name)))


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.soak
@pytest.mark.parametrize("kill", [False, True])
@pytest.mark.parametrize("command", ["setup", "adopt", "refresh"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fault_at_any_step_leaves_everything_old_or_everything_new(operator, monkeypatch, command, kill):
    run, old = prepare(operator, command), operator.files()
    run()
    new, ends = operator.files(), []
    for step in range(45):
        for path in new:
            path.unlink(missing_ok=True)
        for path, data in old.items():
            path.write_bytes(data), path.chmod(0o600)
        if (child := os.fork()) == 0:
            try:
                fail_at(monkeypatch, step, (lambda: os._exit(9)) if kill else disk_full)
                run()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        if kill:
            transaction.recover(operator.data_dir)
        ends.append("old" if operator.files() == old else "new" if operator.files() == new else "mixed")
    assert "mixed" not in ends
    assert (ends.count("old") > 8, ends[-1]) == (True, "new")


def test_an_edit_that_the_editor_makes_meanwhile_is_kept(operator):
    file, plans = operator.rig.settings, itertools.count()
    file.write_text("a")

    def plan(draft):
        draft.write(operator.rig.config, b"changed")
        draft.write(file, draft.read(file) + b" ours")
        if next(plans) == 0:
            file.write_text("a theirs")

    transaction.commit(operator.data_dir, plan)
    assert (file.read_text(), operator.rig.config.read_text()) == ("a theirs ours", "changed")


def test_eight_setups_at_once_lose_no_entry(operator):
    agents = ["kiro", "gemini", "devin", "goose", "kimi", "kilo", "qwen", "cline"]
    command = ["defenseclaw", "acp", "setup", "--client", "zed", "--agent-binary", operator.rig.stand_in, "--agent"]
    runs = [subprocess.Popen([*command, agent], env=operator.rig.env) for agent in agents]
    assert [run.wait() for run in runs] == [0] * 8
    assert operator.problems() == {f"zed/{agent}": "" for agent in agents}
