"""opencode asks for nothing by default. Its rules are (tool, pattern, permission), and the last that matches wins.

The rules go on each primary agent, not in OPENCODE_PERMISSION. There they would undo the plan agent's ban on edits,
and hang every subagent, whose questions opencode never sends to the editor.
"""

import fnmatch
import functools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from defenseclaw_engine.agents.adapter import Arrangement, Permission
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.json_values import Json, as_object, objects_in
from defenseclaw_engine.base.paths import absolute
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.launchers import package_version
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.workspace import Workspace

Rule = tuple[str, str, Any]

_TOOL_OF_KIND = {"execute": "bash", "edit": "edit", "read": "read", "search": "grep"}
_STOCK: Json = {"*": "allow", "read": {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}}
_STOCK_PLAN: Json = {"edit": {"*": "deny", "*plans/*.md": "allow"}}
_FILE_NAMES = ("opencode.json", "opencode.jsonc")
_CONTENT = "OPENCODE_CONFIG_CONTENT"


def arrange(arranged: Arrangement, cwd: str) -> None:
    env = dict(arranged.env)
    config = _Config(env, cwd)
    # Our rules outrank the user's, so they are added only where all of theirs could be read.
    if config.has_newer_rules or is_newer(arranged.argv[0]):
        return
    asking = {
        # A key that no user writes is merged in last, and so wins. The star makes it match the tool all the same.
        name: {"permission": {f"{tool}*": _asking(config.rules(name, tool)) for tool in _TOOL_OF_KIND.values()}}
        for name in config.primary_agents
    }
    arranged.env[_CONTENT] = json.dumps(_merged(_parsed(_CONTENT, env.get(_CONTENT, "").encode()), {"agent": asking}))
    configs = {cwd: config}

    def own_settings(workspace: Workspace, mode: str, intent: Intent, programs: list[str]) -> Permission:
        tool, agent = _TOOL_OF_KIND.get(intent.kind), mode or "build"
        if tool is None or agent not in asking:
            return "ask"
        # A session in another project has other rules, which ours must not have loosened.
        if workspace.cwd not in configs:
            configs[workspace.cwd] = _Config(env, workspace.cwd)
        here = configs[workspace.cwd]
        paths = [
            os.path.relpath(absolute(path, workspace.cwd, workspace.home), here.root)
            for path in intent.reads + intent.writes
        ]
        subjects = (programs if tool == "bash" else paths) or ["*"]
        said = {_decide(here.rules(agent, tool), subject) for subject in subjects}
        if here.has_newer_rules:
            said |= {"ask", *(_decide(here.newer_rules(agent, tool), subject) for subject in subjects)}
        return "deny" if "deny" in said else "allow" if said == {"allow"} else "ask"

    arranged.own_settings = own_settings


def is_newer(launcher: str) -> bool:
    return package_version(Path(launcher)).partition(".")[0] not in ("", "0", "1")


def _asking(rules: list[Rule]) -> dict[str, str]:
    ordered: dict[str, str] = {}
    for _, pattern, permission in rules:
        ordered.pop(pattern, None)
        ordered[pattern] = "deny" if permission == "deny" else "ask"
    return ordered


def _matches(text: str, wildcard: str) -> bool:
    # "git *" also matches a bare "git".
    return any(fnmatch.fnmatchcase(text, glob.replace("[", "[[]")) for glob in {wildcard, wildcard.removesuffix(" *")})


def _decide(rules: list[Rule], subject: str) -> Any:
    return next((said for _, pattern, said in reversed(rules) if _matches(subject, os.path.expanduser(pattern))), "ask")


