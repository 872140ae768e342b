import pytest

from defenseclaw_engine.acp.usage import tokens_in
from tests.support import frames as f
from tests.support.rig import wait_for
from tests.support.samples import INJECTION, token

USAGE = {"inputTokens": 40, "outputTokens": 480, "cachedReadTokens": 170, "totalTokens": 690}


def session(rig, mode="action", **budget):
    rig.profile(budget=budget, sandbox="never")
    link = rig.guarded(mode, "unused")
    link.call(
        "session/new",
        {"cwd": str(rig.workspace)},
        {"sessionId": "s1", "models": {"currentModelId": "anthropic/claude-sonnet-4-6"}},
    )
    return link


def turn(link, id, *updates, **result):
    link.begin_turn(id).agent.send(*updates, f.result(id, stopReason="end_turn", **result))
    return link.editor.until_reply(id)


def standing(rig):
    (budget,) = rig.json("defenseclaw budget status")["budgets"]
    return budget


def cost(rig):
    gauge = standing(rig)["cost_usd"]
    return gauge["spent"], gauge["held"]


def cost_update(amount):
    return f.update("usage_update", used=10, size=100, cost={"amount": amount, "currency": "USD"})


def test_turns_settle_with_what_was_reported_until_the_budget_runs_out(rig):
    link = session(rig, cost_usd=1)
    turn(link, 1, usage=USAGE)
    assert (cost(rig), standing(rig)["estimated_usd"]) == ((0.0074, 0), 0.0074)
    turn(link, 2, f.chunk("word " * 400))
    assert standing(rig)["estimated_usd"] == pytest.approx(0.0150, abs=0.0002)
    turn(link, 3, cost_update(0.5)), turn(link, 4, cost_update(0.96))
    link.editor.send(f.prompt(5, "More."))
    told = f.text_of(link.editor.until_reply(5))
    assert "budget_cost_usd_exceeded" in told
    assert "resets at 00:00 UTC" in told
    assert link.agent.is_silent()
    assert "$0.9" in rig.run("defenseclaw budget status").stdout


def test_spend_shows_under_a_budget_that_only_a_project_sets(rig):
    (rig.workspace / ".defenseclaw.yaml").write_text("budget: {per: session, tokens: 50000}")
    rig.profile(sandbox="never")
    turn(rig.guarded(), 1, usage=USAGE)
    project, rig.workspace = rig.workspace, rig.home
    found = wait_for(
        lambda: [each for each in rig.json("defenseclaw budget status")["budgets"] if each["tokens"]["spent"]]
    )
    assert [(each["project"], each["tokens"]["left"]) for each in found] == [(str(project), 50000 - 690)]


def test_only_a_prompt_that_is_finally_forwarded_reserves(rig):
    link = session(rig, cost_usd=1)
    link.editor.send(f.prompt(1, INJECTION))
    link.editor.until_reply(1)
    link.editor.send(
        f.request(2, "session/prompt", prompt=[{"type": "resource", "resource": {"uri": "a", "text": INJECTION}}])
    )
    asked = link.editor.recv()
    assert cost(rig) == (0, 0)
    link.editor.send(f.answer(asked, "allow_once"))
    link.agent.recv()
    one = cost(rig)[1]
    link.editor.send(f.prompt(3, token(), "unused"))
    link.agent.recv()
    assert cost(rig)[1] == pytest.approx(2 * one, rel=0.02)
    assert one > 0
    link.agent.send(*[{"jsonrpc": "2.0", "id": id, "error": {"code": -32000, "message": "Sign in"}} for id in (2, 3)])
    link.editor.until_reply(3)
    assert cost(rig) == (0, 0)


def test_a_hold_outlives_a_gateway_restart_and_a_killed_guard_is_charged(rig):
    link = session(rig, cost_usd=1).begin_turn()
    held = cost(rig)[1]
    rig.run("defenseclaw-gateway restart")
    link.agent.send(f.update("tool_call", toolCallId="c", title="x"))
    wait_for(lambda: standing(rig)["tool_calls"]["spent"] == 1)
    assert cost(rig) == (0, held)
    link.process.kill()
    wait_for(lambda: cost(rig) == (held, 0))


