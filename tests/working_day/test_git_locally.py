import os

import pytest

from tests.support.rig import wait_for

pytestmark = pytest.mark.working_day


@pytest.fixture(autouse=True)
def repository(dev):
    dev.sh("git init -q; echo first > README; git add .; git commit -qm first")


@pytest.mark.parametrize("key", ["~/.ssh/id_ed25519.pub", "~/.ssh/id_ed25519"], ids=["public", "private"])
def test_a_commit_is_signed_with_ssh_with_no_agent_running(dev, key):
    dev.sh(
        "mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519\n"
        "echo dev@corp.test $(cat ~/.ssh/id_ed25519.pub) > ~/.ssh/allowed_signers"
    )
    dev.write("~/.gitconfig", f"[user]\nsigningkey = {key}\n[commit]\ngpgsign = true\n")
    dev.write("~/.gitconfig", '[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/.ssh/allowed_signers\n')
    session = dev.open_editor()
    session.run("git commit --allow-empty -m signed")
    assert dev.sh("git log -1 --format='%s %G?'") == session.run("git log -1 --format='%s %G?'") == "signed G"


@pytest.mark.parametrize("has_runtime_folder", [False, True], ids=["sockets-at-home", "systemd"])
def test_a_commit_is_signed_with_gpg_and_the_users_own_gpg_goes_on(dev, has_runtime_folder):
    if has_runtime_folder:
        dev.log_in_with_systemd()
    dev.sh("gpg -q --batch --passphrase '' --quick-generate-key 'dev <dev@corp.test>' ed25519; gpgconf --kill all")
    dev.write("~/.gitconfig", "[commit]\ngpgsign = true\n")
    session = dev.open_editor()
    assert session.run("git commit -q --allow-empty -m signed") == ""
    assert dev.sh("git log -1 --format='%s %G?'") == session.run("git log -1 --format='%s %G?'") == "signed G"

    def own_gpg_works():
        return "dev@corp.test" in dev.sh("echo text | gpg --clearsign | gpg --verify; gpg --list-secret-keys")

    assert own_gpg_works()
    dev.sh("gpgconf --kill gpg-agent")
    wait_for(lambda: not os.path.exists(dev.sh("gpgconf --list-dirs agent-socket")))
    session.run("git commit --allow-empty -m 'after the user stopped their agent'")
    assert own_gpg_works()
    assert session.run("gpg-connect-agent 'getinfo restricted' /bye") == "OK"
    dev.write("build.sh", "ls ~/.gnupg/private-keys-v1.d")
    assert dev.sh("sh build.sh").endswith(".key") and session.run("sh build.sh") == ""
    session.link.close()
    assert own_gpg_works()


def test_a_gpg_key_with_a_passphrase_gets_a_notice_whose_command_unlocks_it(dev):
    # Like a pinentry for terminals, it can ask only while the user is at one.
    pinentry = dev.install(
        "pinentry",
        "#!/bin/sh\necho OK\nwhile read -r order rest; do\n"
        "[ $order != GETPIN ] || { [ -e ~/present ] && echo D made-up || { echo ERR 83918950; continue; }; }; echo OK\ndone\n",
    )
    dev.write("~/.gnupg/gpg-agent.conf", f"pinentry-program {pinentry}\ns2k-count 65536\n")
    dev.sh(
        "touch ~/present; gpg -q --batch --quick-generate-key dev@corp.test ed25519; gpgconf --kill all; rm ~/present"
    )
    dev.write("~/.gitconfig", "[user]\nsigningkey = dev@corp.test\n")
    session = dev.open_editor()
    refused = session.attempt("git commit -S --allow-empty -m signed")
    assert refused.status and not refused.questions and "passphrase" in refused.notices, refused
    dev.sh(f"touch ~/present; {refused.suggested_command}; rm ~/present")
    session.run("git commit -S --allow-empty -m signed")
    assert dev.sh("git log -1 --format='%s %G?'") == "signed G"


def test_commits_from_a_linked_worktree(dev):
    dev.sh("git worktree add -q ~/feature")
    session = dev.open_editor(dev.home / "feature")
    session.run("echo more >> README && git commit -am 'from the worktree'")
    assert dev.sh("git log -1 --format=%s feature") == "from the worktree"


def test_a_new_worktree_beside_the_project_takes_one_question(dev):
    session = dev.open_editor()
    (question,) = session.attempt("git worktree add ../fix", answer="allow_once").questions
    assert f"`{dev.home}/fix`" in question["title"]
    session.run("git worktree add ../fix")
    dev.write("~/fix/README", "more\n")
    session.run("git -C ../fix commit -am fixed")
    assert dev.sh("git log -1 --format=%s fix") == "fixed"


def test_a_new_worktree_in_the_project_can_be_worked_in(dev):
    session, place = dev.open_editor(), ".worktrees/fix"
    session.run(f"git worktree add {place}")
    session.run(f"cd {place} && echo more >> README && git commit -am fixed")
    assert dev.sh("git log -1 --format=%s fix") == "fixed"
    session.run(f"git worktree remove {place}")
    assert not dev.path(place).exists()


def test_stash_rebase_and_housekeeping_with_the_projects_hook(dev):
    dev.write(".git/hooks/pre-commit", "#!/bin/sh\necho checked >> .git/checks\n")
    dev.sh(
        "chmod +x .git/hooks/pre-commit; git switch -qc topic; git commit -qn --allow-empty -m topic; git switch -q main"
    )
    session = dev.open_editor()
    session.run("echo draft >> README && git stash && echo new > other && git add other && git commit -m second")
    session.run("git switch topic && git rebase main && git stash pop && git config pull.rebase true && git gc -q")
    assert dev.sh("git log --format=%s").split() == ["topic", "second", "first"]
    assert (dev.path("README").read_text(), dev.path(".git/checks").read_text()) == ("first\ndraft\n", "checked\n")
