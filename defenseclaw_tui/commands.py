"""Every action has a name here. The menu and the palette list these, and `--read-only` drops those that write."""

from typing import NamedTuple

PAGES = {
    "overview": "Overview",
    "detect": "Detect",
    "bindings": "Bindings",
    "events": "Events",
    "policy": "Policy",
    "enrollment": "Enroll",
    "budgets": "Budgets",
    "sessions": "Sessions",
}


class Command(NamedTuple):
    page: str
    action: str
    title: str
    key: str = ""
    # What the footer calls it.
    short: str = ""
    writes: bool = False


COMMANDS = [
    Command("enrollment", "enroll", "Enroll managed enterprise ACP", "e", "Enroll", writes=True),
    Command("enrollment", "verify", "Verify an enrollment", "v", "Verify"),
    Command("enrollment", "end('rotate')", "Rotate a credential", "r", "Rotate", writes=True),
    Command("enrollment", "end('revoke')", "Revoke a credential", "d", "Revoke", writes=True),
    Command("enrollment", "complete", "Complete my own enrollment", "c", "Complete mine", writes=True),
    Command("sessions", "filter", "Find sessions by time, secret or text", "slash", "Filter"),
    Command("sessions", "files", "See a turn's changed files", "d", "Diff"),
    Command("sessions", "undo", "Undo a turn or a file", "u", "Undo", writes=True),
    Command("sessions", "redo", "Take back an undo", "R", "Redo", writes=True),
    Command("sessions", "stop", "Stop a running agent", "s", "Stop", writes=True),
    Command("sessions", "allow", "Allow an action's host or folder", "a", "Allow", writes=True),
    Command("sessions", "exempt", "Turn an action's false alarm into an exception", "x", writes=True),
    Command("sessions", "secrets", "List the secrets that reached a model", "S", "Secrets"),
    Command("sessions", "frames", "Show a session's raw frames", "t"),
    Command("overview", "doctor", "Run the doctor: try what a launch needs", "d", "Doctor"),
    Command("overview", "acknowledge", "Accept unguarded agents as they are", "x", "Accept", writes=True),
    Command("overview", "toggle_gateway", "Start or stop the gateway", "s", "Start/stop gateway", writes=True),
    Command("overview", "next_range", "Change the chart's time range", "t", "Time range"),
    Command("detect", "mark", "Select an entry", "space", "Select", writes=True),
    Command("detect", "mark_all", "Select every unguarded entry", "A", "All", writes=True),
    Command("detect", "adopt", "Adopt unguarded agents, or repair synced entries", "a", "Adopt", writes=True),
    Command("detect", "adopt_custom", "Guard an unknown entry as a custom agent", "c", "Custom", writes=True),
    Command("detect", "set_up", "Set up an installed agent", "s", "Set up", writes=True),
    Command("detect", "acknowledge", "Accept an entry as unguarded", "x", "Accept", writes=True),
    Command("bindings", "activate", "Promote a binding to action mode", "a", "Activate", writes=True),
    Command("bindings", "observe", "Put a binding in observe mode", "o", "Observe", writes=True),
    Command("bindings", "repin", "Pin a drifted binding again", "p", "Pin again", writes=True),
    Command("bindings", "remove", "Remove a binding", "d", "Remove", writes=True),
    Command("bindings", "events", "Show a binding's events", "e", "Events"),
    Command("events", "filter", "Filter events", "slash", "Filter"),
    Command("events", "pause", "Pause or follow events", "space", "Pause"),
    Command("events", "explain", "Explain an event", "enter"),
    Command("events", "flip('Frames')", "Switch between actions and raw frames", "t", "Frames"),
    Command("events", "open_session", "Open an event's turn under Sessions", "o", "Open turn"),
    Command("events", "session", "Follow one session's timeline", "s"),
    Command("events", "allow", "Allow an event's host or folder", "a", "Allow", writes=True),
    Command("events", "secrets", "List the secrets that reached a model", "S"),
    Command("events", "exempt", "Turn a false alarm into an exception", "x", "Except", writes=True),
    Command("events", "flip('Findings')", "Show only events with findings", "f"),
    Command("events", "raw", "Show an event's raw v8 record", "r"),
    Command("events", "copy", "Copy an event's record", "y"),
    Command("events", "export", "Export the listed events", "e", writes=True),
    Command("events", "verify_chain", "Verify the event chain", "v"),
    Command("policy", "edit", "Edit a profile", "e", "Edit", writes=True),
    Command("policy", "new", "Create a profile", "n", "New", writes=True),
    Command("policy", "go_to('profiles')", "Browse profiles", "p"),
    Command("policy", "go_to('projects')", "See each project's policy", "o", "Projects"),
    Command("policy", "trust", "Trust a project's policy, or take that back", "T", "Trust", writes=True),
    Command("policy", "go_to('rules')", "Browse rules", "r", "Rules"),
    Command("policy", "go_to('search')", "Search rules", "slash"),
    Command("policy", "go_to('catalog')", "Browse the agent catalog", "c", "Catalog"),
    Command("policy", "go_to('trial')", "Try a command or text against a profile", "t", "Try"),
    *(Command(page, "", f"Go to {title}", str(number)) for number, (page, title) in enumerate(PAGES.items(), 1)),
]


def commands_of(page: str) -> list[Command]:
    return [command for command in COMMANDS if command.page == page and command.action]


def key_label(key: str) -> str:
    return {"slash": "/", "question_mark": "?"}.get(key, key)
