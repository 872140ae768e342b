"""Kiro cannot be run here. These are the shapes of its public captures."""

import pytest

from tests.support import frames as f


@pytest.fixture
def kiro(make_bench):
    return lambda *args, **result: make_bench().launch_as("kiro", "acp", *args).open(**result).begin_turn()


def running(id, command):
    return f.permission(id, title=f"Running: {command}")


def from_subagent(**call):
    return f.update("tool_call", "s1", **call) | {"method": "_kiro.dev/session/update"}


def test_a_request_with_only_a_title_is_judged(kiro):
    assert [kiro().outcome(running(1, command)) for command in ("rm -rf ~", "ls")] == ["no", "asked"]


def test_a_subagent_s_announced_call_is_what_its_request_is_about(kiro):
    (bench := kiro()).agent(from_subagent(toolCallId="c1", kind="execute", rawInput={"command": "rm -rf ~"}))
    assert bench.outcome(f.permission(1)) == "no"


@pytest.mark.parametrize(("operation", "outcome"), [("TerminateInstances", "asked"), ("describe-instances", "yes")])
def test_its_aws_tool_is_the_command_that_it_runs(kiro, operation, outcome):
    given = {"service_name": "ec2", "operation_name": operation, "parameters": {"instance-ids": "i-1"}, "region": "x"}
    assert kiro("-a").outcome(f.permission(1, title="use_aws", kind="other", rawInput=given)) == outcome


@pytest.mark.parametrize(
    "flags", [["-a"], ["--trust-all-tools"], ["--trust-tools=execute_bash,@git"], ["--trust-tools", "shell"]]
)
def test_its_no_prompts_flags_do_not_blind_the_guard(kiro, flags):
    bench = kiro(*flags)
    assert not {"-a", "--trust-all-tools", "execute_bash", "shell"} & set(
        " ".join(bench.conversation.agent.argv).replace("=", " ").replace(",", " ").split()
    )
    assert [bench.outcome(f.may_run(id, command)) for id, command in enumerate(["ls", "rm -rf ~"])] == ["yes", "no"]


def test_a_tool_that_is_not_trusted_is_still_asked_about(kiro):
    assert kiro("--trust-tools=fs_read").outcome(f.may_run(1, "ls")) == "asked"


@pytest.mark.parametrize(
    ("tool", "outcomes"),
    [("shell", ["yes", "asked", "asked", "asked"]), ("use_aws", ["asked", "asked", "yes", "asked"])],
)
def test_trust_in_its_shell_and_in_its_aws_tool_are_kept_apart(kiro, tool, outcomes):
    bench = kiro(f"--trust-tools={tool}")
    aws = [
        f.permission(id, kind="execute", rawInput={"service_name": "ec2", "operation_name": operation})
        for id, operation in [(3, "run-instances"), (4, "terminate-instances")]
    ]
    assert bench.conversation.agent.argv[-1] == "--trust-tools="
    assert [bench.outcome(asked) for asked in (running(1, "ls"), running(2, "@git/push"), *aws)] == outcomes


def test_autopilot_is_kept_off_and_emulated(kiro):
    option = {"id": "autopilot", "currentValue": "off", "options": [{"value": "on"}, {"value": "off"}]}
    bench = kiro(configOptions=[option])
    _, (sent,) = bench.editor(f.request("o", "session/set_config_option", configId="autopilot", value="on"))
    bench.agent(f.result("o", configOptions=[option]))
    assert (sent["params"]["value"], bench.outcome(running(1, "ls"))) == ("off", "yes")


def test_either_of_its_always_options_leaves_it_asking(kiro):
    asked, bench = running(1, "ls"), kiro()
    asked["params"]["options"] = [*f.OPTIONS, {"optionId": "paths", "name": "For these paths", "kind": "allow_always"}]
    bench.agent(asked)
    assert bench.editor(f.selected(1, "paths"))[1][0]["result"]["outcome"]["optionId"] == "yes"
