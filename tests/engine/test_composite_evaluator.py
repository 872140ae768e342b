import asyncio
import copy
import dataclasses
import sys
import threading

import pytest

from defenseclaw_engine.budget import (
    Action,
    CompositeEvaluator,
    GovernorRefusal,
    Usage,
    action_identity,
    canonical_json,
    create_governor,
    create_mock_governor,
    run_demo,
)

CALL = Action(kind="tool_call", model="claude-sonnet-4-6", estimated_input_tokens=200, max_output_tokens=500)
CACHED = Usage(input_tokens=40, output_tokens=480, cache_read_tokens=170)


def allow(*_):
    return {"decision": "allow"}


def make(policy=allow, budget=1000, limits=None, **options):
    governor = create_mock_governor(budget=budget, **limits or {})
    return CompositeEvaluator(policy=policy, governor=governor, **options), governor


def balance(governor):
    return governor.available, governor.held, governor.spent


@pytest.mark.parametrize("decision", ["allow", "warn", "deny", "escalate", "transform"])
@pytest.mark.parametrize("is_async", [False, True])
async def test_the_policy_decides_first_and_only_allow_and_warn_reserve(decision, is_async):
    def policy(*_):
        assert governor.held == 0
        return {"decision": decision, "reason": "why"}

    async def async_policy(*args):
        return policy(*args)

    evaluator, governor = make(async_policy if is_async else policy)
    result = await evaluator.evaluate(CALL)
    assert (result.verdict.decision, result.verdict.reason, result.enforced) == (decision, "why", True)
    assert governor.held == (83 if decision in ("allow", "warn") else 0)


async def test_settling_prices_four_tiers_and_happens_once_even_for_a_copy():
    evaluator, governor = make()
    result = await evaluator.evaluate(CALL)
    receipts = await asyncio.gather(
        *[evaluator.settle(each, CACHED) for each in (result, result, copy.deepcopy(result))]
    )
    assert [(receipt.cost, receipt.estimated) for receipt in receipts if receipt] == [(74, False)]
    await evaluator.abort(result)
    assert balance(governor) == (926, 0, 74)
    await evaluator.settle(await evaluator.evaluate(CALL), Usage(cache_write_tokens=10))
    assert evaluator.token_counts() == Usage(40, 480, 170, 10)
    budgets = dataclasses.asdict(evaluator.budgets)
    assert budgets.pop("elapsed_seconds") > 0
    assert budgets == {"tool_call_count": 2, "token_count": 700, "cost_usd": 75}


async def test_an_abort_frees_the_hold_for_good():
    evaluator, governor = make()
    result = await evaluator.evaluate(CALL)
    await evaluator.abort(result), await evaluator.abort(result)
    assert (await evaluator.settle(result, CACHED), balance(governor)) == (None, (1000, 0, 0))


@pytest.mark.parametrize(("usage", "cost"), [(None, 83), (Usage(), 1), (Usage(output_tokens=100_000), 15_000)])
async def test_no_usage_charges_the_hold_the_least_is_one_and_an_overrun_counts_in_full(usage, cost):
    evaluator, governor = make()
    assert (await evaluator.settle(await evaluator.evaluate(CALL), usage)).cost == cost
    assert balance(governor) == (1000 - cost, 0, cost)


async def test_the_default_output_an_unknown_model_and_a_conversion():
    evaluator, _ = make(usd_per_usertoken=0.0001)
    result = await evaluator.evaluate(Action("tool_call", "unheard-of"))
    assert (result.hold.tokens, result.hold.cost) == (4096, 615)
    assert (await evaluator.settle(result, CACHED)).estimated
    assert evaluator.budgets.cost_usd == pytest.approx(0.0074)


async def test_a_hold_expires_after_300_seconds_and_survives_a_restart(home):
    now = [0]
    options = {"ledger": home / "ledger.db", "clock": lambda: now[0]}
    hold = create_governor(1000, **options).authorize(CALL)
    restarted = create_governor(1000, **options)
    now[0] = 299
    assert restarted.held == 83
    now[0] = 300
    assert balance(restarted) == (1000, 0, 0)
    assert restarted.settle(hold, CACHED).cost == restarted.spent == 74


@pytest.mark.parametrize(
    ("budget", "limits", "reason"),
    [(200, {}, "cost_usd"), (9999, {"tool_calls": 2}, "tool_call_count"), (9999, {"tokens": 1500}, "token_count")],
)
async def test_ten_concurrent_calls_cannot_pass_a_limit_of_two(budget, limits, reason):
    evaluator, _ = make(budget=budget, limits=limits)
    results = await asyncio.gather(*[evaluator.evaluate(CALL) for _ in range(10)])
    assert sorted(result.verdict.reason or "" for result in results) == [""] * 2 + [f"budget_{reason}_exceeded"] * 8


