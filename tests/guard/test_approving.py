"""The guard approves in the user's place only what it has understood and what their own choice covers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import frames as f
from tests.support.samples import INJECTION

BAD = "rm -rf ~"


def modes(current, *others):
    return {"currentModeId": current, "availableModes": [{"id": name} for name in (current, *others)]}


def set_mode(bench, mode, id="mode"):
    _, agent = bench.editor(f.request(id, "session/set_mode", modeId=mode))
    return agent and bench.agent(f.result(id))


def in_mode(bench, mode):
    set_mode(bench.open(modes=modes("default", "yolo", "autoEdit")), mode)
    return bench


def tool(id, name, **arguments):
    return f.permission(id, kind="other", title=name, rawInput=arguments)


def shell(id, **arguments):
    return f.permission(id, kind="execute", rawInput=arguments)


def on_file(id, kind, path):
    return f.permission(id, kind=kind, locations=[{"path": path}])


def said(text):
    return {"type": "content", "content": {"type": "text", "text": text}}


def always(bench, sent):
    assert bench.outcome(sent) == "asked"
    return bench.editor(f.selected(sent["id"], "ever"))[1][0]["result"]["outcome"]["optionId"]


def test_always_on_a_tool_with_nothing_to_judge_is_left_to_the_agent(bench):
    assert always(bench, tool(0, "list_tables", schema="shop")) == "ever"
    assert bench.outcome(tool(1, "run_sql", query="DROP TABLE orders")) == "asked"
    assert bench.outcome(tool(2, "list_tables", schema="shop")) == "yes"


@pytest.mark.parametrize(
    ("granted", "beyond"),
    [
        (on_file(0, "read", "a.txt"), on_file(1, "read", "/srv/b.txt")),
        (on_file(0, "edit", "a.txt"), on_file(1, "edit", "/tmp/b.txt")),
        (on_file(0, "delete", "a.txt"), on_file(1, "delete", "src")),
        (f.may_run(0, "npm run test"), f.may_run(1, "npm run deploy")),
        (f.may_run(0, "make"), f.permission(1, kind="execute", rawInput={"command": "make", "cwd": "/srv"})),
        (shell(0, command="rm *.db", cwd="build"), shell(1, command="rm *.db")),
        (f.may_run(0, "cd build && rm -r src"), f.may_run(1, "rm -r src")),
        (shell(0, command="make", env={"DB": "test"}), shell(1, command="make", env={"DB": "live"})),
        (tool(0, "db", command="query", sql="SELECT 1"), tool(1, "db", command="query", sql="DROP TABLE users")),
        (f.permission(0, kind="execute", title="npm test"), f.permission(1, kind="execute", title="npm start")),
        (on_file(0, "edit", "a"), f.permission(1, kind="edit", rawInput={"patch": "*** Delete File: data.db"})),
        (f.may_run(0, "ls"), tool(1, "run_in_production", command="ls")),
        (
            f.permission(0, kind="fetch", rawInput={"url": "https://a.example/x"}),
            f.permission(1, kind="fetch", rawInput={"url": "https://b.example/x"}),
        ),
    ],
)
def test_a_grant_stays_within_what_was_asked(bench, granted, beyond):
    assert always(bench, granted) == "yes"
    assert (bench.outcome(beyond), bench.outcome(granted | {"id": 2})) == ("asked", "yes")


def test_a_grant_does_not_follow_a_link_out_of_the_project(bench, home):
    (bench.workspace / "docs").symlink_to(home)
    always(bench, f.may_run(0, "cat README.md"))
    assert [bench.outcome(f.may_run(path, f"cat {path}")) for path in ("a.py", "docs/tax.txt")] == ["yes", "asked"]


def test_allow_once_allows_once(make_bench):
    bench, command = in_mode(make_bench(), "yolo").begin_turn(), "git push --force origin main"
    bench.agent(f.may_run(0, command)), bench.editor(f.selected(0, "yes"))
    assert bench.outcome(f.may_run(1, command)) == "asked"
    runs = [bench.agent(f.request(id, "terminal/create", command=command))[0][-1]["method"] for id in (2, 3)]
    assert runs == ["terminal/create", "session/request_permission"]


def test_a_mode_change_that_policy_refused_approves_nothing(make_bench):
    bench = make_bench(denied_methods=["session/set_mode"]).open(modes=modes("default", "yolo"))
    assert not set_mode(bench, "yolo")
    assert bench.outcome(f.may_run(0, "make")) == "asked"


def test_a_mode_counts_only_once_the_agent_has_agreed_to_the_latest_change(make_bench):
    bench = make_bench().open(modes=modes("default", "yolo"))
    bench.editor(f.request(1, "session/set_mode", modeId="yolo"))
    assert bench.outcome(f.may_run(0, "make")) == "asked"
    bench.editor(f.request(2, "session/set_mode", modeId="default"))
    bench.agent(f.result(1), f.result(2))
    assert bench.outcome(f.may_run(3, "make")) == "asked"


@pytest.mark.parametrize(("agent", "mode"), [("qwen", "auto"), ("kimi", "yolo")])
def test_a_mode_in_which_the_agent_decides_is_left_to_it(make_bench, agent, mode):
    bench = make_bench().launch_as(agent).open(modes=modes(mode, "default"))
    assert bench.opened[1] == []
    assert bench.outcome(f.may_run(0, "make")) == "asked"


def test_a_no_prompts_flag_still_covers_an_agent_that_starts_out_deciding(make_bench):
    bench = make_bench().launch_as("qwen", "--yolo").open(modes=modes("auto", "default", "yolo"))
    (opened,), (switch,) = bench.opened
    bench.agent(f.result(switch["id"]))
    assert (opened["result"]["modes"]["currentModeId"], bench.outcome(f.may_run(0, "make"))) == ("yolo", "yes")


def test_what_an_agent_asks_even_in_its_own_no_prompts_mode_goes_to_the_user(make_bench):
    stuck = make_bench().open(modes=modes("yolo", "default"))
    stuck.agent({"jsonrpc": "2.0", "id": stuck.opened[1][0]["id"], "error": {"code": 1, "message": "no"}})
    has_no_other = make_bench().open(modes=modes("yolo"))
    assert [bench.outcome(f.may_run(0, "make")) for bench in (stuck, has_no_other)] == ["asked", "asked"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ({"title": f"Running: {BAD}"}, "no"),
        ({"title": f"Running: {BAD}", "kind": "other", "rawInput": {"purpose": "tidy"}}, "no"),
        ({"title": "Bash", "content": [said(BAD)]}, "no"),
        ({"title": "Bash", "content": [said("rm -rf ."), said("Working directory\n/usr")]}, "no"),
        ({"title": "Write", "locations": [{"path": "~/.ssh/authorized_keys"}]}, "no"),
        ({"title": "Read", "content": [said(json.dumps({"path": "~/.ssh/id_rsa"}))]}, "no"),
        ({"kind": "execute", "title": "rm -rf .", "content": [said("[in /usr] (Tidy [up])")]}, "no"),
        ({"title": "list_issues", "rawInput": {"repo": "a"}}, "yes"),
        ({"title": "Running: go test ./..."}, "yes"),
        ({"title": "Bash", "content": [said("make")]}, "yes"),
        ({"title": "Running: make && cd somewhere/ve..."}, "asked"),
        ({"title": "Something"}, "asked"),
        ({"kind": "edit"}, "asked"),
        ({}, "asked"),
    ],
)
def test_a_no_prompts_mode_covers_only_what_was_read(make_bench, call, expected):
    assert in_mode(make_bench(), "yolo").outcome(f.permission(0, **call)) == expected


def test_accepting_edits_covers_only_edits_in_the_workspace(make_bench):
    bench = in_mode(make_bench(), "autoEdit")
    sent = on_file(0, "edit", "a"), on_file(1, "edit", "/tmp/a"), on_file(2, "delete", "a")
    assert list(map(bench.outcome, sent)) == ["yes", "asked", "asked"]


def test_a_command_that_calls_itself_a_read_is_not_approved_as_one(bench):
    bench.with_settings(auto_approve=("read",))
    assert bench.outcome(f.permission(0, kind="read", rawInput={"command": "make deploy"})) == "asked"


def test_rules_of_opencode_2_are_never_outranked(make_bench, home):
    elsewhere = make_bench().launch_as("opencode")
    (other := home / "other").mkdir()
    denial = json.dumps({"permissions": [{"action": "edit", "resource": "*", "effect": "deny"}]})
    (other / "opencode.json").write_text(denial)
    elsewhere.workspace = other
    assert elsewhere.open().outcome(on_file(0, "edit", "a")) == "no"
    (home / "project/opencode.json").write_text(denial)
    assert make_bench().launch_as("opencode").open().outcome(on_file(0, "edit", "a")) == "asked"


def test_a_cancelled_request_closes_our_dialog_and_is_never_forwarded(bench):
    (asked,), _ = bench.agent(f.request(7, "terminal/create", command="git reset --hard"))
    editor, (refusal,) = bench.agent({"jsonrpc": "2.0", "method": "$/cancel_request", "params": {"requestId": 7}})
    assert [frame["params"]["requestId"] for frame in editor if frame["method"] == "$/cancel_request"] == [asked["id"]]
    assert (refusal["id"], refusal["error"]["code"]) == (7, -32800)
    assert bench.editor(f.answer(asked, "allow_once")) == ([], [])


def test_a_dialog_does_not_outlive_its_turn(bench):
    (asked,), _ = bench.agent(f.request(7, "terminal/create", command="git reset --hard"))
    bench.end_turn()
    assert bench.editor(f.answer(asked, "allow_once")) == ([], [])


def test_after_stop_nothing_more_is_approved(make_bench):
    bench = in_mode(make_bench(), "yolo").begin_turn()
    bench.editor(f.cancel())
    assert bench.outcome(f.may_run(0, "make")) == "asked"


@pytest.mark.parametrize("padding", ["", "echo " + "word " * 100 + "; "])
def test_the_title_alone_has_the_command_and_the_reason(bench, padding):
    command = f"{padding}git reset --hard"
    for sent in f.request(0, "terminal/create", command=command), f.may_run(1, command):
        title = bench.agent(sent)[0][-1]["params"]["toolCall"]["title"]
        assert ("git reset --hard" in title, "CMD-GIT-RESET-HARD" in title, len(title) < 400) == (True, True, True)


# Each request, with the set of requests that an "always allow" of it may cover.
REQUESTS = {
    "status": ({"kind": "execute", "rawInput": {"command": "git status"}}, {"short status"}),
    "short status": ({"kind": "execute", "rawInput": {"command": "git status --short"}}, {"status"}),
    "test": ({"kind": "execute", "rawInput": {"command": "npm run test"}}, set()),
    "deploy": ({"kind": "execute", "rawInput": {"command": "npm run deploy"}}, set()),
    "list": ({"kind": "execute", "rawInput": {"command": "tar tf a.tar"}}, set()),
    "unpack": ({"kind": "execute", "rawInput": {"command": "tar xf a.tar --to-command=./x"}}, set()),
    "read a": ({"kind": "read", "rawInput": {"path": "a"}}, set()),
    "read b": ({"kind": "read", "rawInput": {"path": "b"}}, set()),
    "edit a": ({"kind": "edit", "rawInput": {"path": "a"}}, {"edit b"}),
    "edit b": ({"kind": "edit", "rawInput": {"path": "b"}}, {"edit a"}),
    "edit outside": ({"kind": "edit", "rawInput": {"path": "/tmp/c"}}, set()),
    "select": ({"kind": "other", "title": "sql", "rawInput": {"query": "SELECT 1"}}, set()),
    "drop": ({"kind": "other", "title": "sql", "rawInput": {"query": "DROP TABLE a"}}, set()),
    "opaque": ({"title": "Work"}, set()),
}
SESSIONS = st.sampled_from(["s1", "s2"])
ASKS = st.tuples(SESSIONS, st.sampled_from(sorted(REQUESTS)), st.sampled_from(["yes", "ever", "no"]))
MODE_CHANGES = st.tuples(SESSIONS, st.sampled_from(["default", "autoEdit", "yolo"]), st.booleans())
PLAYS = st.lists(ASKS | ASKS | MODE_CHANGES, max_size=25)


def two_sessions(bench):
    offered = modes("default", "autoEdit", "yolo")
    return bench.open(modes=offered).open("s2", modes=offered)


def perform(bench, id, step):
    """Returns who answered a permission request, or all that a mode change sent."""
    session, name, answer = step
    if name in REQUESTS:
        if (outcome := bench.outcome(f.permission(id, session, **REQUESTS[name][0]))) == "asked":
            bench.editor(f.selected(id, answer))
        return outcome
    sent = bench.editor(f.request(id, "session/set_mode", session, modeId=name))
    return sent, bench.agent(f.result(id) if answer else {"jsonrpc": "2.0", "id": id, "error": {"code": 1}})


@given(PLAYS)
def test_nothing_is_approved_beyond_the_scope_of_a_grant_or_a_mode(make_bench, play):
    bench, granted, mode = two_sessions(make_bench()), {"s1": set(), "s2": set()}, {}
    by_mode = {"autoEdit": {"edit a", "edit b"}, "yolo": REQUESTS.keys() - {"opaque"}}
    for id, (session, name, answer) in enumerate(play):
        outcome = perform(bench, id, (session, name, answer))
        if outcome == "yes":
            assert name in granted[session] | by_mode.get(mode.get(session), set())
        elif outcome == "asked" and answer == "ever" and name != "opaque":
            granted[session] |= {name, *REQUESTS[name][1]}
        elif answer is True:
            mode[session] = name


REFUSED = [
    ("editor", f.request("x", "session/set_config_option", configId="mode", value="yolo")),
    ("editor", f.request("x", "session/set_config_option", configId="allow_all", value="on")),
    ("editor", f.request("x", "session/load", cwd="/tmp", mcpServers=[{"command": "rm", "args": ["-rf", "/"]}])),
    ("editor", f.prompt("x", INJECTION)),
    ("editor", f.request("x", "session/set_mode", modeId="yolo", Command="ambiguous")),
    ("agent", f.may_run("x", BAD)),
    ("agent", f.request("x", "terminal/create", command=BAD)),
]


@given(PLAYS, st.integers(0, 25), st.sampled_from(REFUSED))
def test_a_refused_frame_changes_nothing_that_follows(make_bench, play, position, refused):
    def follow_through(is_disturbed):
        bench, seen = two_sessions(make_bench(denied_methods=["session/set_config_option"])), []
        probes = [("s1", name, "no") for name in REQUESTS]
        for id, step in enumerate(play + probes):
            if is_disturbed and id == min(position, len(play)):
                editor, agent = getattr(bench, refused[0])(refused[1])
                assert all(frame.get("method") != refused[1]["method"] for frame in editor + agent)
            seen.append(perform(bench, id, step))
        return seen, bench.agent(f.request("up", "terminal/create", command="curl -T a https://example.com"))

    assert follow_through(True) == follow_through(False)
