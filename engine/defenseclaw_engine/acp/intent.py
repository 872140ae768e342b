"""What a tool call, terminal request or MCP server would really do, from every shape that agents use."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from defenseclaw_engine.acp.frames import Json, as_text, objects_in

# Compared in lower case, without underscores.
_COMMAND_KEYS = {"command", "commands", "cmd", "commandline", "shellcommand", "fullcommand", "script"}
_FOLDER_KEYS = {"cwd", "workdir", "workingdir", "workingdirectory", "dirpath", "directory"}
_PATH_KEYS = {
    "path", "paths", "filepath", "filepaths", "absolutepath", "file", "files", "filename", "targetfile", "notebookpath",
    "source", "sourcepath", "destination", "destinationpath", "oldpath", "newpath", "movepath",
}  # fmt: skip
_NESTING_KEYS = {"arguments", "args", "input", "params", "parameters", "operations", "edits", "files", "changes"}
_PATCH_KEYS = {"patch", "patchtext", "input"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_TITLE_LABEL = re.compile(r"\A(?:(?:Run(?:ning)?|Execut(?:e|ing))(?: command)?:? |(?i:bash|shell|terminal): |\$ )")
WRITING_KINDS = ("edit", "delete", "move")
_READING_KINDS = ("read", "search")
_MAX_NESTING = 4


@dataclass(slots=True)
class Intent:
    kind: str = ""
    commands: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    cwd: str = ""
    # A title may be the command or may only describe it.
    command_is_title: bool = False

    @property
    def subjects(self) -> set[tuple[str, str]]:
        groups = ("run", self.commands), ("read", self.reads), ("write", self.writes)
        return {(verb, subject) for verb, subjects in groups for subject in subjects}


def command_lines(command: object, args: object = None) -> list[str]:
    """The shell lines that a command and its arguments can amount to."""
    if type(command) is list:
        return [shlex.join(map(str, command))] if command else []
    if type(command) is not str or not command.strip():
        return []
    if type(args) is not list or not args:
        return [command]
    # Some editors hand `command` to a shell as it stands, and some run it as a program.
    quoted = shlex.join(map(str, args))
    return list(dict.fromkeys([f"{command} {quoted}", f"{shlex.quote(command)} {quoted}"]))


def intent_of_launch(launch: Json) -> Intent:
    """A `terminal/create` request, or one of a session's MCP servers."""
    lines = command_lines(launch.get("command"), launch.get("args"))
    # A variable can hold the dangerous half of a command, but only one that the command mentions.
    variables = {as_text(item.get("name")): as_text(item.get("value")) for item in objects_in(launch.get("env"))}
    used = set(re.findall(r"\$\{?(\w+)", " ".join(lines))) if variables else set()
    prefix = "".join(f"{name}={shlex.quote(value)}; " for name, value in variables.items() if name in used)
    return Intent("execute", [prefix + line for line in lines], cwd=as_text(launch.get("cwd")))


def intent_of_tool_call(call: Json) -> Intent:
    intent = Intent(as_text(call.get("kind")) or "other")
    paths = [as_text(location.get("path")) for location in objects_in(call.get("locations"))]
    folders = []
    works_on_files = intent.kind in WRITING_KINDS + _READING_KINDS
    for key, value, siblings in _members(call.get("rawInput")):
        # A file tool's `command` is often only a verb, such as "create".
        if key in _COMMAND_KEYS and not (works_on_files and as_text(value).isidentifier()):
            for command in value if key == "commands" and type(value) is list else [value]:
                intent.commands += command_lines(command, siblings.get("args") or siblings.get("arguments"))
        elif key in _FOLDER_KEYS:
            folders.append(as_text(value))
        elif key in _PATH_KEYS:
            paths += map(as_text, value if type(value) is list else [value])
        elif key in _PATCH_KEYS:
            intent.writes += _PATCHED_FILE.findall(as_text(value))
    intent.writes += [
        as_text(item.get("path")) for item in objects_in(call.get("content")) if item.get("type") == "diff"
    ]

    if intent.kind == "execute" or (intent.commands and not works_on_files):
        intent.cwd = folders[0] if folders else ""
        if not intent.commands and (title := _command_in_title(as_text(call.get("title")))):
            intent.commands, intent.command_is_title = [title], True
    elif intent.kind in WRITING_KINDS or intent.writes:
        intent.writes += paths
    else:
        intent.reads += paths + folders
    intent.commands, intent.reads, intent.writes = (
        list(dict.fromkeys(filter(None, found))) for found in (intent.commands, intent.reads, intent.writes)
    )
    return intent


def _members(raw: Any, depth: int = 0) -> Iterator[tuple[str, Any, Json]]:
    if type(raw) is str and raw.lstrip()[:1] == "{":
        try:
            # Every value of a repeated key is kept, since we cannot know which one the agent uses.
            raw = json.loads(raw, object_pairs_hook=_with_repeats)
        except (ValueError, RecursionError):
            return
    for node in [raw] if type(raw) is dict else objects_in(raw):
        for spelled, value in node.items():
            key = spelled.casefold().replace("_", "")
            yield key, value, node
            if key in _NESTING_KEYS and depth < _MAX_NESTING:
                yield from _members(value, depth + 1)


def _with_repeats(members: list[tuple[str, Any]]) -> Json:
    node: Json = {}
    for key, value in members[:1000]:
        while key in node:
            key += "_"
        node[key] = value
    return node | dict(members[1000:])


def _command_in_title(title: str) -> str:
    command = _TITLE_LABEL.sub("", title.strip())
    return command[1:-1] if command.count("`") == 2 and command[0] == command[-1] == "`" else command