async def test_the_time_limit():
    now = [0]
    evaluator, _ = make(limits={"elapsed_seconds": 10, "clock": lambda: now[0]})
    now[0] = 11
    assert (await evaluator.evaluate(CALL)).verdict.reason == "budget_elapsed_seconds_exceeded"


@pytest.mark.parametrize("mode", ["enforce", "evaluate_only"])
async def test_the_policy_sees_the_count_before_its_call_denied_and_shadow_ones_included(mode):
    evaluator, _ = make(
        lambda _, context: {"decision": "allow" if context.budgets.tool_call_count < 2 else "deny"}, mode=mode
    )
    results = await asyncio.gather(*[evaluator.evaluate(CALL) for _ in range(10)])
    assert [result.verdict.decision for result in results] == ["allow"] * 2 + ["deny"] * 8
    assert evaluator.budgets.tool_call_count == 10


async def test_evaluate_only_never_touches_the_ledger():
    evaluator = CompositeEvaluator(allow, governor=None, mode="evaluate_only")
    result = await evaluator.evaluate(CALL)
    assert (result.verdict.decision, result.enforced, result.hold) == ("allow", False, None)
    assert (await evaluator.settle(result, CACHED), await evaluator.abort(result)) == (None, None)


@pytest.mark.parametrize(
    "output",
    [
        None,
        "allow",
        {},
        {"decision": "ALLOW"},
        {"decision": ["allow"]},
        {"decision": "allow", "reason": 1},
        {"decision": "allow", "reason": "runtime_error:x"},
    ],
)
async def test_malformed_or_forged_output_fails_closed(output):
    evaluator, governor = make(lambda *_: output)
    verdict = (await evaluator.evaluate(CALL)).verdict
    assert (verdict.decision, verdict.reason, governor.held) == ("deny", "runtime_error:policy_output_invalid", 0)


async def hangs(*_):
    await asyncio.Event().wait()


async def cancels(*_):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    "policy", [lambda *_: 1 / 0, lambda *_: sys.exit(), lambda *_: threading.Event().wait(2), hangs, cancels]
)
async def test_a_policy_that_raises_or_hangs_fails_closed(policy):
    verdict = (await make(policy, policy_timeout=0.05)[0].evaluate(CALL)).verdict
    assert (verdict.decision, verdict.reason) == ("deny", "runtime_error:policy_invocation_failed")


async def test_a_governor_that_refuses_for_another_reason(home):
    def refuse(_):
        raise GovernorRefusal("frozen")

    evaluator, governor = make()
    governor.authorize = refuse
    assert (await evaluator.evaluate(CALL)).verdict.reason == "usertrust:policy_denied:frozen"
    unreachable = create_governor(1000, ledger=f"postgresql://me:hunter22@/db?host={home}")
    verdict = (await CompositeEvaluator(allow, unreachable).evaluate(CALL)).verdict
    assert (verdict.reason, "hunter22" in verdict.message) == ("usertrust:policy_denied:ledger_unavailable", False)


@pytest.mark.parametrize("bad", [-1, 1.5, float("nan"), True, 10**20])
def test_no_amount_can_add_budget(bad):
    for build in (
        lambda: Action("k", estimated_input_tokens=bad),
        lambda: Usage(output_tokens=bad),
        lambda: create_mock_governor(bad),
    ):
        with pytest.raises(ValueError, match="whole number"):
            build()


async def test_identity():
    assert canonical_json({"b": [1.0, "é"], "a": None}) == '{"a":null,"b":[1,"é"]}'
    assert action_identity(CALL) == "bda2c28aa873fd397dd9e0019909f82770482fb4210d847e7673e33057827ca8"
    evaluator, _ = make(
        lambda action, context: {"decision": "allow" if context.input_identity == action_identity(action) else "deny"},
        9999,
    )
    results = [
        await evaluator.evaluate(Action("k", input=value))
        for value in (2**53, 2**53 + 1, "\ud800", {"\ud800": 1}, object())
    ]
    assert [result.verdict.decision for result in results] == ["allow"] * 4 + ["deny"]
    assert len({result.input_identity for result in results}) == 5


async def test_the_demo_shows_all_three_contract_lines():
    assert [line.partition(" (")[0] for line in await run_demo()] == [
        "tool_call: allow, reserved 83",
        "tool_call: settled for 74",
        "exfiltrate: deny blocked, nothing reserved",
        "tool_call: deny budget_cost_usd_exceeded, nothing reserved",
    ]
