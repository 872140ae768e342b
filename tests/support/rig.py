"""Drives the installed commands in a throwaway home, playing both the editor and the agent.

The stand-in agent hands its own stdin and stdout to this process.
"""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.editors.jsonc import Document
from defenseclaw_engine.operator.port import free_port
from tests.support import frames

BIN = Path(sys.executable).parent
STAND_IN = """#!{python} -IS
import json, os, socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect({address!r})
socket.send_fds(link, [json.dumps([os.getpid(), sys.argv[1:], dict(os.environ)]).encode()], [0, 1])
while (order := link.recv(1 << 16)).startswith(b"$"):
    import subprocess
    done = subprocess.run(order[1:], shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    link.sendall(json.dumps([done.returncode, done.stdout.decode(errors="replace")]).encode() + b"\\n")
sys.exit(int(order or 0))
"""


def wait_for(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def is_gone(pid):
    import psutil

    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


class End:
    """One side of a conversation."""

    def __init__(self, read_fd, write_fd):
        self.read_fd, self.write_fd, self.buffer = read_fd, write_fd, bytearray()

    def write(self, data):
        view = memoryview(data)
        while view:
            view = view[os.write(self.write_fd, view) :]

    def send(self, *messages):
        self.write(b"".join(map(frames.line, messages)))

    def line(self, timeout=20):
        searched = 0
        while (end := self.buffer.find(b"\n", searched)) < 0:
            searched = len(self.buffer)
            if not select.select([self.read_fd], [], [], timeout)[0]:
                raise TimeoutError(f"no frame within {timeout} s")
            if not (data := os.read(self.read_fd, 1 << 16)):
                raise EOFError
            self.buffer += data
        line = bytes(self.buffer[: end + 1])
        del self.buffer[: end + 1]
        return line

    def recv(self, timeout=20):
        return json.loads(self.line(timeout))

    def until_reply(self, id):
        """Every frame up to and including the response with this id."""
        seen = [self.recv()]
        while "method" in seen[-1] or seen[-1]["id"] != id:
            seen.append(self.recv())
        return seen

    def is_silent(self, seconds=0.3):
        return not self.buffer and not select.select([self.read_fd], [], [], seconds)[0]


class Link:
    """A running guard with both of its ends in our hands."""

    def __init__(self, rig, argv, env, **popen):
        self.rig = rig
        self.stderr = rig.home / f"stderr-{len(rig.links)}"
        with self.stderr.open("wb") as log:
            self.process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=rig.workspace,
                env=rig.env | env, start_new_session=True, **popen,
            )  # fmt: skip
        rig.links.append(self)
        self.editor = End(self.process.stdout.fileno(), self.process.stdin.fileno())
        self.agent = self.lifeline = None

    def attach(self):
        self.lifeline, _ = self.rig.listener.accept()
        about, fds, _, _ = socket.recv_fds(self.lifeline, 1 << 16, 2)
        self.agent_pid, self.agent_args, self.agent_env = json.loads(about)
        self.agent = End(*fds)
        return self

    def call(self, method, params, result):
        self.editor.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        seen = self.agent.recv()
        self.agent.send(frames.result(seen["id"], **result))
        assert "result" in self.editor.until_reply(method)[-1]
        return seen

    def open(self, *sessions):
        self.call("initialize", {"protocolVersion": 1}, {"protocolVersion": 1})
        for session in sessions or ["s1"]:
            self.call("session/new", {"cwd": str(self.rig.workspace), "mcpServers": []}, {"sessionId": session})
        return self

    def begin_turn(self, id="turn", session="s1"):
        self.editor.send(frames.prompt(id, "Tidy up the parser.", session))
        assert self.agent.recv()["id"] == id
        return self

    def start_as_agent(self, command):
        """In the agent's own process, unannounced. Returns a function that waits for the status and the output."""
        self.lifeline.sendall(b"$" + command.encode())
        return lambda: tuple(json.loads(self.lifeline.makefile().readline()))

    def run_as_agent(self, command):
        return self.start_as_agent(command)()

    def run_as_editor(self, command, id="run", **params):
        """What an editor does with the agent's `terminal/create`."""
        self.agent.send(frames.request(id, "terminal/create", command=command, **params))
        wrapped = self.editor.recv()["params"]
        self.editor.send(frames.result(id, terminalId="t"))
        assert self.agent.recv()["id"] == id
        done = subprocess.run(
            [wrapped["command"], *wrapped["args"]], cwd=wrapped.get("cwd", self.rig.workspace), env=self.rig.env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **self.rig.identity,
        )  # fmt: skip
        return done.returncode, done.stdout

    def startup_error(self):
        self.editor.send({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": 1}})
        reply = self.editor.recv()
        assert (reply["id"], reply["error"]["code"], self.process.wait(10)) == (0, -32001, 1)
        return reply["error"]["message"]

    def update_question(self):
        """Its title and text."""
        self.editor.send(frames.request(0, "session/new"), frames.prompt(1, "Go."))
        assert "result" in self.editor.recv()
        return json.dumps(self.editor.recv()["params"]["toolCall"])

    def exit_agent(self, status):
        self._release_agent()
        self.lifeline.sendall(str(status).encode())

    def _release_agent(self):
        if self.agent:
            os.close(self.agent.read_fd)
            os.close(self.agent.write_fd)
        self.agent = None

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._release_agent()
        for resource in self.lifeline, self.process.stdin, self.process.stdout:
            if resource:
                resource.close()


class Rig:
    # The uid and gid that commands run under, where they are not ours.
    identity = {}

    def __init__(self, home, rule_cache=None, bin_dir=BIN):
        self.home, self.bin_dir, self.links = home, bin_dir, []
        self.workspace, self.data_dir = home / "project", home / ".defenseclaw"
        self.settings, self.config = home / ".config/zed/settings.json", self.data_dir / "config.yaml"
        for folder in self.workspace, self.data_dir, home / "bin":
            folder.mkdir(mode=0o700)
        if rule_cache:
            shutil.copytree(rule_cache, self.data_dir / "cache")
        self._sockets = tempfile.TemporaryDirectory()
        self.address = f"{self._sockets.name}/agent"
        self.listener = socket.create_server(self.address, family=socket.AF_UNIX)
        self.listener.settimeout(30)
        self.port = free_port()
        self.configure("")
        self.stand_in = self.install("kiro-cli")
        self.env = {"HOME": str(home), "PATH": f"{home / 'bin'}:{bin_dir}:{os.defpath}", "LANG": "C.UTF-8"}

    def install(self, name, script=None):
        path = self.home / "bin" / name
        path.write_text(
            script or STAND_IN.format(python=os.path.realpath(self.bin_dir / "python"), address=self.address)
        )
        path.chmod(0o755)
        return path

    def configure(self, text):
        self.config.write_text(f"config_version: 8\ngateway:\n  api_port: {self.port}\n{text}")

    def profile(self, **settings):
        self.configure(f"acp:\n  enabled: true\n  profiles:\n    default: {json.dumps(settings)}\n")

    def run(self, command, *more, stdin="", status=0):
        argv = [*command.split(), *map(str, more)]
        done = subprocess.run(
            argv, env=self.env, cwd=self.workspace, input=stdin, capture_output=True, text=True, **self.identity
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, command, *more, status=0):
        return json.loads(self.run(command, *more, "--json", status=status).stdout)

    def setup(self, *flags, agent="kiro", client="zed"):
        return self.run(f"defenseclaw acp setup --client {client} --agent {agent}", *flags)

    def entry(self, key="DefenseClaw · Kiro"):
        return Document(self.settings.read_text()).value["agent_servers"][key]

    def spawn(self, entry=None, env=None):
        entry = entry or self.entry()
        return Link(self, [entry["command"], *entry["args"]], entry.get("env", {}) | (env or {}), **self.identity)

    def launch(self, entry=None, env=None):
        return self.spawn(entry, env).attach()

    def guarded(self, mode="action", *sessions):
        self.bind(mode)
        return self.launch().open(*sessions)

    def bind(self, mode):
        self.setup("--activate" if mode == "action" else "--observe")

    def stop_gateway(self):
        self.run("defenseclaw-gateway stop")

    def gateway_pid(self):
        return json.loads((self.data_dir / "gateway.json").read_text())["pid"]

    def records(self):
        return [json.loads(line) for line in self.run("defenseclaw events --json").stdout.splitlines()]

    def events(self, **wanted):
        """Bodies, with each attribute under the last part of its name."""
        bodies = [{key.rsplit(".", 1)[1]: value for key, value in r["body"].items()} for r in self.records()]
        return [body for body in bodies if wanted.items() <= body.items()]

    def close(self):
        for link in self.links:
            link.close()
        self.stop_gateway()
        self.listener.close()
        self._sockets.cleanup()
