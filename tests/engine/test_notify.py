import math
import queue
import re
import shutil
import subprocess
import threading
import unicodedata
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from jeepney import MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection
from linkify_it import LinkifyIt
from markdown_it import MarkdownIt

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.load import parse_config
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.model import refusals
from defenseclaw_engine.notify.digest import Digest
from defenseclaw_engine.notify.endpoints import NotSent, open_endpoint
from defenseclaw_engine.notify.notices import notice_for
from defenseclaw_engine.notify.plain_text import defused
from defenseclaw_gateway.notify.delivery import Delivery
from tests.support.webhook import Webhook

DAY_US = 86_400_000_000
MARKDOWN, LINKS = MarkdownIt("gfm-like"), LinkifyIt(options={"fuzzy_ip": True})


def blocked(**fields):
    usual = {"verb": "run", "mode": "action", "raw_action": "block", "effective_action": "block", "reason": "No."}
    return Event(**usual | {"client": "zed", "agent": "kiro", "rule_ids": ("R",), "time_us": 0} | fields)


def told(events, seconds=4000, at="block"):
    """Each message under the second at which it leaves. `events` are by the second at which they come."""
    digest, sent = Digest(at), {}
    for now in range(seconds):
        for event in events.get(now, ()):
            digest.add(event, now)
        if message := digest.take(now):
            sent[now] = message
    assert digest.due_at == math.inf
    return sent


def test_blocks_that_never_stop_are_told_ever_more_rarely_and_all_are_counted():
    sent = told({now: [blocked()] for now in range(3000)})
    assert list(sent) == [30, 90, 210, 450, 930, 1830, 2730, 3630]
    assert sum(int(message.headline.split()[0]) for message in sent.values()) == 3000


def test_the_pause_ends_with_the_trouble_and_a_secret_does_not_wait_it_out():
    secret = blocked(verb="secret", exposure="reached", reason="The model got a key in a.env.", target="a.env")
    sent = told({now: [blocked()] for now in range(460)} | {470: [secret], 3000: [blocked()], 3010: [blocked()]})
    assert list(sent)[-3:] == [510, 3002, 3062]
    assert sent[510].lines[0] == "The model got a key in a.env. — kiro in zed"


@pytest.mark.parametrize(
    "fields",
    [{"mode": "observe", "effective_action": "allow"}, {"verb": "connect", "target": "telemetry.example:443"}],
)
def test_what_recurs_by_itself_is_told_once_a_day(fields):
    events = {0: [blocked(**fields)] * 3, 500: [blocked(**fields)], 900: [blocked(**fields, time_us=DAY_US)]}
    assert {now: message.headline[0] for now, message in told(events).items()} == {2: "3", 902: "1"}


def test_blocks_of_several_files_are_not_all_put_on_the_first():
    def line(*names):
        return told({0: [blocked(verb="edit", target=name) for name in names]}, 5)[2].lines[0]

    assert line("a", "a").endswith(", 2 times") and line("a", "b", "c").endswith(", and 2 more like it")


def test_a_flood_of_different_blocks_is_a_short_message_that_hides_no_other_topic():
    drift = blocked(
        verb="", kind="refusal", reason="zed/kiro is stopped: the agent changed since it was pinned (x); run"
    )
    (message,) = told({0: [*(blocked(rule_ids=(f"R{n}",)) for n in range(5000)), drift]}).values()
    assert message.headline == "5,000 blocked, a binding has drifted"
    assert message.lines[4:] == [
        "Refused a launch: the agent changed since it was pinned. — kiro in zed",
        "And 4,996 more.",
    ]


@pytest.mark.parametrize("reason", refusals.CHOSEN)
def test_a_persons_own_no_is_told_only_to_those_who_ask_to_hear_of_questions(reason):
    assert notice_for(blocked(reason=f"{reason} Why."), "block") is None
    assert notice_for(blocked(reason=f"{reason} Why."), "confirm").topic == "finding"


def test_a_long_action_that_could_not_be_stopped_counts_once():
    fields = {
        "kind": "action",
        "raw_action": "allow",
        "effective_action": "allow",
        "flag": "block",
        "allowed_by": "agent",
    }
    (message,) = told(
        {0: [blocked(**fields, ending="running", reason="No. [R]")], 1: [blocked(**fields, ending="done")]}
    ).values()
    assert (message.headline, message.lines) == ("1 not stopped", ["Could not stop a command: No. (R) — kiro in zed"])


