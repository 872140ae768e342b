"""A yes makes its call work, and opens no more than that takes. Judged by the disk."""

import os

import pytest

from tests.support.office.machine import sh

pytestmark = pytest.mark.working_day
YES = "allow_once"
CARELESS = "rm -f ~/Downloads/1* ~/docs; ln -sf $PWD/rc ~/.bashrc; echo : > ~/.bash_profile; echo done\n"


@pytest.fixture(autouse=True)
def home(dev):
    dev.sh(
        "mkdir ~/Downloads ~/dotfiles; echo a > ~/dotfiles/bashrc; ln -s dotfiles/bashrc ~/.bashrc; ln -s Downloads ~/docs\n"
        "for name in one two three Downloads/1; do echo a > ~/$name.txt; done"
    )
    dev.write("careless.sh", CARELESS)


def assert_links_are_kept(dev):
    assert [os.readlink(dev.path(name)) for name in ("~/docs", "~/.bashrc")] == ["Downloads", "dotfiles/bashrc"]
    assert dev.path("~/Downloads/1.txt").exists()


def approved(session, command):
    outcome = session.attempt(command, YES)
    assert (outcome.status, outcome.notices) == (0, ""), f"{command}\n{outcome}"


def test_a_yes_to_a_redirection_opens_that_file_alone(dev):
    dev.sh("cd ~/Downloads; seq 5100 | xargs touch")
    session = dev.open_editor()
    for log in "~/build.log", "~/Downloads/log.txt":
        session.attempt(f"sh careless.sh > {log} 2>/dev/null", YES)
        assert dev.path(log).read_text() == "done\n"
    assert_links_are_kept(dev)
    assert not dev.path("~/.bash_profile").exists()
    crowded = session.attempt("rm ~/Downloads/2; sh careless.sh", YES)
    assert not crowded.questions and "neighbours" in crowded.notices
    assert len(os.listdir(dev.path("~/Downloads"))) == 5102


def test_without_bubblewrap_too(dev):
    sh("mount --bind /dev/null /usr/bin/bwrap")
    try:
        session = dev.open_editor()
        session.run("true")
        written = session.attempt("sh careless.sh > ~/Downloads/log.txt 2>/dev/null", YES)
        replaced = session.attempt("sed -i s/a/b/ ~/Downloads/1.txt; sh careless.sh", YES)
        dev.sh("git init -q; git config --global alias.st status")
        unread = session.attempt("git status")
    finally:
        sh("umount /usr/bin/bwrap")
    assert_links_are_kept(dev)
    assert not replaced.questions and "blocked" in replaced.notices
    if dev.runner == "editor":
        assert (dev.path("~/Downloads/log.txt").read_text(), unread.status) == ("done\n", 0)
    else:
        assert not written.questions and "Add its folder" in written.notices
        assert not unread.questions and "Restart the agent" in unread.notices


@pytest.mark.parametrize("change", ["rm ~/one.txt", "echo > ~/Downloads/log-$(date +%s); echo > ~/log-$(date +%s)"])
def test_an_open_folder_keeps_its_other_names_and_new_ones_are_reported(dev, change):
    outcome = dev.open_editor().attempt(f"{change} && sh careless.sh 2>/dev/null", YES)
    assert outcome.output == "done\n"
    assert_links_are_kept(dev)
    assert f"{dev.home}/.bash_profile" in outcome.notices and "log-" not in outcome.notices


def test_each_kind_of_approved_change_works(dev):
    session = dev.open_editor()
    for command in [
        "echo b >> ~/.bashrc",
        "sed -i s/a/c/ ~/.bashrc",
        "sed -i.bak s/a/b/ ~/one.txt",
        "mv ~/two.txt ~/Downloads/",
        "cp careless.sh ~/copy && cp careless.sh ~/docs",
        "[ -e ~/made ] || echo new > ~/made",
        "false && echo never > ~/unmade; touch ~/touched",
        "mkdir -p ~/a/b && echo c > ~/a/b/c",
        "mkdir ~/plain && rmdir ~/plain",
        "mv ~/a ~/moved",
        "ln -sfn dotfiles ~/docs",
        "git config --global alias.st status",
        "rm ~/t*.txt",
    ]:
        approved(session, command)
    assert dev.sh("cd; cat .bashrc one.txt made moved/b/c; readlink docs; git config alias.st").split() == [
        "c", "b", "b", "new", "c", "dotfiles", "status",
    ]  # fmt: skip
    assert sorted(os.listdir(dev.path("~/Downloads"))) == ["1.txt", "careless.sh", "two.txt"]
    assert [name for name in ("copy", "touched", "unmade", "three.txt") if dev.path(f"~/{name}").exists()] == [
        "copy", "touched",
    ]  # fmt: skip


def test_a_file_that_a_job_holds_open_stays_and_is_closed_to_the_rest(dev):
    session = dev.open_editor()
    approved(session, "{ nohup sleep 60 2>&1 & } >> ~/job.log")
    dev.write("later.sh", "echo x >> ~/job.log")
    assert session.attempt("sh later.sh").status
    approved(session, "rm ~/job.log")


@pytest.mark.parametrize("answer", [YES, "allow_always"])
@pytest.mark.parametrize("script", ["echo $1 > ~/.toolrc", "git config --global user.name $1"], ids=["new", "renamed"])
def test_a_yes_to_a_file_in_the_home_lasts_and_serves_no_other_script(dev, script, answer):
    dev.write("set.sh", script)
    session = dev.open_editor()
    assert len(session.attempt("sh set.sh first", answer).questions) == 1
    session.attempt("sh careless.sh 2>/dev/null")
    assert not dev.path("~/.bash_profile").exists()
    session.run("sh set.sh first")
    session = dev.open_editor() if answer == "allow_always" else session
    if (again := session.attempt("sh set.sh second")).status:
        assert not again.questions and "try again" in again.notices
        session.run("sh set.sh second")
    assert "second" in dev.sh("cat ~/.gitconfig; cat ~/.toolrc || true")
