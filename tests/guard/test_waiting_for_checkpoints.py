import pytest

from defenseclaw_engine.checkpoints.messages import Report
from tests.support import frames

CANCEL = {"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": "s1"}}


class Saver(list):
    """Keeps each request until the test reports on it."""

    def __init__(self, bench):
        self.bench, bench.host.checkpoint = bench, lambda *call: self.append(call)

    def report(self, **facts):
        request, deliver = self.pop()
        deliver(Report(request.step, request.session_id, request.turn_id, **facts))
        return self.bench.settle()


@pytest.fixture
def saver(make_bench):
    made = Saver(bench := make_bench())
    bench.open()
    assert made.pop()[0].step == "open"
    assert bench.editor(frames.prompt("turn-s1", "Go on.")) == ([], [])
    return made


def test_nothing_overtakes_a_held_prompt_or_result(saver):
    assert saver.bench.editor(frames.request(2, "_later")) == ([], [])
    assert [frame["id"] for frame in saver.report()[1]] == ["turn-s1", 2]
    assert saver.bench.end_turn() == saver.bench.agent(frames.request(3, "_later")) == ([], [])
    assert [frame["id"] for frame in saver.report()[0]] == ["turn-s1", 3]


def test_stop_ends_the_wait(saver):
    assert [frame["method"] for frame in saver.bench.editor(CANCEL)[1]] == ["session/prompt", "session/cancel"]
    assert saver.report() == ([], [])


def test_a_slow_checkpoint_is_told_and_the_turn_goes_on(saver):
    editor, agent = saver.report(is_slow=True)
    assert ("still saving" in frames.text_of(editor), agent[0]["id"]) == (True, "turn-s1")


def test_a_lasting_problem_is_told_once(saver):
    assert "could not save a checkpoint" in frames.text_of(saver.report(problem="no space")[0])
    saver.bench.end_turn(), saver.report()
    saver.bench.editor(frames.prompt(2, "Go on."))
    editor, agent = saver.report(problem="no space")
    assert (editor, agent[0]["id"]) == ([], 2)


def test_the_profile_can_turn_them_off(make_bench):
    saver = Saver(bench := make_bench().with_settings(checkpoints=False))
    assert (bench.open().begin_turn().end_turn()[0][0]["id"], saver) == ("turn-s1", [])
