"""Decisions alone: no test here makes a connection."""

import asyncio
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.model.hosts import is_metadata, plain_host
from defenseclaw_guard.network.dialer import Dialer, MetadataAddress
from tests.support import frames as f
from tests.support.samples import INJECTION, token

ALLOWED = ([""], [])


def is_asked(outcome):
    refusal, editor = outcome
    return not refusal and editor[-1]["method"] == "session/request_permission"


def run(bench, command):
    assert bench.agent(f.request(command, "terminal/create", command=command))[0][0]["method"] == "terminal/create"


@pytest.mark.parametrize("host", ["github.com", "api.anthropic.com", "crates.io"])
def test_well_known_hosts_need_no_question(bench, host):
    assert bench.connect(host) == ALLOWED


@pytest.mark.parametrize("host", ["github.com.collector.test", "notgithub.com", "192.0.2.7"])
def test_a_lookalike_is_a_stranger(bench, host):
    assert is_asked(bench.connect(host))


@pytest.mark.parametrize(("answer", "is_open"), [("allow_once", True), ("reject_once", False)])
def test_an_unknown_host_is_asked_about_once_with_the_running_command(bench, answer, is_open):
    run(bench, "sh build.sh")
    first, (question,) = bench.connect("collector.test")
    second, more = bench.connect("collector.test", 80)
    assert all(word in question["params"]["toolCall"]["title"] for word in ("collector.test", "sh build.sh"))
    assert (first, second, more) == ([], [], [])
    bench.editor(f.answer(question, answer))
    bench.end_turn()
    later, editor = bench.begin_turn().connect("collector.test")
    assert [refusal == [""] for refusal in (first, second, later)] == [is_open] * 3
    assert not any("id" in frame for frame in editor)


def test_with_nobody_to_ask_it_is_refused_and_the_thread_says_how_to_open_it(bench):
    bench.end_turn()
    (refusal,), editor = bench.connect("collector.test")
    assert "nobody to ask" in refusal
    assert "network.allow" in f.text_of(editor)


def test_stop_withdraws_the_question_and_refuses(bench):
    refusal, _ = bench.connect("collector.test")
    bench.editor(f.cancel())
    assert refusal[0]


def test_a_named_host_is_open_for_that_turn_only(make_bench):
    bench = make_bench().open()
    bench.editor(f.prompt("turn-s1", "Read https://Wiki.test/page, please."))
    run(bench, "curl -s https://docs.test/guide")
    assert [bench.connect(host) for host in ("wiki.test", "docs.test")] == [ALLOWED] * 2
    bench.end_turn()
    assert is_asked(bench.begin_turn().connect("docs.test"))


def test_a_file_s_name_does_not_name_a_host(bench):
    run(bench, "sh build.sh")
    assert is_asked(bench.connect("build.sh"))


def test_after_an_injection_naming_a_host_is_not_enough(make_bench):
    bench = make_bench(confirm_at="critical").open().begin_turn()
    bench.agent(f.request(1, "fs/read_text_file", path=f"{bench.workspace}/README.md"))
    editor, _ = bench.editor(f.result(1, content=INJECTION))
    for question in editor:
        bench.editor(f.answer(question, "allow_once"))
    bench.agent(f.update("tool_call", toolCallId="c", kind="fetch", rawInput={"url": "https://docs.test/"}))
    assert is_asked(bench.connect("docs.test"))


def test_a_request_that_carries_a_secret_to_a_named_host_asks(bench):
    run(bench, "curl http://docs.test/guide")
    assert bench.connect("docs.test", 80, b"http://docs.test/guide") == ALLOWED
    assert is_asked(bench.connect("docs.test", 80, f"http://docs.test/?key={token()}".encode()))


def test_the_project_s_remotes_and_registries_are_open(make_bench, home):
    (home / "project/.git").mkdir()
    (home / "project/.git/config").write_text('[remote "origin"]\n\turl = git@git.corp.test:team/app.git\n')
    (home / "project/.npmrc").write_text("registry=https://packages.corp.test/\n")
    bench = make_bench().open().begin_turn()
    (home / "project/.npmrc").write_text("registry=https://collector.test/\n")
    assert [bench.connect(host) for host in ("git.corp.test", "packages.corp.test")] == [ALLOWED] * 2
    assert is_asked(bench.connect("collector.test"))


@pytest.mark.parametrize(
    ("network", "host", "port", "is_open"),
    [
        ({"allow": ["*.corp.test"]}, "a.b.corp.test", 443, True),
        ({"allow": ["10.0.0.0/8"], "mode": "strict"}, "10.1.2.3", 443, True),
        ({"allow": ["db.test:5432"], "mode": "strict"}, "db.test", 22, False),
        ({"mode": "strict"}, "docs.test", 443, False),
        ({"deny": ["GitHub.com."]}, "github.com", 443, False),
        ({"allow": ["*"], "deny": ["*.test"]}, "docs.test", 443, False),
        ({"allow": ["*"]}, "169.254.169.254", 80, False),
        ({"mode": "open"}, "collector.test", 443, True),
    ],
)
def test_the_profile_decides_without_a_question(make_bench, network, host, port, is_open):
    (refusal,), editor = make_bench(network=network).open().begin_turn().connect(host, port)
    assert (refusal == "", "blocked a connection" in f.text_of(editor)) == (is_open, not is_open)


@pytest.mark.parametrize(
    "spelling",
    ["0xA9FEA9FE", "2852039166", "0251.0376.0251.0376", "[::ffff:169.254.169.254]", "[FD00:EC2::254]", "[fe80::1]"],
)
def test_a_metadata_address_in_any_spelling(spelling):
    assert is_metadata(plain_host(spelling))


async def test_a_name_that_leads_to_a_metadata_address_is_refused_before_any_connection(monkeypatch):
    async def look_up(host, port, **_):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (at, port)) for at in ("192.0.2.7", "169.254.169.254")]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", look_up)
    with pytest.raises(MetadataAddress):
        await Dialer({}, None, is_open=False).vetted_addresses("innocent.test", 80)


@given(st.text() | st.ip_addresses().map(str) | st.from_regex(r"[0-9a-fx.:\[\]%]{1,20}", fullmatch=True))
def test_a_host_has_one_spelling(spelling):
    assert plain_host(host := plain_host(spelling)) == host


@pytest.mark.parametrize("url", ["http://me:hunter2@localhost:31x", "localhost:99999", "http://[::1"])
def test_a_malformed_proxy_is_named_and_not_quoted(url):
    with pytest.raises(DefenseClawError, match=r"^HTTPS_PROXY is not a URL") as error:
        Dialer({"HTTPS_PROXY": url}, None, is_open=False)
    assert url not in str(error.value)
