"""Spend and holds against limits."""

import asyncio
from collections.abc import Iterable

from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.money import dollars
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.budget.status import HISTORY_DAYS, NO_BUDGET, Gauge, Standing
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_engine.operator.spending import all_spending
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.charts import Chart, Series, meter
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.tones import Tone, marked, plain

_NAMES = {"cost_usd": "Cost", "tokens": "Tokens", "tool_calls": "Tool calls", "elapsed_seconds": "Seconds"}
_NEARLY_OUT = 0.8


def _gauge(gauge: Gauge, width: int) -> Fact:
    held = f" + {gauge.text(gauge.held)} held" if gauge.held else ""
    if gauge.limit is None:
        return _NAMES[gauge.name], plain(f"{gauge.text(gauge.spent)}{held}, with no limit", "quiet")
    share = (gauge.spent + gauge.held) / gauge.limit if gauge.limit else 1
    tone: Tone = "bad" if share >= 1 else "warn" if share >= _NEARLY_OUT else "good"
    text = f" {share:>4.0%}  {gauge.text(gauge.spent)}{held} of {gauge.text(gauge.limit)}"
    return _NAMES[gauge.name], meter(width, gauge.limit, gauge.spent, gauge.held, tone) + plain(text)


def _facts_of(standing: Standing, width: int) -> Iterable[Fact]:
    yield plain(standing.title, "strong")
    yield from (_gauge(gauge, width) for gauge in standing.gauges)
    for binding, used in standing.by_binding.items():
        cost = dollars(used.cost) + (f", {dollars(used.held_cost)} held" if used.held_cost else "")
        yield binding, f"{cost}, {counted(used.tokens, 'token')}, {counted(used.tool_calls, 'tool call')}"
    if estimated := standing.estimated_cost:
        yield "Estimated", f"{dollars(estimated)}, where an agent gave no usage or its model has no known price"
    yield plain("")


class BudgetsPage(Page):
    NAME = "budgets"
    ABOUT = (
        "A turn holds its likely cost when it starts, and settles when it ends. "
        "Days are counted in UTC. Budgets are set in profiles, under Policy."
    )

    def body(self) -> Iterable[Widget]:
        self._facts, self._chart = Facts(title="Budgets", classes="panel standings"), Chart(classes="panel daily")
        self._chart.border_title = f"Spend, last {HISTORY_DAYS} days"
        self._read = Throttled(self, self._read_ledger, 1)
        return self._facts, self._chart

    def show(self, snapshot: Snapshot) -> None:
        self._read()

    def events_changed(self) -> None:
        self._read()

    async def _read_ledger(self) -> None:
        try:
            spending = await asyncio.to_thread(all_spending, self.state.data_dir)
        except DefenseClawError as error:
            self._facts.show([marked(str(error), "bad")])
            return
        width = max(self.size.width // 3 - 6, 10)
        facts = [fact for standing in spending.standings for fact in _facts_of(standing, width)]
        self._facts.show(facts or [plain(NO_BUDGET), plain("Press 5, then e, to edit a profile.", "info")])
        days, costs = list(spending.daily_cost), list(spending.daily_cost.values())
        self._chart.show([Series(f"{dollars(sum(costs))} in all", "info", costs)], days[0], "today")
