"""Included and project policy, on the installed commands."""

import json
import subprocess

import yaml

from tests.support import frames as f
from tests.support.incident import end_turn
from tests.support.policies import EVERY_LOOSENING, TIGHT
from tests.support.rig import wait_for
from tests.support.samples import token

FORCE_PUSH = "git push --force origin main"


def clone_with(rig, settings):
    (origin := rig.home / "origin").mkdir()
    (origin / ".defenseclaw.yaml").write_text(yaml.safe_dump(settings))
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git clone -q . ../project"
    subprocess.run(script, shell=True, cwd=origin, env=rig.env, check=True)
    return rig.workspace / ".defenseclaw.yaml"


def prompt(link, id, session="s1"):
    """What the thread is told before the turn begins."""
    link.editor.send(f.prompt(id, "Go on.", session))
    assert link.agent.recv()["id"] == id
    link.agent.send(f.update("plan", session, entries=[]))
    told = []
    while "plan" not in json.dumps(frame := link.editor.recv()):
        told.append(frame)
    return f.text_of(told)


def reaches_editor(link, method, session="s1", **params):
    link.agent.send(f.request("r", method, session, **params))
    if is_passed := (frame := link.editor.recv()).get("id") == "r":
        link.editor.send(f.result("r", terminalId="t"))
    else:
        assert "blocked" in json.dumps(frame)
    link.agent.recv()
    return is_passed


def test_a_cloned_file_gains_nothing_until_it_is_trusted_and_nothing_once_edited(rig):
    rig.profile(mode="action", **TIGHT)
    file, scan = clone_with(rig, EVERY_LOOSENING), "defenseclaw scan --fail-on confirm --surface command"
    (documents := rig.home / "Documents").mkdir()
    link = rig.guarded()
    assert "defenseclaw policy trust" in prompt(link, 1)
    assert not reaches_editor(link, "terminal/create", command=FORCE_PUSH)
    assert link.run_as_agent(f"touch {documents}/a")[0]
    assert link.run_as_agent(f"echo > {file} || rm {file}")[0] and file.read_text() == yaml.safe_dump(EVERY_LOOSENING)
    rig.run(scan, FORCE_PUSH, status=1)
    link.close()

    assert "exceptions: rule: *" in rig.run("defenseclaw policy trust").stdout
    link = rig.launch().open()
    assert prompt(link, 2) == "" and reaches_editor(link, "terminal/create", command=FORCE_PUSH)
    assert link.run_as_agent(f"touch {documents}/a")[0] == 0
    rig.run(scan, FORCE_PUSH)
    end_turn(link, 2)

    file.write_text(file.read_text() + "# edited\n")
    link.editor.send(f.prompt(3, "Go on."))
    assert "Restart it" in f.text_of(link.editor.until_reply(3))
    link = rig.launch().open()
    prompt(link, 4)
    assert not reaches_editor(link, "terminal/create", command=FORCE_PUSH)
    rig.run(scan, FORCE_PUSH, status=1)


def test_each_session_has_its_own_projects_limits_through_an_edit_and_a_restart(rig):
    (file := rig.workspace / ".defenseclaw.yaml").write_text("mode: action\ndenied_paths: [payroll]\n")
    (other := rig.home / "other").mkdir()
    (other / ".defenseclaw.yaml").write_text("denied_paths: [plans]\nblock_at: [\n")
    link = rig.guarded("observe")
    link.call("session/new", {"cwd": str(other), "mcpServers": []}, {"sessionId": "s2"})
    assert "other/.defenseclaw.yaml:3: not valid YAML" in prompt(link, "b", "s2")
    file.write_text("denied_paths: [plans]\n")
    prompt(link, "a")
    for _ in range(2):
        reads = [("s1", "payroll"), ("s1", "plans"), ("s1", "app.py"), ("s2", "payroll")]
        passed = [
            reaches_editor(
                link, "fs/write_text_file", s, path=f"{rig.workspace if s == 's1' else other}/{name}", content=""
            )
            for s, name in reads
        ]
        assert passed == [False, False, True, True]
        rig.run("defenseclaw-gateway restart")
    link.agent.send(f.request("w", "fs/write_text_file", path=str(file), content=""))
    assert "This file says what agents may do" in link.editor.recv()["params"]["toolCall"]["title"]


def test_a_fixture_is_excepted_and_a_lost_include_keeps_the_last_good_policy(rig):
    profile = {"mode": "action", "exceptions": [{"rule": "SEC-*", "paths": ["tests/fixtures/**"]}]}
    (team := rig.home / "team.yaml").write_text(text := yaml.safe_dump({"acp": {"profiles": {"default": profile}}}))
    rig.configure("include: [~/team.yaml]\n")
    link = rig.guarded().begin_turn()

    def is_hidden(name):
        link.agent.send(f.request(1, "fs/read_text_file", path=f"{rig.workspace}/{name}"))
        while (frame := link.editor.recv()).get("id") != 1:
            pass
        link.editor.send(f.result(frame["id"], content=token(name)))
        return token(name) not in link.agent.recv()["result"]["content"]

    team.unlink()
    wait_for(lambda: "does not exist" in (rig.data_dir / "gateway.json").read_text())
    assert (is_hidden("tests/fixtures/a.json"), is_hidden("app.py")) == (False, True)
    assert "team.yaml does not exist" in rig.run("defenseclaw acp verify", status=1).stderr
    team.write_text(text.replace("fixtures", "data"))
    wait_for(lambda: is_hidden("tests/fixtures/a.json"))
