"""Method names, and the surface that each belongs to."""

from defenseclaw_engine.model.vocabulary import Surface

INITIALIZE = "initialize"
PROMPT = "session/prompt"
CANCEL = "session/cancel"
CANCEL_REQUEST = "$/cancel_request"
MCP_MESSAGE = "mcp/message"
UPDATE = "session/update"
PERMISSION = "session/request_permission"
SET_MODE = "session/set_mode"
SET_OPTION = "session/set_config_option"
SET_MODEL = "session/set_model"
LOAD_SESSION = "session/load"
READ_FILE = "fs/read_text_file"
WRITE_FILE = "fs/write_text_file"
CREATE_TERMINAL = "terminal/create"
TERMINAL_OUTPUT = "terminal/output"
OPEN_SESSION = ("session/new", LOAD_SESSION, "session/resume", "session/fork")
CLOSE_SESSION = ("session/close", "session/delete")

SURFACES: dict[str, Surface] = {
    **dict.fromkeys((INITIALIZE, "authenticate", "logout", CANCEL_REQUEST, "providers/set"), "protocol"),
    **dict.fromkeys((*OPEN_SESSION, *CLOSE_SESSION, CANCEL, SET_MODE, SET_OPTION), "protocol"),
    **dict.fromkeys(("session/list", SET_MODEL, ""), "protocol"),
    **dict.fromkeys((PERMISSION, "elicitation/create", "elicitation/complete"), "permission"),
    **dict.fromkeys((READ_FILE, WRITE_FILE), "filesystem"),
    **dict.fromkeys((CREATE_TERMINAL, TERMINAL_OUTPUT, "terminal/release"), "terminal"),
    **dict.fromkeys(("terminal/wait_for_exit", "terminal/kill"), "terminal"),
    MCP_MESSAGE: "tool",
    PROMPT: "prompt",
    UPDATE: "output",
}

# Kiro reports its subagents' calls under a method of its own.
UPDATES = (UPDATE, "_kiro.dev/session/update")
TOOL_UPDATES = ("tool_call", "tool_call_update")


def is_sign_in(method: str) -> bool:
    """Such as `auth/status` or `_vendor/auth/token`, but not a name that merely has those letters in it."""
    return not {"auth", "authenticate", "oauth", "login"}.isdisjoint(method.lower().lstrip("_").split("/"))
