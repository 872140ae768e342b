"""The machine: its users, its names for other hosts, its authorities and its installed programs."""

import os
import shutil
import ssl
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support.install import ROOT, install

WORLD = Path("/srv")
HOME, TOOLS, REPOSITORIES = WORLD / "dev", WORLD / "tools", WORLD / "git"
DEVELOPER, GIT = ({"user": uid, "group": uid, "extra_groups": []} for uid in (61001, 61002))
SERVERS = "192.0.2.10"
# The machine can look up names in the first domain. Only the company's proxy knows the second.
NEAR, FAR = "corp.test", "internet.test"
NAMES = ("npm", "pypi", "git", "docs", "db", "ssh", "jump", "proxy")
SYSTEM_TRUST = "/etc/ssl/certs/ca-certificates.crt"


def sh(script, **options):
    done = subprocess.run(
        ["bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60, **options
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def append(path, text):
    """In this mount namespace only."""
    (copy := WORLD / Path(path).name).write_text(Path(path).read_text() + text)
    sh(f"mount --bind {copy} {path}")


def furnish():
    os.umask(0o022)
    sh(f"ip link set lo up; ip address add {SERVERS}/32 dev lo")
    sh(f"mount -t tmpfs -o mode=755 tmpfs {WORLD}; mount -t tmpfs -o mode=755 tmpfs /run")
    # Before /tmp is covered: on a fresh machine, uv is installed there.
    TOOLS.mkdir()
    for name in "uv", "uvx":
        shutil.copy(Path(os.environ["WORKING_DAY_UV"]).with_name(name), TOOLS)
    if not ROOT.is_relative_to("/tmp"):
        sh("mount -t tmpfs tmpfs /tmp")
    users = {"dev": (DEVELOPER["user"], HOME), "forge": (GIT["user"], REPOSITORIES)}
    append("/etc/passwd", "".join(f"{name}:*:{uid}:{uid}::{home}:/bin/sh\n" for name, (uid, home) in users.items()))
    append("/etc/hosts", f"\n{SERVERS} {' '.join(f'{name}.{NEAR}' for name in NAMES)}\n")


def install_product(wheel):
    """Root's, on the system's interpreter. Returns the folder of its commands."""
    python = f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}"
    commands, site = install(wheel, WORLD / "product", python)
    # Other users may not be able to enter the checkout.
    sh(f"mkdir {WORLD}/borrowed; mount --bind {sysconfig.get_path('purelib')} {WORLD}/borrowed")
    (site / "borrowed.pth").write_text(f"{WORLD}/borrowed")
    # Only root can save their bytecode.
    sh(
        f"{commands}/python -c 'import defenseclaw_gateway.service, defenseclaw_tui.cli, defenseclaw_guard.launcher, psycopg'"
    )
    return commands


class Authority:
    def __init__(self, name, *domains):
        self.certificate, self._hosts = WORLD / f"{name}.pem", WORLD / f"{name}-hosts"
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        sh(
            f"{new} -subj /CN={name} -addext keyUsage=keyCertSign -keyout {name}.key -out {self.certificate}\n"
            f"{new} -subj /CN=hosts -CA {self.certificate} -CAkey {name}.key -addext basicConstraints=CA:FALSE"
            f" -addext subjectAltName={','.join(f'DNS:*.{domain}' for domain in domains)}"
            f" -keyout {self._hosts}.key -out {self._hosts}.pem",
            cwd=WORLD,
        )

    def serving(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{self._hosts}.pem", f"{self._hosts}.key")
        return context

    def trusting(self):
        return ssl.create_default_context(cafile=self.certificate)
