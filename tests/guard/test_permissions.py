import json

import pytest

from defenseclaw_engine.agents.adapter import arrange
from defenseclaw_engine.channel.messages import GuardSettings
from tests.support import frames as f
from tests.support.samples import token

BAD = "rm -rf ~"
MODES = {
    "currentModeId": "default",
    "availableModes": [{"id": name} for name in ("default", "autoEdit", "yolo", "plan")],
}


@pytest.mark.parametrize(
    ("announced", "asked"),
    [
        ({}, {"kind": "execute", "rawInput": {"command": BAD}}),
        ({}, {"kind": "execute", "title": BAD}),
        ({}, {"kind": "execute", "title": f"Running: `{BAD}`"}),
        ({}, {"rawInput": {"arguments": {"Cmd": ["bash", "-lc", BAD]}}}),
        ({}, {"kind": "execute", "rawInput": '{"command": "' + BAD + '", "command": "ls"}'}),
        ({}, {"kind": "execute", "rawInput": {"command": "rm -rf .", "cwd": "~"}}),
        ({"kind": "execute", "rawInput": json.dumps({"command": BAD})}, {}),
        ({"kind": "read", "rawInput": {"filePath": "~/.ssh/id_rsa"}}, {"rawInput": {}}),
        ({}, {"kind": "edit", "rawInput": {"arguments": {"path": "~/.ssh/authorized_keys"}}}),
        ({}, {"kind": "other", "content": [{"type": "diff", "path": "~/.defenseclaw/config.yaml", "newText": ""}]}),
        ({}, {"kind": "edit", "rawInput": {"patchText": "*** Add File: ~/.ssh/authorized_keys\n+k"}}),
        ({}, {"kind": "delete", "locations": [{"path": "~"}]}),
    ],
)
def test_the_real_action_is_judged_in_every_shape(bench, announced, asked):
    bench.agent(
        f.update("tool_call", toolCallId="c0", title="tool", rawInput={}),
        f.update("tool_call_update", toolCallId="c0", **announced),
    )
    assert bench.outcome(f.permission(0, **asked)) == "no"


def test_a_clean_request_goes_to_the_user_unchanged(bench):
    assert bench.agent(f.may_run(0, "ls")) == ([f.may_run(0, "ls")], [])
    assert bench.editor(f.selected(0, "yes")) == ([], [f.selected(0, "yes")])


def test_always_allow_is_kept_in_the_guard(bench):
    for id, command in enumerate(["git status", "python a.py", "sudo ls"]):
        bench.agent(f.may_run(id, command))
        assert bench.editor(f.selected(id, "ever"))[1] == [f.selected(id, "yes")]
    expected = {
        "git status --short": "yes",
        "python a.py": "yes",
        "git push": "asked",
        "git status && make": "asked",
        "./git status": "asked",
        "PATH=. git status": "asked",
        "git -c core.pager=x status": "asked",
        "python b.py": "asked",
        "sudo make": "asked",
        "git status > ~/.ssh/id_rsa": "no",
    }
    assert {command: bench.outcome(f.may_run(command, command)) for command in expected} == expected
    assert bench.open("s2").outcome(f.may_run(9, "git status", "s2")) == "asked"


def test_a_grant_covers_its_kind_of_tool_but_no_finding(bench):
    def edit(id, path):
        return f.permission(id, kind="edit", locations=[{"path": path}])

    bench.agent(edit(0, "a.py")), bench.editor(f.selected(0, "ever"))
    assert [bench.outcome(sent) for sent in (edit(1, "b.py"), edit(2, "~/.bashrc"), f.may_run(3, "ls"))] == [
        "yes",
        "asked",
        "asked",
    ]


