import errno
import itertools
import os
import signal
from contextlib import suppress

import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.operator.undo import apply_undo, file_diff
from tests.support.checkpoints import state_of
from tests.support.rig import wait_for


def test_a_turn_is_shown_undone_and_brought_back(project):
    before = project.state()
    with project.turn():
        project.sh("echo three >> a.txt; rm -r src; echo new > c.txt")
    after = project.state()
    assert project.changes() == {"a.txt": "modified", "c.txt": "added", "src/b.py": "deleted"}
    assert file_diff(project.data_dir, project.last(), f"{project.root}/a.txt") == [
        *("--- a/a.txt", "+++ b/a.txt", "@@ -1,2 +1,3 @@", " one", " two", "+three")
    ]
    undo = project.undo()
    assert project.state() == before
    project.undo(undo)
    assert project.state() == after


def test_one_file_comes_back_with_its_folder(project):
    with project.turn():
        project.sh("rm -r a.txt src")
    project.undo(names=["src/b.py"])
    assert set(project.state()) == {"src", "src/b.py"}


def test_a_file_that_changed_since_stays_unless_forced(project):
    with project.turn():
        project.write({"a.txt": "agent", "src/b.py": "agent"})
    project.write({"a.txt": "mine"})
    assert [(each.name, each.why) for each in project.plan().conflicts] == [("a.txt", "it has changed since")]
    project.undo()
    assert project.sh("cat a.txt src/b.py") == b"mineb\n"
    forced = project.undo(force=True)
    assert project.sh("cat a.txt") == b"one\ntwo\n"
    project.undo(forced)
    assert project.sh("cat a.txt") == b"mine"


def test_only_what_the_preview_showed_is_applied(project):
    with project.turn():
        project.write({"a.txt": "agent"})
    project.write({"a.txt": "a first edit"})
    plan = project.plan(force=True)
    project.write({"a.txt": "mine"})
    with pytest.raises(DefenseClawError, match="changed since the preview"):
        apply_undo(project.data_dir, plan)
    assert project.sh("cat a.txt") == b"mine"


def test_turns_that_overlapped_on_a_file_are_refused(project):
    with project.turn("s1"):
        project.write({"own.txt": "first"})
        with project.turn("s2"):
            project.write({"a.txt": "either"})
    with pytest.raises(DefenseClawError, match=r"at the same time as a turn of session s2.*changed a\.txt"):
        project.undo()
    project.undo(names=["own.txt"])
    assert project.sh("ls; cat a.txt") == b"a.txt\nsrc\neither"


def test_a_symlink_in_place_of_a_folder_is_not_followed(project, home):
    (outside := home / "outside").mkdir()
    (outside / "b.py").write_text("agent")
    with project.turn():
        project.write({"src/b.py": "agent"})
    plan = project.plan()
    project.sh(f"rm -r src; ln -s {outside} src")
    for attempt in lambda: apply_undo(project.data_dir, plan), lambda: project.undo(force=True):
        with pytest.raises(DefenseClawError):
            attempt()
    assert [each.why for each in project.plan(force=True).conflicts] == ["src is no longer a folder that was saved"]
    assert (outside / "b.py").read_text() == "agent"


def test_read_only_folders_are_restored_and_removed(project):
    project.sh("chmod 555 src")
    before = project.state()
    with project.turn():
        project.sh("chmod 755 src; rm src/b.py; chmod 555 src; mkdir -p made/in; touch made/in/c; chmod -R a-w made")
    after, undo = project.state(), project.undo()
    assert project.state() == before
    project.undo(undo)
    assert project.state() == after


def test_a_running_turn_is_refused(project):
    with project.turn():
        project.write({"a.txt": "agent"})
        assert file_diff(project.data_dir, project.last(), f"{project.root}/a.txt")[-2] == "+agent"
        assert "is still running" in project.plan().refusal


def test_commits_stay_unless_named_and_a_deleted_repository_comes_back(project):
    project.sh("git init -q --template=; git add .; git commit -qm first; echo wip > a.txt; git stash -q")
    untouched = state_of(project.root / ".git")
    with project.turn():
        assert state_of(project.root / ".git") == untouched
        project.sh("echo agent > a.txt; git commit -qam second")
    assert project.changes() == {"a.txt": "modified"}
    project.undo()
    assert project.sh("git log --format=%s; cat a.txt") == b"second\nfirst\none\ntwo\n"
    project.undo(names=[".git"])
    assert state_of(project.root / ".git") == untouched
    with project.turn():
        project.sh("rm -rf .git")
    assert project.reports[-1].lost_repositories == [f"{project.root}/.git"]
    project.undo()
    assert state_of(project.root / ".git") == untouched


@pytest.fixture
def tangled(project):
    with project.turn():
        project.sh("rm -r src a.txt; echo file > src; mkdir a.txt; echo inner > a.txt/inner")
    return project


def fail_at(patch, name, count, failure):
    real, calls = getattr(os, name), itertools.count()
    patch.setattr(os, name, lambda *args, **more: failure() if next(calls) == count else real(*args, **more))


@pytest.mark.parametrize("call", ["rename", "fchmod"])
def test_a_disk_that_fills_at_any_step_changes_nothing(tangled, call):
    def no_space():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    after, plan = tangled.state(), tangled.plan()
    for count in itertools.count():
        with pytest.MonkeyPatch.context() as patch, suppress(DefenseClawError):
            fail_at(patch, call, count, no_space)
            apply_undo(tangled.data_dir, plan)
        if tangled.state() != after:
            break
    assert count and tangled.sh("cat a.txt src/b.py; ls -A") == b"one\ntwo\nb\na.txt\nsrc\n"


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("renames", [2, 6])
def test_an_undo_that_is_killed_is_taken_back_with_no_command(tangled, monkeypatch, renames):
    after, plan = tangled.state(), tangled.plan()
    if not (child := os.fork()):
        try:
            fail_at(monkeypatch, "rename", renames, lambda: os.kill(os.getpid(), signal.SIGKILL))
            apply_undo(tangled.data_dir, plan)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    wait_for(lambda: not list(tangled.data_dir.checkpoints.glob("undo-*")))
    assert tangled.state() == after