class _Config:
    """The layers that opencode merges, in its order."""

    def __init__(self, env: Mapping[str, str], cwd: str) -> None:
        upwards = [Path(cwd), *Path(cwd).parents]
        self.root = next((folder for folder in upwards if os.path.exists(folder / ".git")), upwards[-1])
        upwards = [] if env.get("OPENCODE_DISABLE_PROJECT_CONFIG") else upwards[: upwards.index(self.root) + 1]
        own = Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        extra = [folder / ".opencode" for folder in (*upwards, Path.home())]
        extra += map(Path, filter(None, [env.get("OPENCODE_CONFIG_DIR")]))
        files = [own / name for name in ("config.json", *_FILE_NAMES)]
        files += map(Path, filter(None, [env.get("OPENCODE_CONFIG")]))
        files += [folder / name for folder in (*reversed(upwards), *extra) for name in _FILE_NAMES]
        managed = [
            Path(folder, name)
            for folder in ("/etc/opencode", "/Library/Application Support/opencode")
            for name in _FILE_NAMES
        ]
        layers = [_parsed(path, read_bytes(path)) for path in files]
        layers += [
            _parsed(_CONTENT, env.get(_CONTENT, "").encode()),
            *(_parsed(path, read_bytes(path)) for path in managed),
        ]
        layers.append({"permission": _parsed("OPENCODE_PERMISSION", env.get("OPENCODE_PERMISSION", "").encode())})
        self._layers, self._config = layers, functools.reduce(_merged, layers)
        self._agents = _merged(as_object(self._config.get("agent")), as_object(self._config.get("mode")))
        self._folders = [own, *extra]

    @property
    def has_newer_rules(self) -> bool:
        """In the form of opencode 2, or under its names for tools."""
        sections = [self._config, *map(as_object, self._agents.values())]
        keys = {key for section in sections for key in (*section, *as_object(section.get("permission")))}
        return not keys.isdisjoint(("permissions", "agents", "policies", "write", "patch", "apply_patch"))

    def newer_rules(self, agent: str, tool: str) -> list[Rule]:
        sections = [*self._layers, *(as_object(as_object(layer.get("agents")).get(agent)) for layer in self._layers)]
        listed = [rule for section in sections for rule in objects_in(section.get("permissions"))]
        rules = [(str(rule.get("action")), str(rule.get("resource", "*")), rule.get("effect")) for rule in listed]
        return [rule for rule in rules if _matches("shell" if tool == "bash" else tool, rule[0])]

    @property
    def primary_agents(self) -> list[str]:
        modes = {"build": "primary", "plan": "primary", **dict.fromkeys(as_object(self._config.get("mode")), "primary")}
        modes |= {name: agent["mode"] for name, agent in self._agents.items() if "mode" in as_object(agent)}
        for file in (file for folder in self._folders for file in folder.glob("agent*/*.md")):
            header = (read_bytes(file) or b"").decode(errors="replace").partition("\n---")[0]
            declared = re.search(r"^mode:\W*(\w+)", header, re.MULTILINE)
            # Rules in a Markdown header are not read, so they could not be kept. Such an agent is left alone.
            has_rules = re.search(r"^(?:permission|tools):", header, re.MULTILINE)
            modes[file.stem] = "" if has_rules else declared[1] if declared else modes.get(file.stem, "")
        return [name for name, mode in modes.items() if mode == "primary"]

    def rules(self, agent: str, tool: str) -> list[Rule]:
        own = [_permissions(self._config), _permissions(as_object(self._agents.get(agent)))]
        layers = [_STOCK, _STOCK_PLAN if agent == "plan" else {}, *own]
        return [rule for layer in layers for rule in _flattened(layer) if _matches(tool, rule[0])]


def _permissions(section: Json) -> Json:
    """With the older `tools` switches, which come first."""
    switches = as_object(section.get("tools")).items()
    older = {"edit" if tool in ("write", "patch") else tool: "allow" if on else "deny" for tool, on in switches}
    given = section.get("permission")
    return _merged(older, {"*": given} if isinstance(given, str) else as_object(given))


def _flattened(permissions: Json) -> Iterator[Rule]:
    for tool, said in permissions.items():
        yield from (
            (tool, pattern, each) for pattern, each in (said if isinstance(said, dict) else {"*": said}).items()
        )


def _parsed(name: Path | str, data: bytes | None) -> Json:
    layer: Json = dict(Settings(Path(name), data).document.value)
    if isinstance(layer.get("permission"), str):
        layer["permission"] = {"*": layer["permission"]}
    return layer


def _merged(base: Json, over: Json) -> Json:
    both = {
        key: _merged(base[key], value)
        for key, value in over.items()
        if isinstance(value, dict) and as_object(base.get(key))
    }
    return base | over | both
