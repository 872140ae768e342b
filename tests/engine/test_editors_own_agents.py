"""Agents that an editor installs or offers by itself."""

import json
import os
import platform
import shutil

import pytest

from tests.support.bindings import npm_package

TEN_ENTRIES = """\
// Zed settings
{
  "theme": "One Dark",
  "ssh_connections": [{"host": "build.example", "projects": [{"paths": ["~/src"]}]}],
  "agent_servers": {
    "claude-acp": {"type": "registry", "default_mode": "plan", "favorite_models": ["opus"]},
    "codex-acp": {"type": "registry", "env": {"CODEX_HOME": "/tmp/codex"}},
    "opencode": {"type": "registry"},
    "auggie": {"type": "registry"},
    "stakpak": {"type": "registry"},
    // The big model is slow on Mondays.
    "Gemini Pro": {"type": "custom", "command": "npx", "args": ["-y", "@google/gemini-cli@latest", "--acp", "-m", "pro"]},
    "Kiro": {"command": "kiro-cli-chat", "args": ["acp"]},
    "Copilot": {"type": "custom", "command": "npx", "args": ["@github/copilot-language-server", "--acp"], "env": {}},
    "Claude (work)": {"type": "custom", "command": "npx", "args": ["@zed-industries/claude-code-acp"], "env": {"TEAM": "work"}},
    "Team Bot": {"type": "custom", "command": "bash", "args": ["-c", "cd . && exec ~/bin/teambot serve --stdio"], "env": {"TEAM": "bots"}},
  },
}
"""


class ZedData:
    """Zed's data folder, with stand-ins for the agents in it."""

    def __init__(self, rig):
        self.rig, self.agents = rig, rig.home / ".local/share/zed/external_agents"

    def list(self, **ways):
        listing = {"version": "1.0.0", "agents": [{"id": name, "distribution": way} for name, way in ways.items()]}
        (self.agents / "registry").mkdir(parents=True, exist_ok=True)
        (self.agents / "registry/registry.json").write_text(json.dumps(listing))

    def unpack(self, path):
        (launcher := self.agents / path).parent.mkdir(parents=True)
        return shutil.copy(self.rig.stand_in, launcher)

    def npm_install(self, prefix, package, command, script=None):
        modules = self.agents / prefix / "node_modules"
        launcher = npm_package(modules, package, script or self.rig.stand_in.read_text(), bin={command: "index.js"})
        (modules / ".bin").mkdir()
        (link := modules / ".bin" / command).symlink_to(launcher)
        return link


def archive(cmd, *args):
    return {
        "binary": {f"linux-{platform.machine()}": {"archive": "https://example.com/a.tgz", "cmd": cmd, "args": args}}
    }


@pytest.fixture
def zed(operator):
    return ZedData(operator.rig)


def test_all_ten_entries_of_a_realistic_file_can_be_guarded(operator, zed):
    rig = operator.rig
    rig.settings.write_text(TEN_ENTRIES)
    for name in "kiro-cli-chat", "copilot", "copilot-language-server", "teambot":
        rig.install(name)
    auggie = {"package": "@augmentcode/auggie@1.0.0", "args": ["--acp"], "env": {"AUGMENT_DISABLE_AUTO_UPDATE": "1"}}
    zed.list(auggie={"npx": auggie}, opencode=archive("./opencode", "acp"), stakpak=archive("./bin/stakpak", "acp"))
    zed.npm_install("registry/npx/claude-acp", "@agentclientprotocol/claude-agent-acp", "claude-agent-acp")
    zed.npm_install("registry/npx/auggie", "@augmentcode/auggie", "auggie")
    for path in "codex/v0.9.2/codex-acp", "registry/opencode/v_1_a_b/opencode", "registry/stakpak/v_1_a_b/bin/stakpak":
        zed.unpack(path)
    assert "build.example" in rig.run("defenseclaw acp detect --check", status=1).stdout

    done = rig.run("defenseclaw acp adopt --yes --allow-bridge --custom-agent stakpak --custom-agent", "Team Bot")
    assert (done.stdout.count("Adopted"), done.stdout.count("build.example")) == (10, 1), done.stdout + done.stderr
    assert [kind for kind, _ in operator.classes().values()] == ["guarded"] * 10
    rig.run("defenseclaw acp detect --check"), rig.run("defenseclaw acp verify")
    expected = {
        "claude-acp": ("registry/npx/claude-acp", [], {}),
        "codex-acp": ("codex/v0.9.2", [], {"CODEX_HOME": "/tmp/codex"}),
        "opencode": ("registry/opencode", ["acp"], {}),
        "auggie": ("registry/npx/auggie", ["--acp"], auggie["env"]),
        "stakpak": ("bin/stakpak", ["acp"], {}),
        "Gemini Pro": ("bin/gemini", ["--acp", "-m", "pro"], {}),
        "Kiro": ("bin/kiro-cli-chat", ["acp"], {}),
        "Copilot": ("bin/copilot-language-server", ["--acp"], {}),
        "Claude (work)": ("registry/npx/claude-acp", [], {"TEAM": "work"}),
        "Team Bot": ("bin/teambot", ["serve", "--stdio"], {"TEAM": "bots"}),
    }
    for key, (program, args, env) in expected.items():
        assert program in " ".join(rig.entry(key)["args"])
        link = rig.launch(rig.entry(key)).open()
        assert (link.agent_args, env.items() <= link.agent_env.items()) == (args, True), key
    operator.remove()
    assert rig.settings.read_text() == TEN_ENTRIES


