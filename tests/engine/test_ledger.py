import functools
import subprocess
import sys
from contextlib import closing, nullcontext

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from defenseclaw_engine.budget.database import MEMORY, LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts, Ledger, Limits
from tests.support.postgres import postgres, postgres_server

BUDGET = 600
RACER = f"""
import os, sys
from defenseclaw_engine.budget.ledger import Amounts
from defenseclaw_engine.budget.ledger import Ledger
from defenseclaw_engine.budget.ledger import Limits
ledger = Ledger(sys.argv[1])
for n in range(200):
    # Half of the ids are contested by every process.
    hold = f"shared-{{n}}" if n % 2 else f"{{os.getpid()}}-{{n}}"
    if not ledger.reserve(hold, "team", Amounts(held_cost=2), Limits(cost={BUDGET})) and ledger.settle(hold, Amounts(cost=2)):
        print(hold, flush=True)
"""


def summed(entries):
    return functools.reduce(Amounts.plus, (entry.amounts for entry in entries), Amounts())


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_eight_racing_processes_never_pass_the_budget_or_settle_twice(home, backend):
    with postgres() if backend == "postgres" else nullcontext(str(home / "ledger.db")) as location:
        racers = [
            subprocess.Popen([sys.executable, "-c", RACER, location], stdout=subprocess.PIPE, text=True)
            for _ in range(8)
        ]
        settled = []
        for victim in racers[:3]:
            settled += victim.stdout.readline().split()
            victim.kill()
        settled += [hold for racer in racers for hold in racer.communicate()[0].split()]
        assert [racer.returncode for racer in racers[3:]] == [0] * 5
        with closing(Ledger(location)) as ledger:
            total = ledger.totals("team")
            assert total == summed(ledger.entries(0))
    assert total.cost + total.held_cost == BUDGET
    assert len(settled) == len(set(settled))
    assert 2 * len(settled) <= total.cost


@pytest.mark.parametrize("pool_mode", ["session", "transaction"])
def test_two_clients_share_a_ledger_through_pgbouncer(pool_mode):
    with (
        postgres_server() as server,
        server.behind_pgbouncer(pool_mode) as url,
        closing(Ledger(url)) as one,
        closing(Ledger(url)) as other,
    ):
        # The driver would prepare a statement on its sixth use.
        for number, ledger in enumerate([one, other] * 10):
            assert ledger.reserve(str(number), "team", Amounts(held_cost=2), Limits(cost=BUDGET)) == ""
            ledger.settle(str(number), Amounts(cost=3))
        assert one.totals("team") == Amounts(cost=60)


@pytest.mark.timeout(30)
def test_a_frozen_server_is_given_up_and_then_used_again():
    with postgres_server() as server, closing(Ledger(server.url)) as ledger:
        ledger.reserve("a", "team", Amounts(held_cost=2), Limits())
        with server.frozen(), pytest.raises(LedgerUnavailable):
            ledger.totals("team")
        assert ledger.totals("team") == Amounts(held_cost=2)


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_old_holds_are_pruned_and_their_spend_stays(backend):
    now = [0]
    with (
        postgres() if backend == "postgres" else nullcontext(MEMORY) as location,
        closing(Ledger(location, clock=lambda: now[0])) as ledger,
    ):
        for number in range(510):
            ledger.reserve(str(number), "team", Amounts(held_cost=2), Limits())
            ledger.settle(str(number), Amounts(cost=1))
        ledger.reserve("never settled", "other", Amounts(held_cost=7), Limits())
        ledger.report("never settled", Amounts(), Limits())
        for day in 29, 31, 31.001:
            now[0] = day * 86400
            ledger.reserve(f"day {day}", "new", Amounts(), Limits())
            assert day > 30 or len(ledger.entries(0)) == 512
        assert [entry.account for entry in ledger.entries(0)] == ["new"] * 3
        assert (ledger.totals("team"), ledger.totals("other")) == (Amounts(cost=510), Amounts(cost=7))


SLEEPER = """
import time
wall, slept = time.time, 0
time.time = lambda: wall() + slept
from defenseclaw_engine.budget import Action
from defenseclaw_engine.budget import create_mock_governor
governor = create_mock_governor(10_000, elapsed_seconds=600)
slept = 8 * 3600
governor.authorize(Action("tool_call", "claude-sonnet-4-6"))
"""


def test_a_jump_of_the_wall_clock_as_after_a_sleep_is_not_elapsed_time():
    subprocess.run([sys.executable, "-c", SLEEPER], check=True)


class Books(RuleBasedStateMachine):
    """The ledger against plain arithmetic."""

    holds = Bundle("holds")

    def __init__(self):
        super().__init__()
        self.now, self.open, self.spent, self.closed = 0, {}, {}, set()
        self.ledger = Ledger(MEMORY, clock=lambda: self.now)

    @property
    def available(self):
        return BUDGET - sum(self.spent.values()) - sum(cost for cost, _, _ in self.open.values())

    @rule(target=holds, cost=st.integers(1, 400), name=st.uuids().map(str))
    def reserve(self, cost, name):
        fits = cost <= self.available
        for _ in range(2):
            assert (self.ledger.reserve(name, "a", Amounts(held_cost=cost), Limits(cost=BUDGET)) == "") == fits
        self.open.update({name: (cost, self.now, False)}) if fits else self.closed.add(name)
        return name

    @rule(name=holds)
    def report(self, name):
        self.ledger.report(name, Amounts(), Limits())
        if name not in self.closed:
            self.open[name] = self.open.get(name, [0])[0], self.now, True

    @rule(name=holds, cost=st.none() | st.integers(1, 500))
    def close(self, name, cost):
        done = self.ledger.void(name) if cost is None else self.ledger.settle(name, Amounts(cost))
        assert bool(done) == (name not in self.closed)
        if done:
            self.open.pop(name, None), self.closed.add(name)
            self.spent[name] = cost or 0

    @rule(seconds=st.sampled_from([1, 200]))
    def wait(self, seconds):
        self.now += seconds
        for name, (cost, since, running) in list(self.open.items()):
            if self.now - since >= 300:
                self.spent[name] = self.spent.get(name, 0) + cost * running
                del self.open[name]

    @invariant()
    def adds_up(self):
        total = self.ledger.totals("a")
        assert (total.cost, BUDGET - total.cost - total.held_cost) == (sum(self.spent.values()), self.available)
        assert total == summed(self.ledger.entries(0))


TestBooks = Books.TestCase
