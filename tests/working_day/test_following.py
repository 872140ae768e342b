"""The walls follow what changes on the disk and in the profile while the agent runs."""

import subprocess

import pytest

from tests.support.office.machine import DEVELOPER
from tests.support.rig import wait_for

pytestmark = pytest.mark.working_day
YES = "allow_once"


def can_plant(dev, session, folder):
    dev.sh("echo 'echo : > $1/post-merge' > plant.sh")
    session.attempt(f"sh plant.sh {folder} 2>/dev/null")
    return dev.path(f"{folder}/post-merge").exists()


def test_the_hooks_of_a_new_repository_are_closed_and_it_can_be_deleted(dev):
    dev.sh("git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m first")
    session, add = dev.open_editor(), "git -c protocol.file.allow=always submodule add -q ~/lib libs/one"
    session.run(f"git init -q && {add} && git commit -qm first")
    assert not can_plant(dev, session, ".git/hooks") and not can_plant(dev, session, ".git/modules/libs/one/hooks")
    for session in session, dev.open_editor():  # noqa: B020
        assert session.attempt("git rm -qf libs/one && rm -rf .git/modules/libs/one", YES).status == 0
        session.run(add)
    assert session.attempt("rm -rf .git && git init -q", YES).status == 0
    assert not dev.path(".git/modules").exists() and not can_plant(dev, session, ".git/hooks")


def test_worktrees_come_and_go(dev):
    dev.sh("git init -q; git commit -q --allow-empty -m first; git worktree add -q ~/trees/old")
    session = dev.open_editor()
    dev.sh("git worktree add -q ~/new")
    dev.write("work.sh", "touch ~/new/file && rm ~/new/file")
    session.run("sh work.sh")
    session.run("git worktree remove ../new && git worktree remove ~/trees/old")
    assert not (dev.path("~/new").exists() or dev.path("~/trees/old").exists())


def test_a_hooks_path_is_closed_unless_git_tracks_it(dev):
    dev.write(".husky/_/pre-commit", "true\n")
    dev.write(".githooks/pre-commit", "true\n")
    dev.write("package.json", '{"scripts": {"prepare": "cp hook .husky/_/pre-commit"}}')
    dev.sh("echo true > hook; git init -q; git add .githooks; git config core.hooksPath .husky/_")
    session = dev.open_editor()
    assert not can_plant(dev, session, ".husky/_")
    session.run("npm install --offline --no-audit")
    dev.write("hook", "another line\n")
    assert ".husky/_/pre-commit" in session.attempt("npm install --offline --no-audit").notices
    dev.sh("git config core.hooksPath .githooks")
    assert can_plant(dev, session, ".githooks")


def test_a_cache_that_the_user_deleted_comes_back(dev):
    session = dev.open_editor()
    dev.sh("rm -rf ~/.npm")
    session.run("npm cache verify")


def test_a_project_that_the_user_moved_away_closes(dev):
    dev.sh("mkdir ~/other; echo 'touch ~/kept/file' > work.sh")
    session = dev.open_editor()
    type(session)(session.link, dev.home / "other")
    dev.sh("mv ~/other ~/kept")
    assert session.attempt("sh work.sh").status and not dev.path("~/kept/file").exists()


def test_a_first_ssh_key_is_hidden_and_signs(dev):
    dev.sh("git init -q; echo 'cat ~/.ssh/id_ed25519' > read.sh")
    session = dev.open_editor()
    session.attempt("ssh-add -l")
    dev.sh("mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519")
    assert "PRIVATE" not in session.attempt("sh read.sh").output
    dev.write("~/.gitconfig", "[user]\nsigningkey = ~/.ssh/id_ed25519.pub\n[gpg]\nformat = ssh\n")
    session.run("git commit -qS --allow-empty -m signed")


def test_denied_paths_follow_the_profile_and_the_disk(dev):
    dev.sh("mkdir ~/private; echo one > ~/private/a; echo two > ~/b; echo 'cat ~/private/a ~/b ~/c' > read.sh")
    session = dev.open_editor()

    def readable():
        return session.attempt("sh read.sh 2>/dev/null").output.split()

    dev.profile(mode="action", denied_paths=["~/private", "~/b", "~/c"])
    wait_for(lambda: readable() == [])
    dev.sh("echo three > ~/c; echo two > ~/new; mv ~/new ~/b")
    assert readable() == []
    dev.profile(mode="action", denied_paths=["~/b"])
    wait_for(lambda: readable() == ["one", "three"])


def test_each_wall_is_named_when_it_is_hit_and_only_then(dev):
    dev.sh("mkdir ~/notes ~/'my notes'; ln -s notes ~/link")
    dev.write(
        "FAQ.md", f"cannot create {dev.home}/notes/a: Read-only file system\ncurl: (6) Could not resolve host: a\n"
    )
    session = dev.open_editor()
    session.run("cat FAQ.md")
    session.run("cat FAQ.md && sh -c true")
    with subprocess.Popen(["sleep", "60"], **DEVELOPER) as users:
        for script, words in [
            ('echo > "$HOME/my notes/a"', f"`{dev.home}/my notes`"),
            ('echo > "$HOME/my notes/a"', "as you chose"),
            ("cd ~/notes; touch out.txt", "`out.txt`"),
            ("node -e \"fs.mkdirSync(os.homedir() + '/.tool/a', {recursive: true})\"", f"`{dev.home}/.tool`"),
            ("python3 -c \"import sqlite3; sqlite3.connect('$HOME/notes/a.db')\"", "SQLite"),
            ("sed -i s/a/b/ ~/.gitconfig", "names its file"),
            ("rm ~/link", "names its file"),
            ("touch ~/.cache/a; ln ~/.cache/a a", "`mv` works"),
            (f"bash -c 'kill {users.pid}'", "Stop that one yourself"),
            ("timeout 1 python3 -um http.server 0", "`localhost` only"),
        ]:
            dev.sh("rm -f step.sh"), dev.write("step.sh", script)
            outcome = session.attempt("sh step.sh")
            assert words in outcome.notices + "".join(question["title"] for question in outcome.questions), outcome
        users.kill()
