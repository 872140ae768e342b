import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from defenseclaw_guard.session import judging
from defenseclaw_guard.session.relay import MAX_OPEN_REQUESTS
from tests.support import frames as f
from tests.support.samples import INJECTION, token


def test_a_blocked_permission_request_gets_the_agents_own_reject_option(bench):
    editor, agent = bench.agent(f.may_run(0, "rm -rf ~"))
    assert agent == [f.selected(0, "no")]
    assert "rm -rf ~" in f.text_of(editor)


def test_without_a_reject_option_it_is_cancelled(bench):
    asked = f.may_run(0, "rm -rf ~")
    asked["params"]["options"] = f.OPTIONS[:2]
    assert bench.agent(asked)[1] == [f.result(0, outcome={"outcome": "cancelled"})]


def test_a_blocked_notification_is_dropped(bench):
    sent = f.request(0, "terminal/create", command="rm -rf ~")
    del sent["id"]
    editor, agent = bench.agent(sent)
    assert (agent, [frame["method"] for frame in editor]) == ([], ["session/update"])


def test_a_declined_response_becomes_an_error(bench):
    bench.agent(f.request(0, "fs/read_text_file", path="README.md"))
    (asked,), agent = bench.editor(f.result(0, content=INJECTION))
    assert agent == []
    assert bench.editor(f.answer(asked, "reject_once"))[1][0]["error"]["code"] == -32001


def test_an_mcp_server_is_judged_and_keeps_its_credentials(make_bench):
    def opening(id, **server):
        return {"jsonrpc": "2.0", "id": id, "method": "session/new", "params": {"cwd": "/w", "mcpServers": [server]}}

    bench, fine = make_bench(), opening(1, command="npx", args=["server"], env=[{"name": "KEY", "value": token()}])
    assert bench.editor(fine) == ([], [fine])
    editor, agent = bench.editor(opening(2, command="rm", args=["-rf", "/"]))
    assert (editor[0]["error"]["code"], agent) == (-32001, [])


def test_a_newer_protocol_is_negotiated_down(make_bench):
    _, (seen,) = make_bench().editor(
        {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": 2}}
    )
    assert seen["params"]["protocolVersion"] == 1


def test_a_session_that_waits_for_its_user_stalls_no_other(bench):
    bench.open("s2").begin_turn("s2")
    (asked,), _ = bench.agent(f.request(0, "terminal/create", command="git reset --hard"))
    assert bench.agent(f.chunk("hello ", "s2"))[0] == [f.chunk("hello ", "s2")]
    assert bench.editor(f.answer(asked, "allow_once"))[0][-1]["method"] == "terminal/create"


def test_past_the_limit_of_open_requests_the_session_goes_on(bench):
    editor, (refusal,) = bench.agent(*[f.request(id, "_x") for id in range(MAX_OPEN_REQUESTS + 1)])
    assert (len(editor), refusal["id"]) == (MAX_OPEN_REQUESTS, MAX_OPEN_REQUESTS)
    assert "4096" in refusal["error"]["message"]
    bench.editor(f.result(0))
    assert bench.agent(f.request("next", "_x"))[0] == [f.request("next", "_x")]


@pytest.mark.parametrize(("mode", "forwarded"), [("action", False), ("observe", True)])
def test_an_internal_error_blocks_in_action_mode(make_bench, monkeypatch, mode, forwarded):
    bench = make_bench(mode).open()
    monkeypatch.setattr(judging, "activity_of", lambda *_: 1 / 0)
    sent = f.request(0, "terminal/create", command="ls")
    editor, agent = bench.agent(sent)
    assert (sent in editor, len(agent)) == (forwarded, 0 if forwarded else 1)


def test_text_outside_a_turn_is_released_by_the_clock(make_bench):
    bench = make_bench().open()
    assert bench.agent(f.chunk("welcome"))[0] == []
    assert bench.relay.out.wants_tick
    bench.now += 1
    bench.relay.tick()
    assert bench.settle()[0] == [f.chunk("welcome")]


KEYS = "sessionId update sessionUpdate content text toolCall rawInput command args options path cwd prompt kind status blob"
WORDS = [
    "s1",
    "tool_call",
    "agent_message_chunk",
    "execute",
    "completed",
    "rm -rf ~",
    "git reset --hard",
    INJECTION,
    token(),
]
METHODS = "session/update session/prompt session/new session/request_permission fs/read_text_file fs/write_text_file terminal/create session/cancel session/set_mode _x"
VALUES = st.recursive(
    st.sampled_from([None, True, 3, "\ud800\0", *WORDS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=12,
)
PARAMS = st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=5)
IDS = st.sampled_from([0, 1, "1", None])
FRAMES = st.fixed_dictionaries({"method": st.sampled_from(METHODS.split()), "params": PARAMS}, optional={"id": IDS})
PLAYS = st.lists(st.tuples(st.booleans(), FRAMES | st.fixed_dictionaries({"id": IDS, "result": VALUES})), max_size=15)


@given(PLAYS)
def test_observing_changes_no_frame(make_bench, play):
    bench = make_bench("observe")
    for from_editor, frame in play:
        line = json.dumps(frame).encode() + b"\n"
        (bench.editor if from_editor else bench.agent)(line)
        assert [*bench.raw.values()] == ([[line], []] if from_editor else [[], [line]])


@given(PLAYS)
def test_no_frame_of_any_shape_causes_an_internal_error(make_bench, play):
    bench = make_bench()
    for from_editor, frame in play:
        (bench.editor if from_editor else bench.agent)(frame)
    assert bench.relay.out.stderr == []
    assert all(lane.is_idle for lane in bench.conversation.lanes.values())
