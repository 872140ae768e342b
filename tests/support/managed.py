"""A managed machine in a temporary folder: a root-owned install and data folder, and users with made-up ids."""

import json
import os
import shlex
import subprocess

from tests.support.rig import Rig, free_port

POLICY = """\
deployment_mode: managed_enterprise
gateway: {{api_port: {port}}}
acp:
  enabled: true
  default_profile: team
  profiles:
    team: {{mode: {mode}, allowed_clients: [zed], allowed_agents: [{agents}]}}
"""


class Machine:
    def __init__(self, root, bin_dir):
        self.root, self.bin_dir, self.data_dir, self.port = root, bin_dir, root / "machine", free_port()
        self.data_dir.mkdir(mode=0o700)
        self.env = {"PATH": f"{bin_dir}:{os.defpath}", "HOME": str(root), "DEFENSECLAW_HOME": str(self.data_dir)}
        self.set_policy()

    def set_policy(self, mode="action", agents="kiro, devin"):
        (self.data_dir / "config.yaml").write_text(POLICY.format(port=self.port, mode=mode, agents=agents))

    def argv(self, verb, user, agent="kiro", profile="team"):
        who = ["--uid", user.uid, "--gid", user.uid, "--user-home", user.home]
        words = [
            "defenseclaw-gateway",
            "enterprise",
            "acp",
            verb,
            *who,
            "--client",
            "zed",
            "--agent",
            agent,
            "--profile",
            profile,
            "--json",
        ]
        return list(map(str, words))

    def run(self, argv):
        done = subprocess.run(
            argv.split() if isinstance(argv, str) else argv, env=self.env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def admin(self, verb, user, **selectors):
        done = self.run(self.argv(verb, user, **selectors))
        result = json.loads(done.stdout)
        assert result["ok"] == (done.returncode == 0)
        return result


class User(Rig):
    """A rig whose commands run under another uid."""

    def __init__(self, machine, uid):
        (home := machine.root / f"user-{uid}").mkdir(mode=0o700)
        super().__init__(home, bin_dir=machine.bin_dir)
        self.uid, self.identity = uid, {"user": uid, "group": uid, "extra_groups": []}
        self.config.unlink()
        self.install("devin")
        os.chmod(os.path.dirname(self.address), 0o755), os.chmod(self.address, 0o777)
        for path in home, *home.rglob("*"):
            os.chown(path, uid, uid)

    def complete(self, enrollment, *flags, status=0):
        return self.run("env", *shlex.split(enrollment["next"]), *flags, status=status)
