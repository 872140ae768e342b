"""What a profile would do with one command, path or text, with no gateway."""

from typing import Literal

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import to_utf8
from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.paths import real_paths
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.wire.acts import acts_of, add_real_paths
from defenseclaw_engine.wire.messages import Place, Question, Verdict

ScanSurface = Literal["prompt", "content", "output", "command", "read", "write"]


def explain(judge: Judge, place: Place, surface: ScanSurface, text: str, *, tainted: bool = False) -> Verdict:
    question = Question(
        0, "client_to_agent", methods.PROMPT if surface == "prompt" else "", "protocol", tainted=tainted
    )
    if surface in ("prompt", "content", "output"):
        question.texts = [(surface, to_utf8(text))]
        return judge.judge(question)
    intents = {
        "command": Intent("execute", [text]),
        "read": Intent("read", reads=[text]),
        "write": Intent("edit", writes=[text]),
    }
    question.texts, question.acts = [("verbatim", to_utf8(text))], acts_of(intents[surface], place, real_paths)
    while (verdict := judge.judge(question)).unresolved:
        add_real_paths(question.acts, verdict.unresolved, real_paths)
    return verdict
