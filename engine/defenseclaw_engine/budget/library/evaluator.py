"""The library's front to the composite contract: it runs a user's policy under a time limit, and keeps the counters."""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from defenseclaw_engine.budget import acs
from defenseclaw_engine.budget.acs import AcsAction, AcsVerdict, Budgets, PolicyContext, runtime_error
from defenseclaw_engine.budget.library.governor import Governor, Hold, Receipt
from defenseclaw_engine.budget.prices import Usage
from defenseclaw_engine.budget.reservation import denial, reserve_if_allowed

AcsPolicy = Callable[[AcsAction, PolicyContext], Any]


@dataclass(frozen=True)
class CompositeResult:
    verdict: AcsVerdict
    enforced: bool
    input_identity: str
    budgets: Budgets
    hold: Hold | None = None


class CompositeEvaluator:
    def __init__(
        self,
        policy: AcsPolicy,
        governor: Governor,
        *,
        mode: Literal["enforce", "evaluate_only"] = "enforce",
        policy_timeout: float = 5,
        usd_per_usertoken: float | None = None,
    ) -> None:
        if mode not in ("enforce", "evaluate_only"):
            raise ValueError(f"mode is 'enforce' or 'evaluate_only', not {mode!r}")
        self._policy, self._governor, self._enforced = policy, governor, mode == "enforce"
        self._policy_timeout, self._usd_per_usertoken = policy_timeout, usd_per_usertoken or 1
        self._started, self._calls, self._cost, self._tokens = time.monotonic(), 0, 0, Usage()

    @property
    def budgets(self) -> Budgets:
        elapsed = time.monotonic() - self._started
        return Budgets(self._calls, self._tokens.total, elapsed, self._cost * self._usd_per_usertoken)

    def token_counts(self) -> Usage:
        return self._tokens

    async def evaluate(self, action: AcsAction) -> CompositeResult:
        # Counted before the first await, so that concurrent calls each see a different count.
        budgets, self._calls = self.budgets, self._calls + 1
        try:
            identity = acs.action_identity(action)
        except (TypeError, ValueError, RecursionError):
            return CompositeResult(runtime_error("request_invalid"), self._enforced, "", budgets)
        verdict, held = await self._decide(action, PolicyContext(identity, budgets)), None
        if self._enforced:
            authorize = partial(self._governor.authorize, action)
            try:
                held = await asyncio.to_thread(reserve_if_allowed, verdict.decision, authorize)
            except Exception as error:
                held = denial(error)
        if isinstance(held, AcsVerdict):
            verdict, held = held, None
        return CompositeResult(verdict, self._enforced, identity, budgets, held)

    async def settle(self, result: CompositeResult, usage: Usage | None = None) -> Receipt | None:
        """One-shot: the ledger itself refuses a second settlement, so a copy of the result gains nothing."""
        if not (result.hold and self._enforced):
            return None
        if receipt := await asyncio.to_thread(self._governor.settle, result.hold, usage):
            self._cost += receipt.cost
            self._tokens += usage or Usage()
        return receipt

    async def abort(self, result: CompositeResult) -> None:
        if result.hold and self._enforced:
            await asyncio.to_thread(self._governor.abort, result.hold)

    async def _decide(self, action: AcsAction, context: PolicyContext) -> AcsVerdict:
        deciding = asyncio.ensure_future(self._ask_policy(action, context))
        try:
            # `wait` leaves behind a policy that ignores its cancellation, where `wait_for` would hang on it.
            await asyncio.wait([deciding], timeout=self._policy_timeout)
            failed = not deciding.done() or deciding.cancelled() or deciding.exception()
            return runtime_error("policy_invocation_failed") if failed else deciding.result()
        finally:
            deciding.cancel()

    async def _ask_policy(self, action: AcsAction, context: PolicyContext) -> AcsVerdict:
        is_async = inspect.iscoroutinefunction(self._policy)
        try:
            output = self._policy(action, context) if is_async else await _in_own_thread(self._policy, action, context)
            return acs.verdict_from(await output if inspect.isawaitable(output) else output)
        except SystemExit:
            return runtime_error("policy_invocation_failed")


def _in_own_thread(policy: AcsPolicy, *args: Any) -> "asyncio.Future[Any]":
    """A daemon thread for each call: a pool would fill up with hung policies, and keep the program from exiting."""
    outcome: Future[Any] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(policy(*args))
            except BaseException as error:
                outcome.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
