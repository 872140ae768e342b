"""The commands on a data folder that is deleted, full, garbled or oddly named, and on files that must stay as they are."""

import os
import shutil
import subprocess

import pytest

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.errors import DefenseClawError
from tests.support.rig import is_gone, wait_for

GEMINI = {"command": "gemini", "args": ["--acp"]}


@pytest.fixture
def gateway(rig):
    rig.run("defenseclaw-gateway start")
    yield (pid := rig.gateway_pid())
    if not is_gone(pid):
        os.kill(pid, 9)


@pytest.mark.parametrize("lost", ["", "gateway.json", "gateway.lock"])
def test_a_gateway_that_cannot_be_found_does_not_run_on(rig, gateway, lost):
    (os.unlink if lost else shutil.rmtree)(rig.data_dir / lost)
    rig.run("defenseclaw-gateway stop")
    wait_for(lambda: is_gone(gateway))
    assert rig.data_dir.exists() == bool(lost)
    rig.data_dir.mkdir(exist_ok=True), rig.configure("")
    assert rig.json("defenseclaw-gateway start")["port"] == rig.port


def test_a_garbled_state_file_does_not_hide_the_gateway(rig, gateway):
    (rig.data_dir / "gateway.json").write_bytes(b'{"version": "\xff"}')
    rig.run("defenseclaw-gateway stop")
    wait_for(lambda: is_gone(gateway))


FULL_DISK = """
mount -t tmpfs -o size=8m none "$DEFENSECLAW_HOME" && cp -r "$HOME/.defenseclaw/." "$DEFENSECLAW_HOME" || exit 77
fill() { cat /dev/zero >> "$DEFENSECLAW_HOME/filler" 2> /dev/null; }
defenseclaw-gateway start && fill
defenseclaw-gateway stop && fill
defenseclaw-gateway start
defenseclaw-gateway stop
rm "$DEFENSECLAW_HOME/filler"
defenseclaw-gateway start
defenseclaw-gateway stop
"""


def test_on_a_full_disk_stop_works_and_start_says_why_it_does_not(rig):
    (disk := rig.home / "disk").mkdir()
    # Whatever is left running ends with the private process namespace.
    private = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, f"mount -t tmpfs none {disk}"]).returncode:
        pytest.skip("a small disk needs a private mount namespace")
    env = rig.env | {"DEFENSECLAW_HOME": str(disk)}
    done = subprocess.run([*private, FULL_DISK], env=env, capture_output=True, text=True)
    assert done.stderr == f"Error: the gateway cannot write {disk}/gateway.json: No space left on device\n"
    assert (done.stdout.count("is running"), done.stdout.count("not running")) == (2, 3)


@pytest.mark.parametrize("journal", [b"", b"{", b'{"changes": [{"path": "\xff"}]}', b'{"changes": [], "version": 2}'])
def test_a_garbled_journal_is_named_and_kept(rig, journal):
    rig.setup()
    (file := rig.data_dir / "transaction.json").write_bytes(journal)
    for command in "defenseclaw acp status", "defenseclaw acp remove --all", "defenseclaw-gateway start":
        assert "transaction.json is damaged" in rig.run(command, status=1).stderr
    assert "transaction.json is damaged" in rig.spawn().startup_error()
    assert file.read_bytes() == journal
    file.unlink()
    rig.run("defenseclaw acp verify")


@pytest.mark.parametrize(
    "command",
    [
        "defenseclaw acp setup --client zed --agent kiro",
        "defenseclaw acp setup --client zed --agent kiro --dry-run",
        "defenseclaw-gateway start",
        "defenseclaw-gateway service --format launchd",
    ],
)
def test_a_home_that_is_not_utf8_is_refused_clearly(rig, monkeypatch, command):
    (odd := rig.home / os.fsdecode(b"caf\xe9")).mkdir()
    with monkeypatch.context() as patch:
        patch.setitem(rig.env, "HOME", str(odd))
        assert "caf\\udce9 is not UTF-8" in rig.run(command, status=1).stderr
    assert list(odd.iterdir()) == []


def stamps(folder):
    return {path: (path.stat().st_mode, path.stat().st_mtime_ns) for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("command", ["scan --surface command ls", "budget status"])
def test_a_command_that_only_reads_leaves_the_data_folder_alone(rig, command):
    rig.profile(budget={"cost_usd": 1})
    rig.data_dir.chmod(0o755)
    before = stamps(rig.data_dir)
    rig.run(f"defenseclaw {command}")
    assert stamps(rig.data_dir) == before


def test_scan_without_a_data_folder_makes_none_and_compiles_once(rig):
    shutil.rmtree(rig.data_dir)
    rig.run("defenseclaw scan --surface command ls")
    assert not rig.data_dir.exists()
    cached = stamps(rig.home / ".cache/defenseclaw")
    rig.run("defenseclaw scan --surface command ls")
    assert stamps(rig.home / ".cache/defenseclaw") == cached
    assert len(cached) == 3


def test_adopt_and_remove_keep_hard_links(rig, operator):
    operator.write_entries(Mine=GEMINI)
    original, links = rig.settings.read_text(), {rig.settings: rig.home / "a", rig.config: rig.home / "b"}
    for file, link in links.items():
        link.hardlink_to(file)
    operator.adopt()
    assert "defenseclaw-acp" in links[rig.settings].read_text()
    operator.remove()
    assert links[rig.settings].read_text() == original
    assert all(file.samefile(link) for file, link in links.items())


@pytest.mark.parametrize("new", [b"new", b"new, and much longer than before"])
def test_a_hard_linked_file_that_is_half_written_is_put_back(operator, monkeypatch, new):
    (file := operator.rig.settings).write_bytes(b"the old text")
    (link := operator.rig.home / "link").hardlink_to(file)
    whole = transaction.overwrite
    for cut in range(len(new) + 1):

        def cut_short(path, data, cut=cut):
            monkeypatch.setattr(transaction, "overwrite", whole)
            with path.open("r+b") as opened:
                opened.write(data[:cut])
            raise OSError("No space left on device")

        monkeypatch.setattr(transaction, "overwrite", cut_short)
        with pytest.raises(DefenseClawError, match="nothing was changed"):
            transaction.commit(operator.data_dir, lambda draft: draft.write(file, new))
        assert (link.read_bytes(), link.samefile(file)) == (b"the old text", True)
