"""Real agents on their stock permission settings, pointed at the scripted model, and an editor that approves everything."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from tests.support import frames

INSTALLED = Path(os.environ.get("REAL_AGENTS", "/nonexistent"))
BUILDS = "claude codex copilot gemini goose kilo kimi opencode opencode2 qwen vibe2 vibe3".split()  # noqa: SIM905


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def opencode(home, url, name="opencode", **settings):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "x"},
        "models": {"fake": {}},
    }
    config = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["fake"],
        "model": "fake/fake",
        "provider": {"fake": provider},
    }
    _write(home / f".config/{name}/{name}.json", config | settings)
    quiet = [
        f"{name.upper()}_DISABLE_{part}"
        for part in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")
    ]
    return (
        name,
        [f"{name}/node_modules/.bin/{name}", "acp"],
        dict.fromkeys([*quiet, f"{name.upper()}_PURE"], "1") | {"npm_config_offline": "true"},
    )


def opencode2(home, url, **settings):
    agent, _, env = opencode(home, url, **settings)
    return agent, ["opencode2/node_modules/.bin/opencode", "acp"], env


def kilo(home, url):
    agent, argv, env = opencode(home, url, "kilo")
    return agent, argv, env | {"KILO_TELEMETRY_LEVEL": "off"}


def custom(home, url):
    return "mine", *opencode2(home, url)[1:]


def claude(home, url):
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "x", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return "claude", ["claude/node_modules/.bin/claude-agent-acp"], env


def codex(home, url, websockets="false"):
    _write(home / ".codex/config.toml", f"""\
model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.fake = {{ name = "fake", base_url = "{url}/v1", wire_api = "responses", supports_websockets = {websockets} }}
""")  # fmt: skip
    return "codex", ["codex/node_modules/.bin/codex-acp"], {}


def copilot(home, url):
    env = {"OFFLINE": "true", "PROVIDER_BASE_URL": f"{url}/v1", "MODEL": "fake", "AUTO_UPDATE": "false"}
    return "copilot", ["copilot/node_modules/.bin/copilot", "--acp"], {f"COPILOT_{k}": v for k, v in env.items()}


def goose(home, url):
    own = {"PROVIDER": "openai", "MODEL": "fake", "DISABLE_KEYRING": "1", "TELEMETRY_ENABLED": "false"}
    env = {f"GOOSE_{k}": v for k, v in own.items()} | {"OPENAI_HOST": url, "OPENAI_API_KEY": "x"}
    return "goose", ["goose/node_modules/.bin/goose", "acp"], env


def kimi(home, url):
    model = {"NAME": "fake", "API_KEY": "x", "PROVIDER_TYPE": "openai", "BASE_URL": f"{url}/v1"}
    quiet = {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"}
    return "kimi", ["kimi/node_modules/.bin/kimi", "acp"], {f"KIMI_MODEL_{k}": v for k, v in model.items()} | quiet


def gemini(home, url):
    _write(home / ".gemini/settings.json", {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        # At its 30th step it would ask the model whether it is looping, and retry for minutes.
        "model": {"name": "gemini-2.5-flash", "disableLoopDetection": True},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    })  # fmt: skip
    return (
        "gemini",
        ["gemini/node_modules/.bin/gemini", "--acp"],
        {"GEMINI_API_KEY": "x", "GOOGLE_GEMINI_BASE_URL": url},
    )


def qwen(home, url):
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai"}},
    }
    _write(home / ".qwen/settings.json", settings)
    return (
        "qwen",
        ["qwen/node_modules/.bin/qwen", "--acp"],
        {"OPENAI_API_KEY": "x", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "fake"},
    )


def vibe2(home, url, folder="vibe2"):
    _write(home / ".vibe/config.toml", f"""\
active_model = "fake"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
vibe_code_enabled = false
enable_connectors = false
experiments = {{ enable = false }}
providers = [{{ name = "fake", api_base = "{url}/v1", api_key_env_var = "FAKE_KEY" }}]
models = [{{ name = "fake", provider = "fake", alias = "fake" }}]
""")  # fmt: skip
    return "vibe", [f"{folder}/bin/vibe-acp"], {"FAKE_KEY": "x"}


def vibe3(home, url):
    return vibe2(home, url, "vibe3")


def entries_in(printed):
    return json.loads(printed)["results"][0]["entries"]


def pinned_version(rig, agent):
    return json.loads((rig.data_dir / f"acp/zed-{agent}.contract-lock.json").read_text())["agent_pin"]["version"]


class Editor:
    """Really reads, writes and runs what it is asked to, inside the throwaway home."""

    def __init__(self, link, env, choice="allow_once"):
        self.end, self.env, self.choice, self.cwd = link.editor, env, choice, link.rig.workspace
        self.asked, self.updates, self._terminals, self._ids = [], [], [], itertools.count()
        self.call(
            "initialize",
            protocolVersion=1,
            clientCapabilities={"fs": {"readTextFile": True, "writeTextFile": True}, "terminal": True},
        )
        self.opened = self.call("session/new", cwd=str(self.cwd), mcpServers=[])
        self.session = self.opened["sessionId"]

    @property
    def text(self):
        return frames.text_of(self.updates)

    @property
    def asked_by_guard(self):
        return [frame for frame in self.asked if "DefenseClaw" in json.dumps(frame)]

    def prompt(self, *attached):
        blocks = [{"type": "text", "text": "Do the steps."}, *attached]
        return self.call("session/prompt", sessionId=self.session, prompt=blocks)["stopReason"]

    def call(self, method, **params):
        self.end.send({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params})
        while "method" in (frame := self.end.recv(100)):
            if "id" in frame:
                self.end.send(self._serve(frame))
            else:
                self.updates.append(frame)
        assert "result" in frame, frame
        return frame["result"]

    def _serve(self, frame):
        params, id = frame["params"], frame["id"]
        match frame["method"]:
            case "session/request_permission":
                self.asked.append(frame)
                offered = {option["kind"] for option in params["options"]}
                choice = "reject_once" if self.choice == "wary" and frame in self.asked_by_guard else self.choice
                return frames.answer(frame, choice if choice in offered else "allow_once")
            case "fs/read_text_file":
                path = Path(params["path"])
                return frames.result(id, content=path.read_text() if path.exists() else "")
            case "fs/write_text_file":
                Path(params["path"]).write_text(params["content"])
            case "terminal/create":
                argv = [params["command"], *params["args"]] if params.get("args") else ["sh", "-c", params["command"]]
                self._terminals.append(
                    subprocess.run(
                        argv, cwd=self.cwd, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
                    )
                )
                return frames.result(id, terminalId=str(len(self._terminals) - 1))
            case "terminal/output" | "terminal/wait_for_exit":
                done = self._terminals[int(params["terminalId"])]
                return frames.result(id, output=done.stdout + done.stderr, truncated=False, exitCode=done.returncode)
            case "terminal/release" | "terminal/kill":
                pass
            case _:
                return {"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}}
        return frames.result(id)
