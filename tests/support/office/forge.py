"""The git host's repositories, and its real sshd."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.office.machine import GIT, REPOSITORIES, SERVERS, WORLD, sh
from tests.support.rig import wait_for

_LOG = WORLD / "sshd.log"


class Forge:
    """Starts with one repository, `app.git`, and no keys."""

    def __init__(self):
        shutil.rmtree(REPOSITORIES, ignore_errors=True)
        REPOSITORIES.mkdir()
        os.chown(REPOSITORIES, GIT["user"], GIT["group"])
        self._sh(
            "git init -qb main seed; cd seed; echo first > README; git add .\n"
            "git -c user.name=dev -c user.email=dev@corp.test commit -qm first; git clone -q --bare . ../app.git\n"
            "git bundle create -q ../app.bundle main"
        )
        self.host_key = (WORLD / "host_key.pub").read_text()
        self._earlier_logins = _LOG.read_text().count("Accepted publickey")

    def _sh(self, script):
        return sh(script, cwd=REPOSITORIES, env={"PATH": os.defpath}, **GIT)

    def git(self, arguments):
        return self._sh(f"git -C app.git {arguments}")

    def authorize(self, public_key):
        with (REPOSITORIES / "authorized_keys").open("a") as keys:
            keys.write(public_key)

    def logins(self):
        return _LOG.read_text().count("Accepted publickey") - self._earlier_logins


@contextmanager
def sshd():
    Path("/run/sshd").mkdir()
    sh(f"ssh-keygen -qt ed25519 -N '' -f {WORLD}/host_key")
    (config := WORLD / "sshd_config").write_text(
        f"ListenAddress {SERVERS}:22\nListenAddress {SERVERS}:2222\nHostKey {WORLD}/host_key\n"
        "AuthorizedKeysFile authorized_keys\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    _LOG.touch()
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", config, "-E", _LOG]) as server:
        try:
            wait_for(lambda: _LOG.read_text().count("Server listening") == 2)
            yield
        finally:
            server.terminate()
