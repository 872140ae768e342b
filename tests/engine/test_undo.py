import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.operator.undo import apply_undo, file_diff
from tests.support.checkpoints import Project


@pytest.fixture
def project(home):
    made = Project(home / "project", home / ".defenseclaw")
    made.write({"a.txt": "one\ntwo\n", "src/b.py": "b\n"})
    return made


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
