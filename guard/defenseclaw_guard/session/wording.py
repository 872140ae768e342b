"""What the user reads in the editor, which renders Markdown."""

import re
from collections.abc import Iterable

from defenseclaw_engine.acp import methods
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.launch.drift import Drift
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.secrets import SecretNote
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import Direction
from defenseclaw_guard.session.outbox import TO_AGENT

_REQUESTS = {
    methods.PROMPT: "this prompt",
    methods.PERMISSION: "this action",
    methods.READ_FILE: "a file read",
    methods.WRITE_FILE: "a file write",
    methods.CREATE_TERMINAL: "a command",
    methods.MCP_MESSAGE: "a tool call",
    methods.UPDATE: "the agent's output",
}
_RESPONSES = {methods.READ_FILE: "a file's content", methods.TERMINAL_OUTPUT: "a command's output"}
_TITLE_CHARACTERS = 200


def thing(method: str, direction: Direction, *, is_response: bool = False) -> str:
    if not is_response:
        return _REQUESTS.get(method, "a request")
    return _RESPONSES.get(method, "the editor's reply" if direction == TO_AGENT else "the agent's reply")


def cause(verdict: Verdict) -> str:
    rules = f" [{', '.join(verdict.rule_ids[:3])}]" if verdict.rule_ids else ""
    return verdict.reason + rules


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """A code block that the text cannot break out of."""
    text = inert(text, keep_lines=True)
    fence = _fence(text, 3)
    return f"{fence}\n{text}\n{fence}"


def inline_code(text: str) -> str:
    text = inert(text, _TITLE_CHARACTERS)
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}"


def explanation(verdict: Verdict) -> str:
    return cause(verdict) + (f"\n\n{code(verdict.evidence)}" if verdict.evidence else "")


def notice(headline: str, detail: str) -> str:
    return f"\n\n**DefenseClaw {headline}.** {detail}\n\n"


def question(what: str, verdict: Verdict, intent: Intent | None) -> tuple[str, str]:
    """A title and a text. Each has the real command and our reason, since some editors show only the title."""
    subject = "\n".join(intent.commands[:1] or intent.writes or intent.reads) if intent else ""
    text = f"**DefenseClaw asks first.** {cause(verdict)}\n\n{code(subject or verdict.evidence)}"
    if verdict.evidence and subject and verdict.evidence not in inert(subject):
        text += f"\n\nBecause of:\n\n{code(verdict.evidence)}"
    if 0 < len(subject) <= _TITLE_CHARACTERS:
        what += f", {inline_code(subject)}"
    elif verdict.evidence:
        what += f" with {inline_code(verdict.evidence)} in it"
    return f"DefenseClaw: allow {what}? {cause(verdict)}", text


def host_question(host: str, verdict: Verdict, intent: Intent | None) -> tuple[str, str]:
    running = "".join((intent.commands or intent.urls)[:1]) if intent else ""
    title = f"DefenseClaw: allow a connection to {inline_code(host)}" + (
        f", from {inline_code(running)}?" if running else "?"
    )
    text = f"**DefenseClaw asks first.** Something is connecting to {inline_code(host)}. {cause(verdict)}"
    return f"{title} {verdict.reason}", text + (f"\n\nThis is running:\n\n{code(running)}" if running else "")


def wall_question(target: str, path: str) -> tuple[str, str]:
    text = f"**DefenseClaw's sandbox refused a write.** Only the project, caches and temporary folders are open.\n\n{code(path)}"
    return f"DefenseClaw: allow writes to {inline_code(target)}? The sandbox has just refused one.", text


def exposure(note: SecretNote) -> tuple[str, str]:
    what = f"{note.what} in {inline_code(note.source)}" if note.source else note.what
    if note.exposure == "kept":
        return f"kept {what} from the model", "The model sees a marker in its place."
    return f"could not keep {what} from the model", "The agent ran that tool itself. Replace the secret if it is real."


def send_question(what: str, host: str) -> tuple[str, str]:
    why = "The guard cannot put a marker in its place, because this request is signed or its format is unknown."
    return f"DefenseClaw: send {what} to the model at {inline_code(host)}?", f"**DefenseClaw asks first.** {why}"


def bypass(reached: list[str]) -> tuple[str, str]:
    seen = f" It connected to {', '.join(map(inline_code, reached[:5]))}." if reached else ""
    return "does not see this agent's calls to its model", (
        f"A secret in what the agent reads itself reaches the model, and budgets are estimates.{seen} "
        "Add the model's URL to `model_endpoints` in the profile."
    )


def update_question(agent_name: str, updates: Iterable[Drift]) -> tuple[str, str]:
    names = {"agent": agent_name, "guard": "DefenseClaw"}
    changes = " and ".join(f"{names[drift.subject]} {drift.pinned} → {drift.actual}" for drift in updates)
    details = code("\n".join(drift.problem for drift in updates))
    text = f"**DefenseClaw asks first.** The agent has not started. Accept if you expect this update.\n\n{details}"
    return f"DefenseClaw: accept {changes}?", text