def test_auto_approve_never_answers_for_a_finding_or_a_command_that_it_cannot_find(bench):
    bench.conversation.settings = GuardSettings(auto_approve=("execute",))
    sent = [
        f.may_run(0, "make"),
        f.may_run(1, "git reset --hard"),
        f.permission(2, kind="execute"),
        f.permission(3, kind="execute", title="Tidy up"),
    ]
    assert [bench.outcome(frame) for frame in sent] == ["yes", "asked", "asked", "asked"]


def test_one_confirmation_covers_the_editor_doing_the_work_once(bench):
    (asked,), _ = bench.agent(f.may_run(0, "git reset --hard"))
    assert "CMD-GIT-RESET-HARD" in asked["params"]["toolCall"]["content"][0]["content"]["text"]
    bench.editor(f.selected(0, "yes"))
    assert bench.agent(f.request(1, "terminal/create", command="git reset --hard"))[0][0]["method"] == "terminal/create"
    bench.agent(f.update("tool_call_update", toolCallId="c0", status="completed"))
    assert (
        bench.agent(f.request(2, "terminal/create", command="git reset --hard"))[0][0]["method"]
        == "session/request_permission"
    )


def test_an_approval_for_the_session_covers_that_rule_and_target(bench):
    (asked,), _ = bench.agent(f.request(0, "fs/read_text_file", path=".env"))
    bench.editor(f.answer(asked, "allow_always"))
    methods = [
        bench.agent(f.request(path, "fs/read_text_file", path=path))[0][0]["method"] for path in (".env", ".env.local")
    ]
    assert methods == ["fs/read_text_file", "session/request_permission"]


def test_cancelling_answers_the_agent_and_swallows_the_editors_late_reply(bench):
    (asked,), _ = bench.agent(f.request(0, "terminal/create", command="git reset --hard"))
    _, (cancel, refusal) = bench.editor(f.cancel())
    assert (cancel, refusal["id"], "error" in refusal) == (f.cancel(), 0, True)
    assert bench.editor(f.answer(asked, "allow_once")) == ([], [])


def test_an_agent_cannot_answer_our_question_for_the_user(bench):
    (asked,), _ = bench.agent(f.request(0, "terminal/create", command="git reset --hard"))
    assert all(frame.get("method") != "terminal/create" for frame in bench.agent(f.answer(asked, "allow_once"))[0])


@pytest.mark.parametrize(("mode", "expected"), [("yolo", ["yes", "yes", "no"]), ("autoEdit", ["yes", "asked", "no"])])
def test_a_no_prompts_mode_is_emulated(make_bench, mode, expected):
    bench = make_bench().open(modes=MODES)
    assert bench.editor(f.request(1, "session/set_mode", modeId=mode))[1][0]["params"]["modeId"] == "default"
    (shown, _), _ = bench.agent(f.update("current_mode_update", currentModeId="default"), f.result(1))
    assert shown["params"]["update"]["currentModeId"] == mode
    sent = [f.permission(0, kind="edit", locations=[{"path": "a"}]), f.may_run(1, "make"), f.may_run(2, BAD)]
    assert [bench.outcome(frame) for frame in sent] == expected
    bench.editor(f.request(2, "session/set_mode", modeId="default"))
    assert bench.outcome(f.may_run(3, "make")) == "asked"


def test_a_session_that_starts_hands_off_is_switched_back_before_its_first_prompt(make_bench):
    bench = make_bench().open(modes=MODES | {"currentModeId": "yolo"})
    (opened,), (switch,) = bench.opened
    assert (opened["result"]["modes"]["currentModeId"], switch["params"]["modeId"]) == ("yolo", "default")
    assert bench.editor(f.prompt(1, "Go.")) == ([], [])
    assert bench.agent(f.result(switch["id"])) == ([], [f.prompt(1, "Go.")])
    assert bench.outcome(f.may_run(0, "make")) == "yes"


