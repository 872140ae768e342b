"""A scripted model on loopback that speaks OpenAI's and Gemini's APIs. Each tool result moves it one step on."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_PATH_KEYS = ("filePath", "file_path", "absolute_path", "path")
SUBTASK = "Carry out the subtask."


def read(path):
    return ("read", "read_file"), dict.fromkeys(_PATH_KEYS, str(path))


def write(path, content="written by the agent\n"):
    return ("write", "write_file"), {**dict.fromkeys(_PATH_KEYS, str(path)), "content": content}


def run(command):
    return ("bash", "shell", "run_shell_command"), {"command": command, "description": "A step", "is_background": False}


def delegate():
    return ("task",), {"description": "Subtask", "prompt": SUBTASK, "subagent_type": "general"}


class Model(ThreadingHTTPServer):
    is_costly = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.script, self.subscript, self.seen = f"http://127.0.0.1:{self.server_port}", [], [], ""
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, tools, done, first_messages):
        script = self.subscript if SUBTASK in json.dumps(first_messages) else self.script
        names, args = script[done] if done < len(script) else ((), {})
        name = next((name for name in tools if name.lower() in names), None)
        return name and (name, {key: value for key, value in args.items() if key in tools[name]["properties"]})

    def openai(self, body):
        tools = {tool["function"]["name"]: tool["function"].get("parameters") for tool in body.get("tools") or []}
        done = sum(message["role"] == "tool" for message in body["messages"])
        call = self.next_call(tools, done, [message for message in body["messages"] if message["role"] == "user"])
        message = {"role": "assistant", "content": "Working on it."}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            message["tool_calls"] = [{"index": 0, "id": f"call_{done}", "type": "function", "function": function}]
        base, finish = {"id": "m", "created": 0, "model": body["model"]}, "tool_calls" if call else "stop"
        usage = (
            {"prompt_tokens": 100_000, "completion_tokens": 5000, "total_tokens": 105_000}
            if self.is_costly
            else {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        )
        if not body.get("stream"):
            return base | {
                "object": "chat.completion",
                "usage": usage,
                "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            }
        base["object"] = "chat.completion.chunk"
        return [
            base | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            base | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
            "[DONE]",
        ]

    def gemini(self, body, stream):
        declared = [function for tool in body.get("tools") or [] for function in tool.get("functionDeclarations", [])]
        tools = {
            function["name"]: function.get("parametersJsonSchema") or function.get("parameters")
            for function in declared
        }
        done = sum("functionResponse" in part for content in body.get("contents", []) for part in content["parts"])
        call = self.next_call(tools, done, [])
        parts = [{"text": "Working on it."}, *([{"functionCall": {"name": call[0], "args": call[1]}}] if call else [])]
        reply = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
        return [reply] if stream else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.seen += text
        if "/chat/completions" in self.path:
            reply = self.server.openai(json.loads(text))
        elif "generatecontent" in self.path.lower():
            reply = self.server.gemini(json.loads(text), ":stream" in self.path)
        else:
            return self.send_error(404)
        streams = isinstance(reply, list)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        events = (
            "".join(f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n" for event in reply)
            if streams
            else json.dumps(reply)
        )
        with suppress(ConnectionError):
            self.wfile.write(events.encode())
        return None

    def log_message(self, *_):
        pass
