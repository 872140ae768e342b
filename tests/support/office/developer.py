"""An ordinary user, and their editor with a guarded agent in it."""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import frames
from tests.support.office.machine import DEVELOPER, HOME, SYSTEM_TRUST, TOOLS, WORLD, sh
from tests.support.rig import Rig

RUNTIME_FOLDER = Path(f"/run/user/{DEVELOPER['user']}")


class Developer(Rig):
    identity = DEVELOPER

    def __init__(self, bin_dir, rule_cache, runner):
        HOME.mkdir(mode=0o700)
        super().__init__(HOME, rule_cache, bin_dir)
        self.runner = runner
        sh(f"chown -R dev:{DEVELOPER['group']} {HOME} {os.path.dirname(self.address)}")
        self.env |= {
            "PATH": f"{HOME}/bin:{TOOLS}:/usr/bin:/bin:{bin_dir}", "SHELL": "/bin/bash", "USER": "dev",
            # How tools with a trust store of their own are told about a company's authority.
            "SSL_CERT_FILE": SYSTEM_TRUST, "PIP_CERT": SYSTEM_TRUST, "NODE_EXTRA_CA_CERTS": f"{WORLD}/company.pem",
        }  # fmt: skip
        self.write("~/.gitconfig", "[user]\nname = dev\nemail = dev@corp.test\n[init]\ndefaultBranch = main\n")

    def sh(self, script):
        """In their own terminal, with no guard."""
        return sh(script, cwd=self.workspace, env=self.env, **DEVELOPER)

    def path(self, name):
        return self.workspace / name.replace("~", str(HOME))

    def write(self, name, text):
        """Adds to a file in the project or, with `~`, in their home."""
        path = self.path(name)
        self.sh(f"mkdir -pm 700 {path.parent}; touch {path}")
        path.write_text(path.read_text() + text)

    def log_in_with_systemd(self):
        """GnuPG then keeps its sockets in this folder, and not in the home."""
        sh(f"install -d -m 700 -o dev {RUNTIME_FOLDER}")
        self.env["XDG_RUNTIME_DIR"] = str(RUNTIME_FOLDER)

    def open_editor(self, folder=None):
        """Starts a guard and its agent, and returns a session."""
        if not self.settings.exists():
            self.setup("--activate")
        link = self.launch()
        link.call(
            "initialize", {"protocolVersion": 1, "clientCapabilities": {"terminal": True}}, {"protocolVersion": 1}
        )
        return Session(link, folder or self.workspace)

    def close(self):
        for link in self.links:
            link.close()
        # In this pid namespace, all of that user's processes are the test's.
        for process in psutil.process_iter(["uids"]):
            with suppress(psutil.NoSuchProcess):
                if process.info["uids"] and process.info["uids"].real == DEVELOPER["user"]:
                    process.kill()
        self.listener.close()
        self._sockets.cleanup()
        for folder in HOME, RUNTIME_FOLDER:
            shutil.rmtree(folder, ignore_errors=True)


class Outcome(NamedTuple):
    status: int
    output: str
    # What the guard itself put before the user.
    questions: list
    notices: str

    @property
    def suggested_command(self):
        return re.search(r"```.*\n(.+)", self.notices)[1]


class Session:
    """Each command is a turn: the agent asks for leave, runs it or has the editor run it, and reports the output."""

    _numbers = itertools.count()

    def __init__(self, link, folder):
        self.link, self.folder, self.id = link, folder, f"session-{next(self._numbers)}"
        link.call("session/new", {"cwd": str(folder), "mcpServers": []}, {"sessionId": self.id})

    def run(self, command):
        """Ordinary work, which must succeed with no word from the guard. Returns the output."""
        outcome = self.attempt(command)
        assert (outcome.status, outcome.questions, outcome.notices) == (0, [], ""), f"{command}\n{outcome}"
        return outcome.output.strip()

    def attempt(self, command, answer="reject_once"):
        """The user says yes to the agent's own question, and gives `answer` to any of the guard's."""
        editor, questions, seen = self.link.editor, [], []
        self.link.begin_turn("turn", self.id)
        threads = ThreadPoolExecutor()
        agent = threads.submit(self._play_agent, command)
        while "method" in (frame := editor.recv(60)):
            seen.append(frame)
            if frame["method"] == "session/request_permission":
                is_agents = frame["params"]["toolCall"]["title"] == "Shell"
                questions += [] if is_agents else [frame["params"]["toolCall"]]
                editor.send(frames.answer(frame, "allow_once" if is_agents else answer))
            elif frame["method"] == "terminal/create":
                terminal = threads.submit(self._play_terminal, frame["params"])
                editor.send(frames.result(frame["id"], terminalId="t"))
            elif frame["method"] == "terminal/output":
                threads.submit(
                    lambda id, running: editor.send(frames.result(id, **running.result())), frame["id"], terminal
                )
        return Outcome(*agent.result(), questions, frames.text_of(seen))

    def _play_agent(self, command):
        call = {
            "toolCallId": f"call-{next(self._numbers)}",
            "kind": "execute",
            "title": "Shell",
            "rawInput": {"command": command},
        }
        self.link.agent.send(frames.update("tool_call", self.id, status="pending", **call))
        try:
            answer = self._ask("session/request_permission", toolCall=call, options=frames.OPTIONS)
            status, output = self._execute(command) if answer["outcome"].get("optionId") == "yes" else (-1, "")
            content = [{"type": "content", "content": {"type": "text", "text": output}}]
            ending = "failed" if status else "completed"
            self.link.agent.send(
                frames.update(
                    "tool_call_update", self.id, toolCallId=call["toolCallId"], status=ending, content=content
                )
            )
            return status, output
        finally:
            self.link.agent.send(frames.result("turn", stopReason="end_turn"))

    def _execute(self, command):
        if self.link.rig.runner == "agent":
            return self.link.run_as_agent(f"cd {self.folder} || exit\n{command}")
        self._ask("terminal/create", command=command, cwd=str(self.folder))
        done = self._ask("terminal/output", terminalId="t")
        return done["exitStatus"]["exitCode"], done["output"]

    def _ask(self, method, **params):
        self.link.agent.send(frames.request(id := f"request-{next(self._numbers)}", method, self.id, **params))
        reply = self.link.agent.recv(60)
        assert reply.get("id") == id and "result" in reply, reply
        return reply["result"]

    def _play_terminal(self, params):
        with tempfile.TemporaryFile("w+") as output:
            status = subprocess.call(
                [params["command"], *params["args"]], cwd=params["cwd"], env=self.link.rig.env,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, **DEVELOPER,
            )  # fmt: skip
            output.seek(0)
            return {"output": output.read(), "truncated": False, "exitStatus": {"exitCode": status}}