@pytest.mark.parametrize(("on", "off"), [("on", "off"), (True, False)])
def test_an_allow_all_option_is_emulated(make_bench, on, off):
    options = [{"id": "allow_all", "currentValue": off}]
    bench = make_bench().open(configOptions=options)
    assert (
        bench.editor(f.request(1, "session/set_config_option", configId="allow_all", value=on))[1][0]["params"]["value"]
        == off
    )
    assert bench.agent(f.result(1, configOptions=options))[0][0]["result"]["configOptions"][0]["currentValue"] == on
    assert bench.outcome(f.may_run(0, "make")) == "yes"


def test_a_no_prompts_flag_is_taken_off_and_emulated(make_bench, home):
    bench = make_bench()
    bench.conversation.agent = arrange("qwen", ["qwen", "--approval-mode", "yolo", "--acp", "-y"], {}, str(home))
    assert bench.conversation.agent.argv == ["qwen", "--acp"]
    assert bench.open(modes=MODES).opened[0][0]["result"]["modes"]["currentModeId"] == "yolo"
    assert bench.outcome(f.may_run(0, "make")) == "yes"


def test_a_profile_can_refuse_no_prompts_modes(make_bench):
    bench = make_bench().open(modes=MODES)
    bench.conversation.settings = GuardSettings(hands_off="refuse")
    editor, agent = bench.editor(f.request(1, "session/set_mode", modeId="yolo"))
    assert (editor[-1]["error"]["code"], agent) == (-32001, [])


def test_a_project_that_denies_what_the_launch_folder_allowed_is_obeyed(make_bench, home):
    (home / "project/opencode.json").write_text('{"permission": {"bash": {"make *": "deny"}}}')
    bench = make_bench()
    bench.conversation.agent = arrange("opencode", ["opencode", "acp"], {}, str(home))
    assert [bench.open().outcome(f.may_run(line, line)) for line in ("ls && make all", "ls")] == ["no", "yes"]


def ran(command, **more):
    started = f.update("tool_call", toolCallId="u", kind="execute", status="in_progress", rawInput={"command": command})
    return started, f.update("tool_call_update", toolCallId="u", status="completed", **more)


@pytest.mark.parametrize(
    ("command", "action", "cancels"),
    [(BAD, "alert", True), ("git reset --hard", "alert", False), ("ls", "allow", False)],
)
def test_what_ran_unasked_is_recorded_as_such(bench, command, action, cancels):
    started, finished = ran(command)
    assert bench.agent(started) == ([started], [])
    editor, agent = bench.agent(finished)
    verdict = bench.judged[-1][1]
    assert (verdict.action, verdict.unmediated, agent) == (action, True, [f.cancel()] * cancels)
    assert (editor[0], "without asking" in f.text_of(editor)) == (finished, action == "alert")


def test_what_was_asked_under_another_id_or_is_replayed_is_not_unmediated(bench):
    bench.agent(f.may_run(0, "git reset --hard"), *ran("git reset --hard"))
    bench.editor(f.request(1, "session/load", "old", cwd=str(bench.workspace), mcpServers=[]))
    replay = [frame | {"params": frame["params"] | {"sessionId": "old"}} for frame in ran(BAD)]
    assert bench.agent(*replay) == (replay, [])
    assert not any(verdict.unmediated for _, verdict in bench.judged)


def test_a_secret_in_a_tools_own_output_has_reached_the_model(bench):
    editor, _ = bench.agent(*ran("env", rawOutput=token()))
    assert token() not in json.dumps(editor)
    assert "could not keep a GitHub token in `env`" in f.text_of(editor)
    assert bench.judged[-1][1].unmediated


def test_a_call_that_failed_on_our_block_is_reported_once(bench):
    path = "/etc/shadow"
    told, agent = bench.agent(
        *[f.request(id, "fs/read_text_file", path=path) for id in (0, 1)],
        f.update("tool_call", toolCallId="w", kind="edit", status="failed", locations=[{"path": path}]),
    )
    assert (f.text_of(told).count("DefenseClaw"), f.cancel() in agent) == (1, False)
