from pathlib import Path

import pytest

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.edit import set_values
from defenseclaw_engine.config.load import parse_config
from defenseclaw_engine.config.resolve import BindingRefused, admit, resolve
from defenseclaw_engine.model.binding_id import BindingId

PINS = {
    "binding": "  bindings: {zed/kiro: {profile: binding}}\n",
    "agent": "  agents: {kiro: {profile: agent}}\n",
    "client": "  clients: {zed: {profile: client}}\n",
    "default": "",
}


def acp(text):
    return parse_config(f"acp:\n  enabled: true\n{text}".encode(), Path("config.yaml")).acp


@pytest.mark.parametrize("first", range(4))
def test_the_most_specific_pin_wins(first):
    text = "".join(list(PINS.values())[first:]) + "  profiles: {binding: , agent: , client: }\n"
    resolved = resolve(acp(text), BindingId("zed", "kiro"))
    assert resolved.profile_name == resolved.profile_source == list(PINS)[first]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ("observe", "open")),
        ("  mode: action", ("action", "closed")),
        ("  mode: action\n  profiles: {default: {mode: observe, fail_mode: closed}}", ("observe", "closed")),
        ("  profiles: {default: {mode: observe}}\n  bindings: {zed/kiro: {mode: action}}", ("action", "closed")),
    ],
)
def test_mode_and_fail_mode(text, expected):
    resolved = resolve(acp(text), BindingId("zed", "kiro"))
    assert (resolved.mode, resolved.fail_mode) == expected


@pytest.mark.parametrize(
    "text",
    [
        "  clients: {zed: {enabled: false}}\n  bindings: {zed/kiro: {enabled: true}}",
        "  agents: {kiro: {enabled: false}}\n  bindings: {zed/kiro: {enabled: true}}",
        "  bindings: {zed/kiro: {enabled: false}}",
        "  profiles: {default: {allowed_clients: [jetbrains]}}",
        "  default_profile: undefined",
    ],
)
def test_switches_and_allow_lists_refuse(text):
    with pytest.raises(BindingRefused):
        resolve(acp(text), BindingId("zed", "kiro"))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("mode: closed", "'ask', 'strict' or 'open'"),
        ("allow: [https://docs.test/guide]", "should be a host"),
        ("deny: ['docs.test:99999']", "its port"),
        ("forward: [db.test]", "with its port"),
        ("forward: ['169.254.169.254:80']", "never reached"),
        ("alow: []", "allow"),
    ],
)
def test_a_bad_network_setting_is_named_with_its_line(setting, words):
    with pytest.raises(DefenseClawError, match=f"6.*{words}"):
        acp(f"  profiles:\n    default:\n      network:\n        {setting}")


def test_another_profile_is_called_stale_and_not_undefined():
    with pytest.raises(BindingRefused, match="profile 'forged' no longer matches the configured 'default'"):
        admit(acp(""), BindingId("zed", "kiro"), "forged", "observe")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  profiles:\n    a:\n      denyed_methods: []", r":5: acp.profiles.a.denyed_methods: .*`denied_methods`"),
        ("  profiles:\n    a:\n      mode: action\n      fail_mode: open", r":6: .*always fails closed"),
        ("  profiles:\n    a:\n      denied_methods: x", r":5: .*should be a list"),
        ("  profiles: {a: {denied_methods: [fs/Write_Text_File.]}}", r":3: .*`fs/write_text_file`"),
        ("  mode: enforce", r":3: acp.mode: .*'observe' or 'action'"),
        ("  mode: action\n  mode: observe", r":4: `mode` appears twice"),
        ("\tmode: action", r":3: not valid YAML"),
        ("  bindings: {kiro: {}}", r":3: .*client/agent"),
        ("ACP: {}", r":3: ACP: .*`acp`"),
        ("x: " + "[" * 100_000, "nesting depth"),
        ("a: &a [*a, *a]", "expands to more"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(DefenseClawError, match=message):
        acp(text)


def edited(home, text, changes):
    data_dir = DataDir(home / "data")
    data_dir.create()
    data_dir.config.write_bytes(text.encode())
    transaction.commit(data_dir, lambda draft: set_values(draft, changes))
    return data_dir.config.read_bytes().decode()


@pytest.mark.parametrize("style", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), "# top\n---\n{}".format])
def test_an_edit_changes_only_its_value(home, style):
    text = "# mine\nother:\n    list:\n        - 'a'  # why\nacp:\n    # note\n    mode: observe\n    clients:\n        zed: {enabled: true}\n"
    assert edited(home, style(text), {("acp", "mode"): "action"}) == style(text.replace("observe", "action"))


def test_an_edit_keeps_a_file_of_comments(home):
    assert edited(home, "# later", {("acp", "enabled"): True}) == "# later\nconfig_version: 8\nacp:\n  enabled: true\n"


@pytest.mark.parametrize("sharing", ["*base", "{<<: *base}"])
@pytest.mark.parametrize("changed", ["a", "b"])
def test_an_edit_does_not_leak_through_an_anchor(home, sharing, changed):
    text = f"acp:\n  profiles:\n    a: &base {{mode: observe, block_at: high}}\n    b: {sharing}\n"
    result = edited(home, text, {("acp", "profiles", changed, "mode"): "action"})
    profiles = parse_config(result.encode(), home).acp.profiles
    assert [name for name, profile in profiles.items() if profile.mode == "action"] == [changed]
    assert {profile.block_at for profile in profiles.values()} == {"high"}
