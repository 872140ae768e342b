"""A scripted model that speaks every format. Each tool result moves it one step on."""

import gzip
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_formats import Answer, as_stream, format_at

_PATH_KEYS = ("filePath", "file_path", "absolute_path", "path")
SUBTASK = "Carry out the subtask."
# In a step, the last value that the model was shown as TOKEN=<value>.
SEEN = "{seen}"


def read(path):
    names = "read", "read_file", "readfile", "view", "shell"
    return names, {**dict.fromkeys(_PATH_KEYS, str(path)), "command": f"cat {path}"}


def write(path, content="written by the agent\n", old=""):
    added = "".join(f"+{line}\n" for line in content.splitlines())
    change = f"Update File: {path}\n@@\n-{old}" if old else f"Add File: {path}"
    texts = {"content": content, "file_text": content, "old_str": old, "new_str": content, "overwrite": True}
    names = "write", "write_file", "writefile", "edit" if old else "create", "apply_patch"
    return names, {
        **dict.fromkeys(_PATH_KEYS, str(path)),
        **texts,
        "input": f"*** Begin Patch\n*** {change}\n{added}*** End Patch",
    }


def run(command):
    return ("bash", "shell", "run_shell_command"), {"command": command, "description": "A step", "is_background": False}


def delegate():
    return ("task",), {"description": "Subtask", "prompt": SUBTASK, "subagent_type": "general"}


def _objects_in(node):
    if type(node) is dict:
        yield node
    for child in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from _objects_in(child)


def _tools_in(body):
    """Each with the names of its parameters."""
    offered = [
        node
        for holder in _objects_in(body)
        for node in _objects_in(holder.get("tools"))
        if type(node.get("name")) is str
    ]
    schemas = ("parameters", "parametersJsonSchema", "input_schema")
    return {
        tool["name"]: next((tool[key] for key in schemas if key in tool), {}).get("properties", {}) for tool in offered
    }


def _results_in(body):
    history = body.get("messages") or body.get("input") or body.get("contents")
    kinds = "tool_result", "function_call_output", "custom_tool_call_output"
    return [
        n for n in _objects_in(history) if n.get("role") == "tool" or n.get("type") in kinds or "functionResponse" in n
    ]


class Model(ThreadingHTTPServer):
    usage = (10, 5, 0)
    compresses = False
    codex_options = {}

    def __init__(self, host="127.0.0.1", tls=None, name=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://{name or host}:{self.server_port}"
        self.script, self.subscript, self.requests, self.tokens_served = [], [], [], 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass

    @property
    def seen(self):
        return "".join(request.body.decode(errors="replace") for request in self.requests)

    def answer(self, body):
        tools, results = _tools_in(body), _results_in(body)
        is_subtask = any(SUBTASK in json.dumps(node) for node in _objects_in(body) if node.get("role") == "user")
        script = self.subscript if is_subtask else self.script
        names, args = script[len(results)] if len(results) < len(script) else ((), {})
        seen = ["", *re.findall(r'TOKEN=([^\s\\"]+)', json.dumps(results))][-1]
        args = json.loads(json.dumps(args).replace(SEEN, seen))
        name = next((name for wanted in names for name in tools if name.lower() == wanted), None)
        calls = [(name, {key: value for key, value in args.items() if key in tools[name]})] if name else []
        # Codex has one tool, which runs JavaScript that calls the others. Its request for a title has it too.
        if names and "exec" in tools and "format" not in body.get("text", {}):
            tool, given = (
                ("apply_patch", args["input"]) if "input" in args else ("exec_command", {"cmd": args["command"]})
            )
            given = given if "input" in args else given | self.codex_options
            calls = [("exec", f"text(await tools.{tool}({json.dumps(given)}))")]
        return Answer(calls=calls, model=body.get("model", "gemini-2.5-flash"), usage=self.usage, step=len(results))


class Received:
    def __init__(self, handler):
        self.path, self.headers = handler.path, handler.headers
        self.body = handler.rfile.read(int(self.headers["Content-Length"] or 0))


class _Handler(BaseHTTPRequestHandler):
    # Otherwise each answer's body waits 40 ms for the acknowledgement of its headers.
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.server.requests.append(Received(self))
        self.send_response(404 if "/v1" in self.path else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_POST(self):
        self.server.requests.append(request := Received(self))
        if not (format := format_at(self.path)):
            return self.send_error(404)
        body = json.loads(gzip.decompress(request.body) if self.headers["Content-Encoding"] else request.body)
        answer, is_stream = self.server.answer(body), body.get("stream") or ":stream" in self.path
        self.server.tokens_served += sum(answer.usage)
        data = b"".join(as_stream(format(answer, True))) if is_stream else json.dumps(format(answer, False)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        if self.server.compresses:
            self.send_header("Content-Encoding", "gzip")
            data = gzip.compress(data)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(data)
        return None

    def log_message(self, *_):
        pass