@pytest.mark.parametrize(
    ("budget", "updates", "reason"),
    [
        ({"tool_calls": 2}, [f.update("tool_call", toolCallId=id, title="x") for id in "aabc"], "tool_call_count"),
        ({"elapsed_seconds": 0.5, "per": "session"}, [], "elapsed_seconds"),
        ({"cost_usd": 1}, [cost_update(1.5)], "cost_usd"),
    ],
)
def test_a_turn_that_passes_a_limit_is_cancelled_and_can_start_nothing_more(rig, budget, updates, reason):
    link = session(rig, **budget).begin_turn()
    link.agent.send(*updates)
    assert link.agent.recv() == f.cancel()
    link.agent.send(
        f.may_run(0, "ls"), f.request(1, "terminal/create", command="ls"), f.result("turn", stopReason="cancelled")
    )
    assert (link.agent.recv(), "error" in link.agent.recv()) == (f.selected(0, "no"), True)
    assert f.text_of(link.editor.until_reply("turn")).count(f"budget_{reason}_exceeded") == 1
    link.editor.send(f.prompt(2, "More."))
    assert f"budget_{reason}_exceeded" in f.text_of(link.editor.until_reply(2))


def test_observing_meters_a_shadow_account(rig):
    link = session(rig, "observe", tokens=5000)
    assert [len(turn(link, id, usage={"inputTokens": 3000})) for id in (1, 2)] == [1, 1]
    (event,) = rig.events(would_block=True)
    assert "budget_token_count_exceeded" in event["reason"]
    assert (standing(rig)["mode"], standing(rig)["tokens"]["spent"]) == ("observe", 6000)
    rig.guarded("action").begin_turn()


def test_an_unreachable_ledger_denies_and_no_budget_needs_none(rig):
    url = f"  ledger_url: postgresql://me@/db?host={rig.home}\n"
    rig.configure(url)
    link = rig.guarded().begin_turn(1)
    assert not (rig.data_dir / "ledger.db").exists()
    rig.configure(url + "acp: {enabled: true, profiles: {default: {mode: action, budget: {cost_usd: 1}}}}")
    wait_for(lambda: rig.json("defenseclaw-gateway status")["config_generation"] == 2)
    link.editor.send(f.prompt(2, "More."))
    assert "ledger_unavailable" in f.text_of(link.editor.until_reply(2))


@pytest.mark.parametrize(
    ("usage", "tiers"),
    [
        (USAGE, (40, 480, 170, 0)),
        (USAGE | {"inputTokens": 210}, (40, 480, 170, 0)),
        ({"inputTokens": 1, "outputTokens": 5, "thoughtTokens": 3, "totalTokens": 9}, (1, 8, 0, 0)),
        ({"inputTokens": 1, "outputTokens": 5, "thoughtTokens": 3, "totalTokens": 6}, (1, 5, 0, 0)),
        ({"inputTokens": -5, "outputTokens": "x", "totalTokens": float("nan")}, (0, 0, 0, 0)),
    ],
)
def test_reported_tiers_are_made_disjoint(usage, tiers):
    assert tokens_in({"usage": usage}) == tiers


def tokens(fresh, output):
    return {"inputTokens": fresh, "outputTokens": output, "totalTokens": fresh + output}


@pytest.mark.parametrize(
    ("agent", "program", "results", "chunks"),
    [
        ("gemini", "gemini", [tokens(2000, 200)] * 2, []),
        ("vibe", "vibe-acp", [tokens(2000, 200), tokens(4000, 400)], []),
        ("goose", "goose", [tokens(1000, 100)] * 2, []),
        ("qwen", "qwen", [{}] * 2, [tokens(1000, 100)] * 2),
    ],
)
def test_each_agent_s_own_figures_are_read_as_it_means_them(rig, agent, program, results, chunks):
    """Two turns, each of two model calls of 1,100 tokens."""
    rig.install(program)
    rig.profile(budget={"cost_usd": 1})
    (entry,) = rig.json(f"defenseclaw acp setup --client zed --agent {agent}")["results"][0]["entries"]
    link, text = rig.launch(entry).open(), {"type": "text", "text": ""}
    reports = [f.update("agent_message_chunk", content=text, _meta={"usage": usage}) for usage in chunks]
    for number, usage in enumerate(results):
        turn(link, number, f.update("tool_call", toolCallId="c", title="ls"), *reports, usage=usage)
    wait_for(lambda: standing(rig)["tokens"]["spent"] == 4400)
    assert standing(rig)["estimated_usd"] == cost(rig)[0]
