import pytest

from tests.support.model import run

pytestmark = [pytest.mark.real_agents, pytest.mark.parametrize("agent", ["opencode", "vibe2"])]


def test_a_tool_call_budget_stops_a_runaway_turn(rig, model, start, agent):
    rig.profile(budget={"tool_calls": 2})
    model.script, editor = [run(f"touch {n}.txt") for n in range(6)], start(agent)
    editor.prompt()
    assert sorted(path.name for path in rig.workspace.glob("*.txt")) == ["0.txt", "1.txt"]
    assert "budget_tool_call_count_exceeded" in editor.text


def test_a_cost_budget_stops_the_session(rig, model, start, agent):
    rig.profile(budget={"cost_usd": 0.3})
    model.usage, editor = (100_000, 5000, 0), start(agent)
    editor.prompt()
    editor.prompt()
    assert "budget_cost_usd_exceeded" in editor.text
    assert rig.json("defenseclaw budget status")["budgets"][0]["tokens"]["spent"] == model.tokens_served
