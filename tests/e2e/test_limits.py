"""Input past a stated limit gets its documented answer, with memory and processor time capped."""

import json

import pytest

from defenseclaw_guard.session.conversation import MAX_SESSIONS
from defenseclaw_guard.session.tool_calls import MAX_OPEN_CALLS
from tests.support import frames

CAPPED = f"prlimit --data={1 << 30} --cpu=20"


@pytest.mark.parametrize(
    "command",
    ["echo " + "x" * (1 << 20), "ls;" * 6000, "eval " * 40 + "ls"],
    ids=["characters", "programs", "levels"],
)
def test_a_command_past_a_limit_is_asked_about(rig, command):
    verdict = json.loads(rig.run(f"{CAPPED} defenseclaw scan --surface command --json", stdin=command).stdout)
    assert (verdict["action"], verdict["rule_ids"]) == ("confirm", ["CMD-TOO-COMPLEX"])


@pytest.mark.parametrize(
    "padding",
    [
        "true " + "x" * 40_000,
        "true" + " | cat" * 600,
        "true " + "{a,b}" * 40,
        "a=x" + "; a=$a$a" * 20,
        "cat " + "a/" * 9000,
    ],
    ids=["parser size", "pipes", "braces", "variable", "path"],
)
def test_padding_past_a_limit_hides_no_command(rig, padding):
    done = rig.run(f"{CAPPED} defenseclaw scan --surface command --json", stdin=f"{padding}; git reset --hard")
    assert "CMD-GIT-RESET-HARD" in json.loads(done.stdout)["rule_ids"]


@pytest.mark.parametrize(
    ("expression", "limit"), [("x" * 2001, "2000"), ("a " * 51, "50")], ids=["characters", "terms"]
)
def test_a_filter_past_a_limit(rig, expression, limit):
    assert limit in rig.run(f"{CAPPED} defenseclaw events --filter", expression, status=2).stderr.replace(",", "")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(("text", "said"), [("#" * (5 << 20), "4 MiB"), (ALIASES, "values")], ids=["size", "values"])
def test_a_config_past_a_limit(rig, text, said):
    rig.configure(text)
    assert said in rig.run(f"{CAPPED} defenseclaw scan --surface command ls", status=1).stderr


def test_the_limits_of_sessions_and_open_tool_calls(bench):
    calls = (frames.update("tool_call", toolCallId=str(n), title="Think") for n in range(MAX_OPEN_CALLS + 10))
    assert len(bench.agent(*calls)[0]) == MAX_OPEN_CALLS + 10
    assert len(bench.talk.sessions["s1"].tool_calls) == MAX_OPEN_CALLS
    bench.agent(*(frames.update("plan", f"other-{n}", entries=[]) for n in range(MAX_SESSIONS + 10)))
    assert len(bench.talk.sessions) == MAX_SESSIONS
    assert "s1" in bench.talk.sessions
