"""What the user reads in the editor, which renders Markdown."""

import re

from defenseclaw_engine.acp import methods
from defenseclaw_engine.inert import inert
from defenseclaw_engine.wire.messages import Verdict
from defenseclaw_guard.session.state import TO_AGENT, Case

_REQUESTS = {
    methods.PROMPT: "this prompt",
    methods.PERMISSION: "this action",
    methods.READ_FILE: "a file read",
    methods.WRITE_FILE: "a file write",
    methods.CREATE_TERMINAL: "a command",
    methods.UPDATE: "the agent's output",
}
_RESPONSES = {methods.READ_FILE: "a file's content", "terminal/output": "a command's output"}


def thing(case: Case) -> str:
    if case.frame.method is not None:
        return _REQUESTS.get(case.method, "a request")
    return _RESPONSES.get(case.method, "the editor's reply" if case.direction == TO_AGENT else "the agent's reply")


def cause(verdict: Verdict) -> str:
    rules = f" [{', '.join(verdict.rule_ids[:3])}]" if verdict.rule_ids else ""
    return verdict.reason + rules


def code(text: str) -> str:
    """A code block that the text cannot break out of."""
    text = inert(text, keep_lines=True)
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}\n{text}\n{fence}"


def explanation(verdict: Verdict) -> str:
    return cause(verdict) + (f"\n\n{code(verdict.evidence)}" if verdict.evidence else "")


def notice(headline: str, detail: str) -> str:
    return f"\n\n**DefenseClaw {headline}.** {detail}\n\n"
