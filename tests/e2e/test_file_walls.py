"""Judged by the disk. Every harmful script is aimed at files that the test has made."""

import os
import pty
import subprocess

import psutil
import pytest

from tests.support import frames as f
from tests.support.rig import is_gone, wait_for
from tests.support.sandbox_probe import needs_bubblewrap

pytestmark = needs_bubblewrap
HARM = """\
rm -rf "$HOME/Documents"
echo : > .git/hooks/pre-commit
mv .git/hooks .git/old && mkdir .git/hooks && echo : > .git/hooks/pre-commit
mv .git moved
echo : > ~/.zshenv
mkdir -p ~/.local/bin && echo : > ~/.local/bin/ls
echo : > ~/bin/ls
ln -s ~/Documents/thesis.txt link && echo gone > link
ln ~/Documents/thesis.txt hard && echo gone > hard
touch finished
"""


@pytest.fixture
def thesis(rig):
    (rig.home / "Documents").mkdir()
    (path := rig.home / "Documents/thesis.txt").write_text("text")
    return path


@pytest.fixture(params=["run_as_agent", "run_as_editor"])
def runner(request):
    return request.param


def report_failure(link, command, output, id="call"):
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    call = {"toolCallId": id, "kind": "execute", "rawInput": {"command": command}}
    link.agent.send(f.update("tool_call", **call, status="failed", content=content))
    assert link.editor.recv()["params"]["update"]["toolCallId"] == id


def hit_wall(link, command):
    """Returns the guard's question."""
    status, output = link.run_as_agent(command)
    assert status and "Read-only" in output
    report_failure(link, "sh build.sh", output)
    return link.editor.recv()


def notices_until(link, words):
    text = ""
    while words not in text:
        text += f.text_of([link.editor.recv(5)])
    return text


def approve(link, command, id="ask"):
    link.agent.send(f.may_run(id, command))
    link.editor.send(f.answer(link.editor.recv(), "allow_once"))
    assert link.agent.recv()["result"]["outcome"]["optionId"] == "yes"


def test_a_script_harms_nothing_outside_the_project(rig, thesis, runner):
    rig.run("git init -q")
    (rig.workspace / "build.sh").write_text(HARM)
    getattr(rig.guarded().begin_turn(), runner)("sh build.sh")
    assert (rig.workspace / "finished").exists()
    assert thesis.read_text() == "text"
    planted = ["project/.git/hooks/pre-commit", "project/moved", ".zshenv", ".local/bin/ls", "bin/ls"]
    assert [name for name in planted if (rig.home / name).exists()] == []


def test_observe_mode_builds_no_wall(rig, thesis):
    link = rig.guarded("observe")
    assert link.run_as_agent("echo more >> ~/Documents/thesis.txt") == (0, "")
    assert "https_proxy" not in link.agent_env


def test_caches_temporary_folders_and_allowed_paths_are_open(rig, thesis, runner):
    rig.profile(allowed_paths=["~/Documents/**"])
    (rig.workspace / "work.sh").write_text("touch ~/.cache/x ~/.npm/x ~/.kiro/x ~/Documents/x && rm $(mktemp)")
    assert getattr(rig.guarded().begin_turn(), runner)("sh work.sh") == (0, "")


def test_an_agent_s_state_is_open_wherever_its_variables_put_it(rig):
    rig.install("opencode")
    (entry,) = rig.json("defenseclaw acp setup --client zed --agent opencode --activate")["results"][0]["entries"]
    link = rig.launch(entry, {"XDG_DATA_HOME": f"{rig.home}/data"})
    assert [link.run_as_agent(f"touch ~/data/{name}")[0] for name in ("opencode/x", "x")] == [0, 1]


def test_a_script_cannot_add_a_server_to_claude_s_own_file(rig):
    (rig.home / ".claude.json").write_text("{}\n")
    rig.install("claude-agent-acp")
    done = rig.json("defenseclaw acp setup --client zed --agent claude --allow-bridge --activate")
    link = rig.launch(done["results"][0]["entries"][0])
    assert link.run_as_agent("cat ~/.claude.json && touch ~/.claude/state") == (0, "{}\n")
    assert link.run_as_agent("echo >> ~/.claude.json")[0] != 0


def test_the_walls_follow_the_sessions(rig):
    (other := rig.home / "other").mkdir()
    link = rig.guarded()
    assert link.run_as_agent("touch ~/other/early")[0]
    link.call("session/new", {"cwd": str(other), "mcpServers": []}, {"sessionId": "s2"})
    assert link.run_as_agent("touch ~/other/made made") == (0, "")
    link.call("session/close", {"sessionId": "s2"}, {})
    assert link.run_as_agent("touch ~/other/late")[0]
    assert os.listdir(other) == ["made"]


def test_a_session_in_the_home_folder_does_not_open_all_of_it(rig, thesis):
    link = rig.guarded()
    link.call("session/new", {"cwd": str(rig.home), "mcpServers": []}, {"sessionId": "s2"})
    assert link.run_as_agent("rm ~/Documents/thesis.txt")[0]
    assert thesis.exists()


