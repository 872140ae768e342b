import pytest

from tests.support.install import install

pytestmark = pytest.mark.soak


def test_one_refresh_follows_an_upgrade_in_place(operator, wheel, tmp_path):
    rig = operator.rig
    commands, site = install(wheel, tmp_path / "venv")
    rig.env["PATH"] = rig.env["PATH"].replace(str(rig.bin_dir), str(commands))
    operator.write_entries(Mine={"command": "gemini", "args": ["--acp"]})
    original = rig.settings.read_bytes()
    rig.setup(), rig.run("defenseclaw acp adopt --yes")
    rig.launch().open()
    old_gateway = rig.gateway_pid()

    with (site / "defenseclaw_engine/inert.py").open("a") as code:
        code.write("# the next release\n")
    assert "the guard changed" in rig.spawn().update_question()
    assert "inert.py" in rig.run("defenseclaw acp refresh --yes").stdout
    rig.run("defenseclaw acp verify")
    rig.launch().open(), rig.launch(rig.entry("Mine")).open()
    assert rig.gateway_pid() != old_gateway

    rig.run("defenseclaw acp remove --all")
    assert rig.settings.read_bytes() == original


def test_bindings_move_to_another_guard_all_or_none(operator, wheel, tmp_path):
    rig = operator.rig
    (first, first_site), (second, _) = install(wheel, tmp_path / "first"), install(wheel, tmp_path / "with space")
    rig.setup(), rig.setup("--guard-binary", first / "defenseclaw-acp", agent="devin")
    move = "defenseclaw acp refresh --yes --guard-binary", second / "defenseclaw-acp"

    stray, before = first_site / "defenseclaw_guard/stray.py", operator.files()
    stray.touch()
    assert "no binding was moved" in rig.run(*move, status=1).stderr
    assert operator.files() == before

    stray.unlink()
    rig.run(*move)
    for key in "DefenseClaw · Kiro", "DefenseClaw · Devin":
        assert rig.entry(key)["command"] == str(second / "python")
        rig.launch(rig.entry(key)).open()
