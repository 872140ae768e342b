"""What a tool call, terminal request or MCP server would really do, from every shape that agents use."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from defenseclaw_engine.acp.texts import strings_in
from defenseclaw_engine.base.json_values import Json, as_object, as_text, objects_in
from defenseclaw_engine.model.intent import WRITING_KINDS, Edit, Intent

# Compared in lower case, without underscores.
_COMMAND_KEYS = {"command", "commands", "cmd", "commandline", "shellcommand", "fullcommand", "script"}
_FOLDER_KEYS = {"cwd", "workdir", "workingdir", "workingdirectory", "dirpath", "directory"}
_PATH_KEYS = {
    "path", "paths", "filepath", "filepaths", "absolutepath", "file", "files", "filename", "targetfile", "notebookpath",
    "source", "sourcepath", "destination", "destinationpath", "oldpath", "newpath", "movepath",
}  # fmt: skip
_NESTING_KEYS = {
    "arguments",
    "args",
    "input",
    "params",
    "parameters",
    "operation",
    "operations",
    "edits",
    "files",
    "changes",
}
_PLAIN_KEYS = {
    *_COMMAND_KEYS, *_FOLDER_KEYS, "url", "urls", "description", "justification", "timeout", "timeoutms", "isbackground",
    "runinbackground", "prompt", "format",
}  # fmt: skip
_PATCH_KEYS = {"patch", "patchtext", "input"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_TITLE_LABEL = re.compile(r"\A(?:(?:Run(?:ning)?|Execut(?:e|ing))(?: command)?:? |(?i:bash|shell|terminal): |\$ )")
# Kiro's titles have this form, and then hold the command itself.
_EXACT_LABEL = "Running: "
# Go's `./...` is not a cut.
_CUT_SHORT = re.compile(r"(?:(?<!/)\.\.\.|…)\Z")
_KIND_OF_TOOL = {"bash": "execute", "shell": "execute", "write": "edit", "edit": "edit", "read": "read"}
_WRITING_VERBS = re.compile(r"(?i)write|edit|create|append|replace|patch|save|delete|remove|move|rename")
_READING_KINDS = ("read", "search")
_MAX_NESTING = 4
_TOO_DEEP = "\0"


def command_lines(command: object, args: object = None, *, is_joined: bool = False) -> list[str]:
    """The shell lines that a command and its arguments can amount to."""
    if type(command) is list:
        return [shlex.join(map(str, command))] if command else []
    if type(command) is not str or not command.strip():
        return []
    if type(args) is not list or not args:
        return [command]
    # Some editors hand `command` to a shell as it stands, and some run it as a program.
    quoted = shlex.join(map(str, args))
    joined = [" ".join([command, *map(str, args)])] if is_joined else []
    return list(dict.fromkeys([f"{command} {quoted}", f"{shlex.quote(command)} {quoted}", *joined]))


def intent_of_launch(launch: Json, *, is_joined: bool = False) -> Intent:
    """A `terminal/create` request, or one of a session's MCP servers."""
    lines = command_lines(launch.get("command"), launch.get("args"), is_joined=is_joined)
    # A variable can hold the dangerous half of a command, but only one that the command mentions.
    variables = {as_text(item.get("name")): as_text(item.get("value")) for item in objects_in(launch.get("env"))}
    used = set(re.findall(r"\$\{?(\w+)", " ".join(lines))) if variables else set()
    prefix = "".join(f"{name}={shlex.quote(value)}; " for name, value in variables.items() if name in used)
    return Intent("execute", [prefix + line for line in lines], cwd=as_text(launch.get("cwd")), is_one_command=True)


def intent_of_tool_call(call: Json) -> Intent:
    title = as_text(call.get("title"))
    tool = as_text(call.get("name")) or title
    intent = Intent(as_text(call.get("kind")) or _KIND_OF_TOOL.get(tool.lower(), ""))
    said = [as_text(as_object(item.get("content")).get("text")) for item in objects_in(call.get("content"))]
    paths = [as_text(location.get("path")) for location in objects_in(call.get("locations"))]
    folders = []
    works_on_files = intent.kind in WRITING_KINDS + _READING_KINDS
    for key, value, siblings in _members(call.get("rawInput") or "".join(said[:1])):
        # A file tool's `command` is often only a verb, such as "create".
        if key in _COMMAND_KEYS and not (works_on_files and as_text(value).isidentifier()):
            for command in value if key == "commands" and type(value) is list else [value]:
                intent.commands += command_lines(command, siblings.get("args") or siblings.get("arguments"))
        elif key == "operationname" and (service := as_text(siblings.get("service_name"))):
            intent.commands.append(_aws_command(service, as_text(value), as_object(siblings.get("parameters"))))
            intent.is_aws_tool = True
        elif key in _FOLDER_KEYS:
            folders.append(as_text(value))
        elif key in _PATH_KEYS:
            paths += map(as_text, value if type(value) is list else [value])
        elif key in ("url", "urls"):
            intent.urls += filter(None, map(as_text, value if type(value) is list else [value]))
        elif key == _TOO_DEEP:
            intent.is_cut = True
        elif key in _PATCH_KEYS:
            intent.writes += _PATCHED_FILE.findall(as_text(value))
            intent.removes_files |= bool(re.search(r"^\*\*\* (?:Delete File|Move to):", as_text(value), re.MULTILINE))
    intent.writes += [
        as_text(item.get("path")) for item in objects_in(call.get("content")) if item.get("type") == "diff"
    ]

    is_titled_as_command = title.startswith(_EXACT_LABEL) or (_TITLE_LABEL.match(title) and not call.get("rawInput"))
    if intent.kind == "execute" or (not works_on_files and (intent.commands or is_titled_as_command)):
        intent.cwd = folders[0] if folders else ""
        if not intent.commands:
            _read_command_from_text(intent, title, said)
    elif intent.kind in WRITING_KINDS or intent.writes or (not works_on_files and _WRITING_VERBS.search(tool)):
        intent.writes += paths
    else:
        intent.reads += paths + folders
    intent.commands, intent.reads, intent.writes = (
        list(dict.fromkeys(filter(None, found))) for found in (intent.commands, intent.reads, intent.writes)
    )
    return intent