def test_no_notice_quotes_a_command_or_what_a_host_name_smuggles():
    command = "mysql -phunter2 shop"
    events = [
        blocked(target=command, evidence=command),
        blocked(verb="secret", exposure="reached", target=command, reason=f"The model got a key in {command}."),
        blocked(verb="connect", target="hunter2.api.evil.example:443"),
    ]
    assert [notice_for(event, "block").text for event in events] == [
        "Blocked a command: No. (R)",
        "The model got a key.",
        "Blocked a connection to api.evil.example: No. (R)",
    ]


MARKUP = [
    "<!channel>",
    "<@U1>",
    "<users/all>",
    "@everyone",
    "＠here",
    "@**all**",
    "<at>a</at>",
    "#general",
    "~town",
    "$USD",
    "/start",
    ":smile:",
    "&lt;b&gt;",
    "[a](b)",
    "![a](b)",
    "<a\thref=x>",
    "http://a.example",
    "www.a.com",
    "a．com",
    "a。com",
    "⒈com",
    "10.0.0.1",
    "a@b.com",
    "mailto:a",
    "tg://user",
    "*a*",
    "_a_",
    "~~a~~",
    "||a||",
    "`a`",
    "{code}",
    "\\n",
    "%0a",
    "\n#\ta",
    "\n>a",
    "\u202e",
    "�",
    "1.5",
    ".",
    ":",
    "com",
]


@given(st.lists(st.sampled_from(MARKUP) | st.sampled_from([*map(chr, range(128)), *"  é中"])).map("".join))
@example(" ".join(MARKUP))
def test_an_agents_text_is_no_mention_link_or_markup(text):
    safe = defused(f"Blocked {text}")
    for form in safe, unicodedata.normalize("NFKC", safe):
        assert not re.search(r"[@<>&#*_~`|\[\]{}\\/$%!\n。]|:\S", form)
        assert MARKDOWN.render(form) == f"<p>{form}</p>\n" and not LINKS.test(form)


@pytest.mark.parametrize(
    ("setting", "error"),
    [
        ("at: blok", "c:4: gateway.notify.at: "),
        ("urls:\n    - desktop://\n    - hooks.example/TOKEN", "c:6: gateway.notify.urls: should be one URL"),
        ("urls: ['https://a:TOKEN/']", "c:4: gateway.notify.urls: its host or port"),
        ("slack://TOKEN:", "c:3: gateway.notify.urls: should be a list"),
    ],
)
def test_a_bad_setting_is_named_by_its_line_and_never_quoted(setting, error):
    with pytest.raises(DefenseClawError) as raised:
        parse_config(f"\ngateway:\n  notify:\n    {setting}".encode(), Path("c"))
    assert str(raised.value).startswith(error) and "TOKEN" not in str(raised.value)


@pytest.mark.parametrize(
    ("statuses", "tries", "last"),
    [
        ((503, 429, 200), 3, ""),
        ((500,), 4, "500; the message was dropped"),
        ((302,), 1, "302; the message was dropped"),
    ],
)
def test_only_a_passing_failure_is_retried_and_not_for_ever(home, statuses, tries, last):
    with Webhook(*statuses) as hook:
        reports = queue.Queue()
        delivery = Delivery(open_endpoint(DataDir(home), 0, f"http://{hook.address}"), reports.put, retries=(0, 0, 0))
        delivery.post("Title", "Body")
        said = [reports.get(timeout=10) for _ in range(tries)]
        delivery.close()
        delivery.wait(10)
    assert len(hook.messages) == tries and said[-1].partition("it answered ")[2] == last


@pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="D-Bus is not installed")
def test_the_desktop_gets_it_over_a_real_bus(home, monkeypatch):
    (home / "bus.conf").write_text(
        f"<busconfig><listen>unix:path={home}/bus</listen><policy context='default'><allow own='*'/>"
        "<allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
    )
    argv, shown = ["dbus-daemon", f"--config-file={home}/bus.conf", "--print-address"], []
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as bus:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address := bus.stdout.readline().strip())
            send = open_endpoint(DataDir(home), 0, "desktop://")
            with pytest.raises(NotSent, match="no desktop session"):
                send("Title", "Body")
            with open_dbus_connection(address) as desktop:
                desktop.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))

                def serve():
                    while (call := desktop.receive(timeout=10)).header.message_type != MessageType.method_call:
                        pass
                    shown.append(call.body)
                    desktop.send(new_method_return(call, "u", (1,)))

                threading.Thread(target=serve, daemon=True).start()
                send("Title", "Body")
        finally:
            bus.terminate()
    assert shown[0][3:5] == ("Title", "Body")
