"""What a model's tool call would do. It has only the tool's name and input, where ACP also gives a kind."""

import functools
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.intent import edits_in, intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, as_object, as_text
from defenseclaw_engine.model.intent import Edit, Intent
from defenseclaw_engine.providers.format import Call

if TYPE_CHECKING:
    from defenseclaw_engine.providers.scripts import Script

# Exact names: an MCP tool with a like name and a path may write anywhere.
_NAMES = {
    "execute": "bash shell localshell runshellcommand terminal runcommands executebash executecommand execcommand"
    " shellcommand powershell writestdin writebash execsync",
    "edit": "write writefile writetofile edit multiedit editfile create createfile replace searchreplace strreplace"
    " strreplacefile strreplaceeditor texteditor applypatch patch notebookedit fswrite",
    "read": "read readfile readfiles readmanyfiles view readimage fsread",
    "search": "grep grepsearch searchfilecontent searchfiles glob ls list listdirectory tree",
    "fetch": "webfetch fetch fetchurl websearch googlewebsearch searchweb webextract",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# These hand their input to a model or to the user, and do nothing with it themselves.
_ONLY_TALKS = re.compile(
    r"(?:write)?todo\w*|task\w*|(?:invoke|sub|spawn|write)?agent|delegate\w*|(?:update|enter|exit)?plan\w*"
    r"|(?:askuser)?question|think|update(?:topic|goal)|(?:activate|load)?skill|respondinschema"
)
# Codex's, opencode 2's, Vibe 3's and Goose's.
_RUNS_SCRIPTS = ("exec", "execute", "run_typescript", "execute_typescript")
# What is typed into a shell that is already running.
_TYPED = {"writestdin": "chars", "writebash": "input"}
_PATCH_SECTION = re.compile(r"^(?=\*\*\* (?:Add|Update|Delete) File: )", re.MULTILINE)


def _plain_name(call: Call) -> str:
    return call.name.removeprefix("developer__").lower().replace("_", "")


def only_talks(call: Call) -> bool:
    return bool(_ONLY_TALKS.fullmatch(_plain_name(call)))


def is_broken_json(call: Call) -> bool:
    """A script may start with a brace too."""
    return type(call.input) is str and call.input.lstrip()[:1] == "{" and call.name != "exec"


def intent_of(call: Call) -> Intent:
    if only_talks(call):
        return Intent("think")
    intents = [intent_of_tool_call(_as_tool_call(part)) for part in _parts(call)]
    if len(intents) == 1:
        return intents[0]
    merged = Intent(next((kind for kind in _NAMES if any(intent.kind == kind for intent in intents)), "other"))
    for intent in intents:
        merged.commands += [f"cd {shlex.quote(intent.cwd)} && " * bool(intent.cwd) + line for line in intent.commands]
        merged.reads, merged.writes = merged.reads + intent.reads, merged.writes + intent.writes
        merged.urls += intent.urls
    return merged


def edits_of(call: Call) -> list[Edit]:
    shaped = map(_as_tool_call, _parts(call))
    return [edit for part in shaped for edit in edits_in(part, intent_of_tool_call(part))]


def with_texts(call: Call, change: Callable[[str, list[str]], str]) -> Call:
    """With each text changed, given the files that it is written to. Those are none if it goes anywhere else."""

    def in_sections(text: str, users: list[Call]) -> str:
        intents = list(map(intent_of, users))
        if not intents or not all(intent.kind == "edit" and not intent.commands for intent in intents):
            return change(text, [])
        named = [path for intent in intents for path in intent.writes]
        sections = _PATCH_SECTION.split(text)
        return "".join(change(part, intent_of(Call("", "patch", part)).writes or named) for part in sections)

    if not (code := _code_in(call)):
        return call._replace(input=texts.mapped(call.input, lambda text: in_sections(text, [call])))
    changed = _script(code).with_texts(in_sections)
    return call._replace(input=texts.mapped(call.input, lambda text: changed if text == code else text))


def _code_in(call: Call) -> str:
    given = call.input if type(call.input) is str else as_object(call.input).get("code")
    return as_text(given) if call.name.rpartition("__")[2] in _RUNS_SCRIPTS else ""


@functools.lru_cache(maxsize=4)
def _script(code: str) -> "Script":
    from defenseclaw_engine.providers.scripts import Script

    return Script(code)


def _parts(call: Call) -> list[Call]:
    """A script's own functions, such as `replace` on a string, take no object and so are told from tools."""
    if not (code := _code_in(call)):
        return [call]
    takes_text = ("applypatch", "execsync", "bash", "shell")
    return [part for part in _script(code).calls if type(part.input) is dict or _plain_name(part) in takes_text]


def _as_tool_call(call: Call) -> Json:
    """In ACP's shape."""
    kind = _KINDS.get(name := _plain_name(call), "other")
    given: Any = as_object(call.input).get(_TYPED[name]) if name in _TYPED else call.input
    given = {"command" if kind == "execute" else "input": given} if type(given) is str else given
    # For any other tool, a script is seldom one for the shell.
    given = {key: value for key, value in as_object(given).items() if key != "script" or kind == "execute"}
    return {"kind": kind, "name": call.name, "rawInput": given}
