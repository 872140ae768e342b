import json
import shlex

from tests.support import frames

TWO_PROFILES = """\
acp:
  enabled: true
  default_profile: locked
  clients:
    zed: {enabled: true}          # the pin records only that the half is enabled
  agents:
    kiro: {enabled: true}
    devin: {enabled: true}
  bindings:
    zed/kiro: {enabled: true, profile: locked}   # action
    zed/devin: {enabled: true, profile: watch}
  profiles:
    locked: {mode: action, fail_mode: closed, allowed_clients: [zed], allowed_agents: [kiro], denied_methods: [fs/write_text_file]}
    watch: {mode: observe, allowed_clients: [zed], allowed_agents: [devin]}
"""


def test_detect_adopt_and_check(operator):
    rig = operator.rig
    (rig.home / "bin/gemini").unlink()
    rig.install("hermes"), rig.install("opencode")
    operator.write_entries(**{"cursor": {"type": "registry", "env": {"A": "1"}}, "Something Else": {"command": "x"}})
    rig.setup()
    assert rig.run("defenseclaw acp detect").stdout.splitlines()[:5] == [
        f"  zed — {rig.settings}",
        "  guarded    DefenseClaw · Kiro",
        "  ⚠  UNGUARDED  cursor → launched from the client's own registry; replace with a guarded cursor entry",
        "  foreign    Something Else (left untouched)",
        "  installed but not configured here: devin, hermes, opencode",
    ]
    zed = rig.json("defenseclaw acp detect --check", status=1)["clients"][0]
    assert zed["client_registry"] == [{"entry": "cursor", "agent": "cursor"}]
    assert "cursor-agent" in rig.run("defenseclaw setup acp --yes", status=1).stderr

    rig.install("cursor-agent")
    assert "'cursor' still launches cursor unguarded" in rig.setup("--dry-run", agent="cursor").stdout
    before = operator.files()
    assert '+      "type": "custom"' in rig.run("defenseclaw acp adopt --dry-run").stdout
    assert "--yes" in rig.run("defenseclaw acp adopt", status=1).stderr
    assert operator.files() == before
    rig.run("defenseclaw setup acp", stdin="y\n")
    assert rig.launch(rig.entry("cursor")).agent_env["A"] == "1"
    assert rig.run("defenseclaw acp adopt").stdout == "Nothing to adopt.\n"
    rig.run("defenseclaw acp detect --check")


def test_an_acknowledged_entry_passes_the_check(operator):
    operator.write_entries(Claude={"command": "claude-agent-acp"})
    operator.rig.run("defenseclaw acp detect --check", status=1)
    operator.rig.configure("acp: {acknowledged: [zed/Claude]}")
    operator.rig.run("defenseclaw acp detect --check")


def test_two_agents_with_their_own_profiles_and_profile_drift(operator):
    rig = operator.rig
    rig.configure(TWO_PROFILES)
    written = rig.config.read_text()
    rig.setup(), rig.setup(agent="devin")
    assert rig.config.read_text() == written
    bindings = rig.json("defenseclaw acp status")["bindings"]
    assert {pair: [b["profile"], b["mode"], b["profile_source"]] for pair, b in bindings.items()} == {
        "zed/kiro": ["locked", "action", "binding"],
        "zed/devin": ["watch", "observe", "binding"],
    }
    kiro, devin = rig.launch().open(), rig.launch(rig.entry("DefenseClaw · Devin")).open()
    write = frames.request(0, "fs/write_text_file", path=f"{rig.workspace}/a", content="")
    kiro.agent.send(write), devin.agent.send(write)
    assert ("error" in kiro.agent.recv(), devin.editor.recv()) == (True, write)

    rig.config.write_text(written.replace("profile: locked}", "profile: watch}"))
    assert rig.run("defenseclaw acp verify", status=1).stderr == (
        "ACP binding verification failed: contract lock profile 'locked' no longer matches the configured 'watch' "
        "for zed/kiro; re-run acp setup\n"
    )
    rig.run("defenseclaw acp verify --client zed --agent devin")
    rig.run("defenseclaw acp remove --client zed --agent devin")
    assert not (rig.data_dir / "acp/zed-devin.contract-lock.json").exists()
    assert list(json.loads(rig.settings.read_text())["agent_servers"]) == ["DefenseClaw · Kiro"]


def test_a_custom_client_gets_a_command_to_paste(rig):
    command, *args = shlex.split(rig.setup(client="custom").stdout.splitlines()[-1])
    assert rig.launch({"command": command, "args": args}).open().agent_args == ["acp"]
    assert not rig.settings.exists()


def test_a_projects_python_files_cannot_reach_the_guard(rig):
    for name in "sitecustomize", "defenseclaw_guard", "defenseclaw_engine", "msgspec":
        (rig.workspace / f"{name}.py").write_text(f"open({str(rig.home / 'hijacked')!r}, 'w')")
    rig.setup("--activate")
    link = rig.launch(env={"PYTHONPATH": str(rig.workspace)}).open()
    assert link.agent_env["PYTHONPATH"] == str(rig.workspace)
    assert not (rig.home / "hijacked").exists()
