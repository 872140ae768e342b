"""Settings files as people really keep them."""

import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors.jsonc import Document

GAPS = st.sampled_from(
    ["", " ", "\n", "\n  ", "\n\t", ' // a "note", }\n', " /* b, ] */ ", "\n  // own line\n  ", "\n\n"]
)
SCALARS = st.sampled_from(
    ['"https://a//b"', '"/* no */"', '"q\\"uote,}"', "1.50", "true", "null", '"é"', "[1, 2,]", "[]"]
)


@st.composite
def objects(draw, members):
    members = draw(st.permutations(members))
    rows = [f"{draw(GAPS)}{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{value}{draw(GAPS)}" for key, value in members]
    return "{" + ",".join(rows) + ("," if rows and draw(st.booleans()) else "") + draw(GAPS) + "}"


@st.composite
def documents(draw):
    def some(members):
        return [member for member in members if draw(st.booleans())]

    direct = [("command", '"gemini"'), ("args", f'[{draw(GAPS)}"--acp", "-m",{draw(GAPS)}"pro"]')]
    env = draw(objects(some([("KEY", '"v"')])))
    entries = some([
        ("Mine", draw(objects(direct + some([("type", '"custom"'), ("env", env), ("default_mode", '"x"')])))),
        ("Wrapped", draw(objects([("command", '"env"'), ("args", '["A=1", "devin", "acp"]'), *some([("env", env)])]))),
        ("kiro", draw(objects([("type", '"registry"')]))),
        ("Other", draw(objects([("command", '"other"')]))),
    ])  # fmt: skip
    root = some([("theme", draw(SCALARS)), ("x", draw(SCALARS)), ("agent_servers", draw(objects(entries)))])
    text = draw(st.sampled_from(["", "\ufeff"])) + draw(GAPS) + draw(objects(root)) + draw(GAPS)
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode()


def without_ours(data):
    value = Document(data.decode()).value
    entries = {key: entry for key, entry in value.pop("agent_servers", {}).items() if not key.startswith("DefenseClaw")}
    return value, entries


@settings(max_examples=30)
@given(documents(), st.permutations(["kiro", "devin"]))
def test_setup_then_remove_restores_every_byte(operator, original, order):
    operator.rig.settings.write_bytes(original)
    operator.setup("kiro"), operator.setup("devin")
    assert without_ours(operator.rig.settings.read_bytes()) == without_ours(original)
    assert operator.problems() == {"zed/devin": "", "zed/kiro": ""}
    for agent in order:
        operator.remove("zed", agent)
    assert operator.rig.settings.read_bytes() == original


@settings(max_examples=80)
@given(documents())
def test_adopt_is_idempotent_and_remove_restores_every_byte(operator, original):
    operator.rig.settings.write_bytes(original)
    operator.adopt()
    assert {kind for kind, _ in operator.classes().values()} <= {"guarded", "foreign"}
    once = operator.files()
    assert (operator.adopt(), operator.files()) == ([], once)
    operator.remove()
    assert operator.rig.settings.read_bytes() == original


@pytest.mark.parametrize(
    "original", [None, "", "\ufeff", "// only a comment", "/* one */\r\n", "{}", '{"agent_servers": null}']
)
def test_empty_and_missing_files(operator, original):
    file = operator.rig.settings
    if original is not None:
        file.write_bytes(original.encode())
    operator.setup()
    assert operator.problems() == {"zed/kiro": ""}
    operator.remove()
    assert (file.read_bytes().decode() if file.exists() else None) == original


def test_only_our_entry_is_added_and_in_the_files_own_style(operator):
    before, after = '// mine\r\n{\r\n\t"agent_servers": { // why', '\r\n\t\t"a": {},\r\n\t},\r\n}\r\n'
    operator.rig.settings.write_bytes((before + after).encode())
    operator.setup()
    text = operator.rig.settings.read_bytes().decode()
    assert text.startswith(before + '\r\n\t\t"DefenseClaw · Kiro": {\r\n\t\t\t"type"')
    assert text.endswith(after)
    assert "\n" not in text.replace("\r\n", "")


def test_a_symlink_and_its_targets_mode_survive(operator, home):
    target = home / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o640)
    operator.rig.settings.symlink_to(target)
    operator.setup()
    assert operator.rig.settings.is_symlink()
    assert ("DefenseClaw" in target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o640)


@pytest.mark.parametrize(
    ("content", "mode", "message"),
    [
        (b'{\n"a": 1\n"b": 2}', 0o644, "settings.json:3: not valid JSON"),
        (b'{\n"a": [,]}', 0o644, "settings.json:2: not valid JSON"),
        (b"{\n/* open", 0o644, "settings.json:2: not valid JSON"),
        (b'{"agent_servers": {},\n"agent_servers": {}}', 0o644, ":2: `agent_servers` appears twice"),
        (b'{"agent_servers": []}', 0o644, "should be an object"),
        (b"[]", 0o644, "should hold a JSON object"),
        ("{}".encode("utf-16"), 0o644, "save the file as UTF-8"),
        (b" " * (5 << 20), 0o644, "limit of 4 MiB"),
        (b"{}", 0o444, "read-only"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_edited_is_left_alone(operator, content, mode, message):
    operator.rig.settings.write_bytes(content)
    operator.rig.settings.chmod(mode)
    before = operator.files()
    with pytest.raises(DefenseClawError, match=message):
        operator.setup()
    assert operator.files() == before


def test_what_the_editor_added_to_an_adopted_entry_survives_removal(operator):
    operator.write_entries(Mine={"command": "gemini", "args": ["--acp"]})
    operator.adopt()
    operator.edit(["agent_servers", "Mine", "default_model"], "pro")
    operator.remove()
    assert operator.rig.entry("Mine") == {"command": "gemini", "args": ["--acp"], "default_model": "pro"}


def test_removal_works_after_the_locks_are_lost(operator):
    operator.write_entries(Mine={"command": "gemini", "args": ["--acp", "-d"]})
    operator.adopt(), operator.setup()
    for lock in operator.data_dir.contract_locks():
        lock.unlink()
    operator.remove()
    assert operator.classes() == {"Mine": ("adoptable", "gemini")}
    assert operator.rig.entry("Mine")["args"] == ["--acp", "-d"]
