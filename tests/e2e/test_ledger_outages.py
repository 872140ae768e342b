"""A PostgreSQL ledger that restarts, hangs or refuses a value."""

import os
import random
import signal

import pytest

from tests.e2e.test_budgets import USAGE, cost, standing, turn
from tests.support import frames as f
from tests.support.postgres import postgres_server
from tests.support.rig import is_gone, wait_for

pytestmark = pytest.mark.soak

# Shorter than any wait for the ledger, so a frame that waited for it does not arrive in time.
NO_WAIT = 2.5


@pytest.fixture
def server():
    with postgres_server() as started:
        yield started


def session(rig, server, mode):
    profile = "{sandbox: never, budget: {cost_usd: 1}}"
    rig.configure(f"  ledger_url: {server.url}\nacp: {{enabled: true, profiles: {{default: {profile}}}}}\n")
    return rig.guarded(mode)


@pytest.mark.parametrize(("mode", "gateway_dies"), [("action", False), ("action", True), ("observe", True)])
def test_a_turn_that_ends_while_the_ledger_is_down_is_charged(rig, server, mode, gateway_dies):
    link = session(rig, server, mode).begin_turn()
    assert wait_for(lambda: cost(rig)[1])
    server.stop()
    link.agent.send(f.result("turn", stopReason="end_turn", usage=USAGE))
    link.editor.until_reply("turn")
    if gateway_dies:
        wait_for((rig.data_dir / "ledger-backlog.json").exists)
        link.process.kill()
        os.kill(gateway := rig.gateway_pid(), signal.SIGKILL)
        wait_for(lambda: is_gone(gateway))
        rig.run("defenseclaw-gateway start")
    server.start()
    wait_for(lambda: cost(rig) == (0.0074, 0))
    wait_for(lambda: not (rig.data_dir / "ledger-backlog.json").exists())


def test_observe_mode_never_waits_for_a_hung_ledger_and_catches_up(rig, server):
    link = session(rig, server, "observe")
    turn(link, 1, usage=USAGE)
    wait_for(lambda: cost(rig) == (0.0074, 0))
    with server.frozen():
        link.editor.send(f.prompt(2, "More."))
        assert link.agent.recv(NO_WAIT)["id"] == 2
        for id in "abc":
            link.agent.send(f.update("tool_call", toolCallId=id, title="ls"))
            link.editor.recv(NO_WAIT)
        link.agent.send(f.result(2, stopReason="end_turn", usage=USAGE))
        assert link.editor.recv(NO_WAIT)["id"] == 2
    wait_for(lambda: cost(rig) == (0.0148, 0))
    assert standing(rig)["tool_calls"]["spent"] == 3


def test_action_mode_waits_once_for_a_hung_ledger_and_resumes(rig, server):
    link = session(rig, server, "action")
    turn(link, 1, usage=USAGE)
    with server.frozen():
        for id, seconds in (2, 8), (3, NO_WAIT), (4, NO_WAIT):
            link.editor.send(f.prompt(id, "More."))
            assert "ledger_unavailable" in f.text_of([link.editor.recv(seconds)])
            link.editor.until_reply(id)
        assert link.agent.is_silent()
    wait_for(lambda: not (rig.data_dir / "ledger-backlog.json").exists())
    turn(link, 5, usage=USAGE)
    assert cost(rig) == (0.0148, 0)


@pytest.mark.parametrize("hold_id", ["a\0b", random.Random(0).randbytes(9000).hex()], ids=["NUL", "too long"])
def test_a_value_that_the_ledger_refuses_holds_up_no_other(server, home, hold_id):
    from defenseclaw_engine.budget.bookkeeper import Bookkeeper, Posting
    from defenseclaw_engine.budget.ledger import Ledger

    books = Bookkeeper(Ledger(server.url), home / "backlog.json")
    refused = books.post(Posting("reserve", hold_id, account="team"))
    assert books.post_and_wait(Posting("reserve", "plain", account="team")) == ""
    assert refused.exception()
    books.ledger.close()
