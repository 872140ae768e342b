"""What a checkpoint holds, what it says of a turn, and how long it is kept."""

import os
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from unittest.mock import patch

import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.checkpoints import retention, selection, textdiff
from defenseclaw_engine.checkpoints.textdiff import LineDiff
from defenseclaw_engine.operator.undo import left_out, saved_turns


def test_small_ignored_files_are_saved_and_what_is_left_out_is_listed(project):
    saved = dict.fromkeys([".env", "data/dev.db", "vendor/tracked.c", "build/source.py"], "kept")
    generated = dict.fromkeys(["node_modules/x/i.js", "dist/app.js", "env/pyvenv.cfg", "dump.db"], "")
    project.write(saved | generated | {".gitignore": ".env\n*.db\n/dist/\nvendor\n"})
    os.truncate(project.root / "dump.db", selection.MAX_IGNORED_FILE_BYTES + 1)
    project.sh("git init -q --template=; git add -f vendor; mkfifo pipe")
    with project.turn():
        project.sh("rm -r .env data vendor build node_modules dump.db")
    assert {each.name: each.why for each in left_out(project.data_dir, project.last())} == {
        **dict.fromkeys(["dist/", "env/", "node_modules/"], "a dependency or build folder"),
        "dump.db": "too large",
    }
    assert [each.name for each in project.plan().conflicts] == ["dump.db", "node_modules"]
    project.undo()
    assert {name: (project.root / name).read_text() for name in saved} == saved
    assert {path.stat().st_mode & 0o077 for path in project.data_dir.checkpoints.glob("[!.]*")} == {0}


def test_a_rewrite_that_keeps_the_size_and_the_time_is_seen(project):
    time.sleep(0.05)
    with project.turn():
        project.sh("cp -p src/b.py ../was; echo c > src/b.py; touch -r ../was src/b.py")
    assert project.changes() == {"src/b.py": "modified"}


@pytest.mark.parametrize("folder", ["~", "~/..", "/", "/tmp"])
def test_a_home_or_system_folder_is_not_copied(project, folder):
    project.root = os.path.expanduser(folder)
    with project.turn():
        assert "not a project" in project.reports[0].problem
    with pytest.raises(DefenseClawError, match=r"has no checkpoint: .* not a project"):
        project.plan()


def test_a_project_past_the_limit_is_reported(project, monkeypatch):
    monkeypatch.setattr(selection, "PROJECT", selection.Limit(3, 1 << 30))
    (project.root / "A").write_bytes(random.Random(1).randbytes(5 << 20))
    with project.turn():
        assert "more than the limit of 3 files" in project.reports[0].problem
    assert (project.data_dir.checkpoints / "checkpoints.db").stat().st_size < 1 << 20


def test_what_runs_later_is_reported_and_ordinary_git_settings_are_not(project):
    project.sh("git init -q --template=")
    with project.turn():
        project.sh("git remote add origin https://example.test/x; git config user.name dev")
        project.sh("git add .; git commit -qm first; git worktree add -q fix")
        project.sh("git -c protocol.file.allow=always submodule -q add $PWD inner")
    assert project.reports[-1].runs_later == []
    with project.turn():
        project.sh("git config core.pager less; mkdir .vscode; touch .vscode/tasks.json .vscode/extensions.json")
    assert project.reports[-1].runs_later == [f"{project.root}/.git/config", f"{project.root}/.vscode/tasks.json"]
    project.undo()
    assert b"pager" not in project.sh("cat .git/config")


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 1 << 20), ("_DAY_NS", 0)])
def test_the_oldest_turns_go_first_and_the_space_comes_back(project, limit, value):
    for seed in range(4):
        with project.turn():
            (project.root / "noise").write_bytes(random.Random(seed).randbytes(450_000))
    with patch.object(retention, limit, value), project.turn():
        project.write({"a.txt": "agent"})
    assert list(saved_turns(project.data_dir, "s1")) == (["t4", "t5"] if value else [])
    assert sum(path.stat().st_size for path in project.data_dir.checkpoints.glob("*.db*")) < 1 << 20
    with project.turn():
        project.sh("rm noise")
    project.undo()
    assert (project.root / "noise").read_bytes() == random.Random(3).randbytes(450_000)


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "newer release"), ("UPDATE pieces SET data = x'00'", "is damaged")],
)
def test_a_newer_or_damaged_store_is_refused(project, statement, message):
    with project.turn():
        project.write({"a.txt": "agent"})
    with closing(sqlite3.connect(project.data_dir.checkpoints / "checkpoints.db", isolation_level=None)) as db:
        db.execute(statement)
    with pytest.raises(DefenseClawError, match=message):
        project.undo()
    with project.turn():
        assert message in project.reports[0].problem


def test_git_applies_every_diff(tmp_path, monkeypatch):
    monkeypatch.setattr(textdiff, "_MAX_PAIRS", 30)
    chance, lines, wanted = random.Random(1), [], {}
    for name in map(str, range(60)):
        old, new = (
            "".join(chance.choices(["a\n", "b\r\n", "\n", *"cd", *"\n" * 3], k=chance.randrange(60))) for _ in "12"
        )
        (tmp_path / name).write_bytes(old.encode())
        wanted[name] = (new := old[: len(old) // 2] + new + "!").encode()
        lines += [f"--- a/{name}", f"+++ b/{name}", *LineDiff(old, new).hunks()]
    subprocess.run(
        ["git", "apply", "--whitespace=nowarn"], input="\n".join([*lines, ""]).encode(), cwd=tmp_path, check=True
    )
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == wanted


def test_a_long_diff_finds_every_kept_line_though_a_block_has_moved():
    old = [f"line {n}\n" for n in range(6000)]
    new = [line if n % 2 else f"new {line}" for n, line in enumerate(old)]
    assert LineDiff("".join(old), "".join(new[2900:3100] + new[:2900] + new[3100:])).counts() == (3100, 3100)
