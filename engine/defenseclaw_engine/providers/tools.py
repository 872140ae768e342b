"""What a model's tool call would do. It has only the tool's name and input, where ACP also gives a kind."""

import re
from typing import Any

from defenseclaw_engine.acp.intent import edits_in, intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, as_object
from defenseclaw_engine.model.intent import Edit, Intent
from defenseclaw_engine.providers.format import Call

# Exact names: an MCP tool with a like name and a path may write anywhere.
_NAMES = {
    "execute": "bash shell localshell runshellcommand terminal runcommands executebash executecommand execcommand"
    " shellcommand powershell",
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


def _plain_name(call: Call) -> str:
    return call.name.removeprefix("developer__").lower().replace("_", "")


def only_talks(call: Call) -> bool:
    return bool(_ONLY_TALKS.fullmatch(_plain_name(call)))


def takes_json(call: Call) -> bool:
    """Codex's `exec` takes JavaScript, which may start with a brace too."""
    return call.name != "exec"


def as_tool_call(call: Call) -> Json:
    """In ACP's shape."""
    kind = _KINDS.get(_plain_name(call), "other")
    given: Any = {"command" if kind == "execute" else "input": call.input} if type(call.input) is str else call.input
    # For any other tool, a script is seldom one for the shell.
    given = {key: value for key, value in as_object(given).items() if key != "script" or kind == "execute"}
    return {"kind": kind, "name": call.name, "rawInput": given}


def intent_of(call: Call) -> Intent:
    return Intent("think") if only_talks(call) else intent_of_tool_call(as_tool_call(call))


def edits_of(call: Call, intent: Intent) -> list[Edit]:
    return edits_in(as_tool_call(call), intent)
