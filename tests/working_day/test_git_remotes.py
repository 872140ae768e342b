import re

import pytest

from tests.support.office.machine import REPOSITORIES
from tests.support.office.web import GIT_LOGIN

pytestmark = pytest.mark.working_day
REMOTE = "forge@ssh.corp.test:app.git"


def make_key(dev, forge, name="~/.ssh/id_ed25519", passphrase=""):
    dev.sh(f"mkdir -pm 700 ~/.ssh $(dirname {name}); ssh-keygen -qt ed25519 -N '{passphrase}' -f {name}")
    forge.authorize(dev.path(f"{name}.pub").read_text())


def know_host(dev, forge, host="ssh.corp.test"):
    dev.write("~/.ssh/known_hosts", f"{host} {forge.host_key}")


def check_out(dev, remote):
    """The project as it was cloned on an earlier day."""
    dev.sh(f"git clone -qb main {REPOSITORIES}/app.bundle .; git remote set-url origin {remote}")


def push_a_commit(session, forge, folder="."):
    session.run(f"cd {folder} && echo more >> README && git commit -qam more")
    said = session.run(f"cd {folder} && git push origin main")
    assert forge.git("rev-parse main") == session.link.rig.sh(f"git -C {folder} rev-parse HEAD")
    assert not re.search(r"(?i)warning|error|fatal|unable|failed|cannot", said), said


def start_users_agent(dev, *keys):
    dev.env["SSH_AUTH_SOCK"] = re.search(r"SSH_AUTH_SOCK=([^;]+)", dev.sh("ssh-agent -s"))[1]
    for key in keys:
        dev.sh(f"ssh-add -q {key}")


def test_clone_and_push_over_ssh_with_no_agent_running(dev, forge):
    make_key(dev, forge), know_host(dev, forge)
    session = dev.open_editor()
    session.run(f"git clone {REMOTE} app")
    push_a_commit(session, forge, "app")
    dev.write("build.sh", "cat ~/.ssh/id_ed25519")
    assert "Permission denied" in session.attempt("sh build.sh").output


def test_push_with_a_key_that_only_the_users_own_agent_holds(dev, forge):
    make_key(dev, forge), know_host(dev, forge), check_out(dev, REMOTE)
    start_users_agent(dev, "~/.ssh/id_ed25519")
    dev.sh("rm ~/.ssh/id_ed25519*")
    push_a_commit(dev.open_editor(), forge)


@pytest.mark.parametrize("keeps_public_key", [True, False], ids=["pair", "private-only"])
def test_clone_and_push_with_an_alias_in_an_included_file_with_its_own_key(dev, forge, keeps_public_key):
    make_key(dev, forge, "~/.ssh/work/deploy"), know_host(dev, forge, "[ssh.corp.test]:2222")
    dev.write("~/.ssh/config", "Include hosts/*\n")
    dev.write(
        "~/.ssh/hosts/work",
        "Host work\n HostName ssh.corp.test\n Port 2222\n User forge\n IdentityFile ~/.ssh/work/deploy\n IdentitiesOnly yes\n",
    )
    if not keeps_public_key:
        dev.sh("rm ~/.ssh/work/deploy.pub")
    session = dev.open_editor()
    session.run("git clone work:app.git app")
    push_a_commit(session, forge, "app")


def test_push_with_a_key_that_only_the_repository_names(dev, forge):
    make_key(dev, forge, "~/.ssh/client"), know_host(dev, forge), check_out(dev, "work:app.git")
    dev.write("~/.ssh/config", "Host work\n HostName ssh.corp.test\n User forge\n")
    dev.sh("for n in 1 2 3 4 5 6; do ssh-keygen -qt ed25519 -N '' -f ~/.ssh/another$n; done")
    dev.sh("git config core.sshCommand 'ssh -i ~/.ssh/client -o IdentitiesOnly=yes'")
    push_a_commit(dev.open_editor(), forge)


def test_push_through_a_jump_host(dev, forge):
    make_key(dev, forge), know_host(dev, forge, "ssh.corp.test,jump.corp.test"), check_out(dev, REMOTE)
    dev.write("~/.ssh/config", "Host ssh.corp.test\n ProxyJump forge@jump.corp.test\n")
    push_a_commit(dev.open_editor(), forge)
    assert forge.logins() == 2


@pytest.mark.parametrize("is_symlink", [False, True], ids=["plain", "dotfiles"])
def test_a_control_socket_is_shared_between_commands_and_not_with_the_user(dev, forge, is_symlink):
    make_key(dev, forge), know_host(dev, forge), check_out(dev, REMOTE)
    dev.write("~/.ssh/config", "Host *\n ControlMaster auto\n ControlPath ~/.ssh/cm-%r@%h:%p\n ControlPersist 60\n")
    if is_symlink:
        dev.sh("mkdir ~/dotfiles; mv ~/.ssh/config ~/dotfiles/ssh; ln -s ../dotfiles/ssh ~/.ssh/config")
    dev.sh("git fetch")
    session = dev.open_editor()
    session.run("git fetch")
    push_a_commit(session, forge)
    dev.sh("git fetch")
    assert forge.logins() == 2
    assert session.attempt("test -e ~/.s?h/cm-*").status == 1


def test_a_first_connection_adds_to_the_known_hosts(dev, forge):
    make_key(dev, forge)
    dev.write("~/.ssh/config", "StrictHostKeyChecking accept-new\n")
    dev.open_editor().run(f"git clone {REMOTE} app")
    assert dev.path("app/README").read_text() == "first\n"
    assert forge.host_key.split()[1] in dev.sh("ssh-keygen -F ssh.corp.test")


@pytest.mark.parametrize("has_agent", [False, True], ids=["no-agent", "own-agent"])
def test_a_key_with_a_passphrase_gets_a_notice_whose_command_unlocks_it(dev, forge, has_agent):
    make_key(dev, forge, passphrase="made up"), know_host(dev, forge), check_out(dev, REMOTE)
    if has_agent:
        start_users_agent(dev)
    session = dev.open_editor()
    refused = session.attempt("git fetch")
    assert refused.status and not refused.questions and "passphrase" in refused.notices, refused
    typist = dev.install("type-passphrase", "#!/bin/sh\necho made up\n")
    dev.sh(f"export SSH_ASKPASS={typist} SSH_ASKPASS_REQUIRE=force; {refused.suggested_command}")
    push_a_commit(session, forge)


@pytest.mark.parametrize("helper", ["store", "cache"])
def test_clone_and_push_over_https_with_a_credential_helper(dev, forge, domain, helper):
    dev.sh(f"git config --global credential.helper {helper}")
    dev.sh(f"echo url=https://{GIT_LOGIN}@git.{domain} | git credential approve")
    session = dev.open_editor()
    assert session.run(f"git clone -q https://git.{domain}/app.git app") == ""
    # Past a megabyte, git sends a push in chunks.
    dev.sh("cd app; head -c 2000000 /dev/urandom > data; git add data")
    push_a_commit(session, forge, "app")