def _aws_command(service: str, operation: str, parameters: Json) -> str:
    """What Kiro's AWS tool runs."""
    options = (word for name, value in parameters.items() for word in (f"--{name.lstrip('-')}", str(value)) if word)
    return shlex.join(["aws", service, re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", operation).lower(), *options])


def other_arguments(call: Json) -> list[tuple[str, Any]]:
    """A tool's input, less its command, folder and address, and less what only describes the call."""
    return [(key, value) for key, value, _ in _members(call.get("rawInput")) if key not in _PLAIN_KEYS]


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
            elif key in _NESTING_KEYS and (as_object(value) or objects_in(value)):
                yield _TOO_DEEP, value, node


def _with_repeats(members: list[tuple[str, Any]]) -> Json:
    node: Json = {}
    for key, value in members[:1000]:
        while key in node:
            key += "_"
        node[key] = value
    return node | dict(members[1000:])


def _read_command_from_text(intent: Intent, title: str, said: list[str]) -> None:
    if title.lower() in _KIND_OF_TOOL and said and said[0]:
        # Kimi names the tool in the title, and gives the command and its folder as text.
        intent.commands = said[:1]
        intent.cwd = next((text.partition("\n")[2] for text in said[1:] if text.startswith("Working directory\n")), "")
    elif command := _TITLE_LABEL.sub("", title.strip()):
        is_quoted = command.count("`") == 2 and command[0] == command[-1] == "`"
        intent.commands = [command[1:-1] if is_quoted else command]
        # Gemini gives the folder as text, before the model's description.
        if folder := re.match(
            r"\[(?:in|current working directory) (.*?)\](?: \(| \[|\Z)", "".join(said[:1]), re.DOTALL
        ):
            intent.cwd = intent.cwd or folder[1]
        intent.command_is_title = not title.startswith(_EXACT_LABEL)
        intent.is_cut = bool(_CUT_SHORT.search(intent.commands[0]))


def intent_of_mcp_message(message: Mapping[str, Any]) -> Intent | None:
    """A call of a tool, or a read of a file, on an MCP server that the editor hosts."""
    inner = as_object(message.get("params"))
    if message.get("method") == "tools/call":
        return intent_of_tool_call({"kind": "other", "name": inner.get("name"), "rawInput": inner.get("arguments")})
    uri = as_text(inner.get("uri"))
    return Intent("read", reads=[uri]) if message.get("method") == "resources/read" and _is_file(uri) else None


def files_in_prompt(prompt: object) -> tuple[list[str], list[tuple[str, str]]]:
    """The files that a prompt links to, and those that it carries, each with its text."""
    blocks = objects_in(prompt)
    links = [as_text(block.get("uri")) for block in blocks if block.get("type") == "resource_link"]
    carried = (as_object(block.get("resource")) for block in blocks)
    attached = [(as_text(file.get("uri")), "".join(strings_in(file))) for file in carried]
    return list(filter(_is_file, links)), [(uri, text) for uri, text in attached if _is_file(uri)]


def _is_file(uri: str) -> bool:
    return uri[:5].lower() == "file:" or bool(uri and not re.match(r"[\w+.-]{2,}:", uri))


def edits_in(call: Json, intent: Intent) -> list[Edit]:
    """What a tool call would write, as far as it says."""
    diffs = [item for item in objects_in(call.get("content")) if item.get("type") == "diff" and item.get("path")]
    members = [(key, as_text(value), siblings) for key, value, siblings in _members(call.get("rawInput"))]
    whole = [value for key, value, _ in members if key in ("content", "filetext", "diff", *_PATCH_KEYS) and value]
    edits = [Edit(*(as_text(diff.get(key)) for key in ("path", "oldText", "newText"))) for diff in diffs]
    edits += [Edit(path, "", as_text(text)) for text in whole[:1] for path in intent.writes[:1]]
    for key, new, siblings in members if intent.writes and not diffs else ():
        if key in ("newstring", "newstr", "newtext"):
            old = next((as_text(value) for name, value in siblings.items() if name.lower().startswith("old")), "")
            edits.append(Edit(intent.writes[0], old, new))
    return [edit for edit in edits if edit.path]