def test_when_zed_replaces_or_removes_its_copy(operator, zed):
    operator.write_entries(opencode={"type": "registry"})
    older = zed.unpack("registry/opencode/v_9_a_b/opencode")
    os.utime(older.parent, (1, 1))
    first = zed.unpack("registry/opencode/v_10_a_b/opencode")
    zed.unpack("registry/opencode/.tmp-download/opencode")
    (adopted,) = operator.adopt()
    assert (adopted.lock.agent_pin.path, "no longer updates" in adopted.details[0]) == (str(first), True)

    shutil.rmtree(zed.agents)
    assert "defenseclaw acp setup --client zed --agent opencode" in operator.problems()["zed/opencode"]
    why = operator.refresh()[0].summary
    assert "Zed has no copy" in why and "npm install -g opencode-ai" in why
    second = zed.unpack("registry/opencode/v_11_a_b/opencode")
    assert operator.refresh()[0].lock.agent_pin.path == str(second)
    assert operator.rig.entry("opencode")["command"] != "/bin/sh"
    assert operator.rig.launch(operator.rig.entry("opencode")).open().agent_args == ["acp"]


def test_zeds_copy_is_not_adopted_where_only_zed_has_node(operator, zed, monkeypatch):
    monkeypatch.setenv("PATH", f"{operator.rig.home}/bin:{operator.rig.bin_dir}")
    operator.write_entries(**{"qwen-code": {"type": "registry"}})
    copy = zed.npm_install("registry/npx/qwen-code", "@qwen-code/qwen-code", "qwen", "#!/usr/bin/env node\n")
    assert "needs `node` on PATH" in operator.adopt()[0].summary
    operator.rig.install("node")
    assert operator.adopt()[0].lock.agent_pin.path == str(copy)


@pytest.mark.parametrize(
    "listing", ["{", "[]", '{"agents": [1, {"id": "goose", "distribution": {"npx": [], "binary": 2}}]}']
)
def test_a_damaged_registry_listing_does_not_hide_a_copy(operator, zed, listing):
    operator.write_entries(goose={"type": "registry"})
    zed.unpack("registry/goose/0123abcd/goose")
    (zed.agents / "registry/registry.json").write_text(listing)
    assert operator.adopt()[0].lock.entries[0].agent_args == ["acp"]


def install_extension(home, version, **defaults):
    (folder := home / f".vscode/extensions/formulahendry.acp-client-{version}").mkdir(parents=True)
    manifest = {"contributes": {"configuration": {"properties": {"acp.agents": {"default": defaults}}}}}
    (folder / "package.json").write_text(json.dumps(manifest))
    return folder


def test_vs_codes_default_agents_fail_the_check_until_adopted_or_acknowledged(operator):
    rig, settings = operator.rig, operator.rig.home / ".config/Code/User/settings.json"
    rig.run("defenseclaw acp detect --check")
    install_extension(rig.home, "0.9.0", Older={"command": "older"})
    gemini = {"command": "npx", "args": ["@google/gemini-cli@latest", "--experimental-acp"], "env": {"A": "1"}}
    install_extension(rig.home, "0.10.0", Gemini=gemini, Qoder={"command": "npx", "args": ["@qoder-ai/qodercli"]})
    removed = install_extension(rig.home, "0.11.0", Removed={"command": "removed"})
    removed.with_name(".obsolete").write_text(json.dumps({removed.name: True}))
    assert operator.classes() == {"Gemini": ("client_default", "gemini"), "Qoder": ("client_default", None)}

    assert [outcome.action for outcome in operator.adopt()] == ["adopted", "skipped"]
    link = rig.launch(json.loads(settings.read_text())["acp.agents"]["Gemini"]).open()
    assert (link.agent_args, link.agent_env["A"]) == (["--experimental-acp"], "1")
    rig.run("defenseclaw acp detect --check", status=1)
    rig.configure("acp: {acknowledged: [vscode/Qoder]}")
    rig.run("defenseclaw acp detect --check")
    assert operator.adopt() == []
    operator.remove()
    assert not settings.exists()

    settings.write_text(json.dumps({"acp.agents": {"Gemini": {"env": {"B": "2"}}}}))
    assert operator.classes()["Gemini"] == ("adoptable", "gemini")


def test_acpxs_default_agents(operator):
    rig = operator.rig
    assert operator.classes() == {}
    rig.install("acpx"), rig.install("kiro-cli-chat")
    classes = operator.classes()
    assert (classes["codex"], classes["kiro"], classes["mux"]) == (
        ("bridge", "codex"), ("client_default", "kiro"), ("client_default", None),
    )  # fmt: skip
    assert "qwen" not in classes
    operator.setup(client="acpx")
    operator.adopt()
    assert operator.classes()["kiro"] == ("guarded", "kiro")
    assert "acpx/defaults" in rig.run("defenseclaw acp detect --check", status=1).stderr
    rig.configure("acp: {acknowledged: [acpx/defaults]}")
    rig.run("defenseclaw acp detect --check")
    operator.remove()
    assert not (rig.home / ".acpx/config.json").exists()


def test_kiros_pin_covers_the_program_that_does_its_work(operator):
    worker = operator.rig.install("kiro-cli-chat")
    operator.setup()
    worker.write_text("changed")
    assert "kiro-cli-chat" in operator.problems()["zed/kiro"]