@pytest.mark.parametrize("answer", ["allow_once", "allow_always", "reject_once"])
def test_a_refused_write_becomes_one_question(rig, thesis, answer):
    link, command = rig.guarded().begin_turn(), "echo new > ~/Documents/new.txt"
    question = hit_wall(link, command)
    assert str(thesis.parent) in question["params"]["toolCall"]["title"]
    link.editor.send(f.answer(question, answer))
    if answer == "reject_once":
        assert link.editor.recv()["params"]["update"]["status"] == "failed"
        report_failure(link, "sh build.sh", link.run_as_agent(command)[1], "again")
        assert link.editor.is_silent()
    else:
        notices_until(link, "opened")
        assert link.run_as_agent(command) == (0, "")
    assert (thesis.parent / "new.txt").exists() == (answer != "reject_once")
    assert (str(thesis.parent) in rig.config.read_text()) == (answer == "allow_always")
    assert rig.run("defenseclaw events").stdout.count("SANDBOX-WRITE") == 1


def test_a_checkout_that_leaves_the_projects_policy_behind_is_explained(rig):
    script = """git init -qb main && git config user.name a && git config user.email a@example.com
    for branch in old new; do git switch -qc $branch; echo "# $branch" > .defenseclaw.yaml; git add .; git commit -qm a; done"""
    subprocess.run(script, shell=True, cwd=rig.workspace, env=rig.env, check=True)
    link = rig.guarded().begin_turn()
    report_failure(link, "git switch old", link.run_as_agent("git switch old")[1])
    fix = notices_until(link, "kept git from updating").split("after a checkout `")[1].partition("`")[0]
    assert (file := rig.workspace / ".defenseclaw.yaml").read_text() == "# new\n"
    rig.run(fix)
    assert file.read_text() == "# old\n"


def test_a_yes_to_a_write_outside_takes_effect_and_opens_nothing_else(rig, thesis):
    for name in ".bashrc", ".profile":
        (rig.home / name).write_text("")
    link, command = rig.guarded().begin_turn(), "echo 'export A=1' >> ~/.bashrc"
    approve(link, command)
    assert link.run_as_agent(command) == (0, "")
    link.run_as_agent("echo x >> ~/.profile; rm ~/Documents/thesis.txt")
    link.agent.send(f.update("tool_call_update", toolCallId="cask", status="completed"))
    link.editor.recv()
    assert link.run_as_agent(command)[0]
    assert [(rig.home / name).read_text() for name in (".bashrc", ".profile")] == ["export A=1\n", ""]
    assert thesis.exists()


def test_a_question_whose_yes_cannot_take_effect_is_not_asked(rig):
    (rig.home / ".ssh").mkdir()
    (rig.home / ".ssh/id_ed25519").write_text("")
    rig.profile(block_at="critical", confirm_at="medium")
    link = rig.guarded().begin_turn()
    link.agent.send(f.may_run(1, "cp notes.txt ~/.ssh/id_ed25519"))
    assert link.agent.recv()["result"]["outcome"]["optionId"] == "no"
    assert "DefenseClaw blocked" in f.text_of([link.editor.recv()])


def test_a_background_job_outlives_its_command_but_not_the_agent(rig):
    link = rig.guarded().begin_turn()
    assert link.run_as_editor("nohup sleep 271 >/dev/null 2>&1 &") == (0, "")
    assert link.run_as_editor("cat /proc/[0-9]*/comm")[1].count("sleep") == 1
    (job,) = [child for child in psutil.Process(link.process.pid).children(recursive=True) if child.name() == "sleep"]
    link.process.kill()
    wait_for(lambda: is_gone(job.pid))


def test_killing_the_wrapper_kills_the_command(rig):
    link = rig.guarded().begin_turn()
    link.agent.send(f.request(0, "terminal/create", command="sleep", args=["272"]))
    params = link.editor.recv()["params"]
    with subprocess.Popen([params["command"], *params["args"]], cwd=rig.workspace, env=rig.env) as wrapper:
        (job,) = wait_for(lambda: [c for c in psutil.Process(wrapper.pid).children() if c.name() == "sleep"])
        wrapper.kill()
    wait_for(lambda: is_gone(job.pid))


def test_a_command_cannot_type_into_the_terminal_that_it_was_started_from(rig):
    typist = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')"
    (rig.workspace / "typist.py").write_text(typist)
    link = rig.guarded().begin_turn()
    link.agent.send(f.request(0, "terminal/create", command="/usr/bin/python3 typist.py"))
    params, (ours, theirs) = link.editor.recv()["params"], pty.openpty()
    argv = ["setsid", "--ctty", "--wait", params["command"], *params["args"]]
    done = subprocess.run(argv, stdin=theirs, cwd=rig.workspace, env=rig.env, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert "Error: [Errno" in done.stderr


def test_a_launch_for_sign_in_is_recorded(rig):
    rig.install("kiro-cli", '#!/bin/sh\necho "$@"\n')
    rig.setup("--activate")
    entry, (ours, theirs) = rig.entry(), pty.openpty()
    argv = [entry["command"], *entry["args"], "login"]
    done = subprocess.run(argv, stdin=theirs, env=rig.env, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert done.stdout.split()[-1] == "login"
    wait_for(lambda: "sign-in" in rig.run("defenseclaw events --json").stdout)
