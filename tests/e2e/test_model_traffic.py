"""The path to the model, from inside the sandbox to a mock on loopback that has an authority of its own."""

import gzip
import json
import re
import shlex
import sys

import pytest

from defenseclaw_guard.network.authority import Authority
from tests.support import frames as f
from tests.support import sdk_client
from tests.support.model import Model
from tests.support.model_formats import Answer
from tests.support.rig import wait_for
from tests.support.samples import expand, token
from tests.support.sandbox_probe import needs_bubblewrap

pytestmark = needs_bubblewrap
PASSWORD = expand('{alnum:6}"é\\n$ {alnum:6}')
MARKER = r"\[REDACTED:\w+\]"


@pytest.fixture
def model(home):
    (home / "company.pem").write_bytes((company := Authority()).certificate)
    with Model(tls=company.context_for("localhost"), name="localhost") as served:
        yield served


def launch(rig, model, trust="company.pem", **profile):
    rig.profile(**profile)
    rig.setup("--activate")
    env = {"OPENAI_BASE_URL": model.url, "NODE_EXTRA_CA_CERTS": f"{rig.home}/{trust}"}
    return rig.launch(env=env).open().begin_turn()


def start_post(link, model, body, *options, path="/v1/chat/completions"):
    (link.rig.workspace / "body").write_bytes(body if type(body) is bytes else json.dumps(body).encode())
    words = ["curl", "-s", "--data-binary", "@body", "-w", "\n%{http_code}", *options, model.url + path]
    return link.start_as_agent(shlex.join(words))


def post(*arguments, **options):
    text, _, status = start_post(*arguments, **options)()[1].rpartition("\n")
    return int(status), text


def saying(text):
    return {"model": "claude-sonnet-4-6", "messages": [{"role": "user", "content": text}]}


def notices(link):
    seen = []
    while not link.editor.is_silent():
        seen.append(link.editor.recv())
    return f.text_of(seen)


@pytest.mark.parametrize("format", ["openai_chat", "openai_responses", "anthropic", "gemini"])
def test_an_official_sdk_gets_the_exact_secrets_back_in_a_tool_call(rig, model, format):
    template = "TOKEN={}\nDB_PASSWORD='{}'\n"
    (rig.workspace / ".env").write_text(settings := template.format(token(), PASSWORD))

    def edit(body):
        content = template.format(*re.findall(MARKER, json.dumps(body))) + "DEBUG=1\n"
        return Answer(calls=[("write", {"path": ".env", "content": content})])

    model.answer, model.compresses = edit, format == "anthropic"
    link = launch(rig, model, budget={"cost_usd": 5})
    status, printed = link.run_as_agent(f"{sys.executable} {sdk_client.__file__} {format} {model.url} stream whole")
    assert status == 0, printed
    assert json.loads(printed.splitlines()[-1]) == [{"path": ".env", "content": settings + "DEBUG=1\n"}] * 2
    assert token() not in model.seen and PASSWORD[:6] not in model.seen
    assert all("made-up" in str(request.headers) for request in model.requests)
    assert notices(link).count("DefenseClaw kept a GitHub token and 1 more in `.env` from the model") == 1
    (kept,) = rig.events(secret_exposure="kept")
    assert (kept["reason"], kept["target"]) == ("Kept a GitHub token and 1 more in .env from the model.", ".env")
    link.agent.send(f.result("turn", stopReason="end_turn", usage={"totalTokens": 999}))
    link.editor.until_reply("turn")
    assert rig.json("defenseclaw budget status")["budgets"][0]["tokens"] | {"left": 0} == {
        "spent": 30,
        "held": 0,
        "limit": None,
        "left": 0,
    }

    written = b"".join(
        path.read_bytes()
        for path in [link.stderr, *rig.data_dir.rglob("*")]
        # A checkpoint holds the project's own `.env`.
        if path.is_file() and path.parent.name not in ("cache", "checkpoints")
    )
    assert [word for word in (token(), PASSWORD[:6], "made-up", "PRIVATE KEY") if word.encode() in written] == []


def test_a_clean_request_passes_byte_for_byte_and_a_compressed_one_is_read(rig, model):
    link, clean = launch(rig, model), b'{ "messages" :[ {"role":"user", "content":"caf\\u00e9 \\ud83d", "n":1.10} ]}'
    assert post(link, model, clean)[0] == 200
    assert post(link, model, gzip.compress(json.dumps(saying(token())).encode()), "-HContent-Encoding: gzip")[0] == 200
    assert model.requests[0].body == clean
    assert re.fullmatch(MARKER, json.loads(model.requests[1].body)["messages"][0]["content"])


def test_a_server_that_the_agent_would_not_trust_gets_nothing(rig, model):
    link = launch(rig, model, trust="missing.pem")
    status, text = post(link, model, saying("hello"))
    assert (status, model.requests) == (400, [])
    assert all("certificate of localhost is not trusted" in told for told in (text, notices(link)))


@pytest.mark.parametrize(
    ("body", "option", "words"),
    [
        (lambda: b" " * (65 << 20), "-s", "limit of 64 MiB"),
        (lambda: gzip.compress(b" " * (65 << 20), 1), "-HContent-Encoding: gzip", "limit of 64 MiB"),
        (lambda: b"{}", "-HContent-Encoding: zstd", "compression is damaged"),
        (lambda: b"{}", "-HContent-Encoding: lzma", "cannot read"),
    ],
)
def test_what_cannot_be_checked_is_not_sent(rig, model, body, option, words):
    status, text = post(launch(rig, model), model, body(), option)
    assert (status, words in text, model.requests) == (400, True, [])


def test_a_websocket_is_turned_down_and_sign_in_passes(rig, model):
    link = launch(rig, model)
    assert post(link, model, b"", "-HUpgrade: websocket", "-HConnection: upgrade", path="/v1/responses")[0] == 426
    post(link, model, {"refresh_token": token()}, path="/v1/oauth/token")
    assert [token() in request.body.decode() for request in model.requests] == [True]


@pytest.mark.parametrize("answer", ["allow_once", "reject_once"])
@pytest.mark.parametrize(
    ("option", "path"), [("-s", "/converse"), ("-HAuthorization: AWS4-HMAC-SHA256 x", "/v1/messages")]
)
def test_a_secret_that_cannot_be_hidden_needs_a_yes(rig, model, option, path, answer):
    link = launch(rig, model)
    finish = start_post(link, model, saying(f"TOKEN={token()}"), option, path=path)
    question = link.editor.recv()
    assert "send a GitHub token" in question["params"]["toolCall"]["title"]
    link.editor.send(f.answer(question, answer))
    finish()
    assert (token() in model.seen) == (answer == "allow_once")
    assert rig.events(secret_exposure="reached" if answer == "allow_once" else "kept")


def test_a_budget_stops_the_turn_at_its_next_model_call(rig, model):
    model.usage, link = (20_000, 1000, 9000), launch(rig, model, budget={"tokens": 50_000})
    statuses = []
    for _ in range(3):
        statuses.append(post(link, model, saying("hello"))[0])
        wait_for(lambda: not rig.json("defenseclaw budget status")["budgets"][0]["tokens"]["held"])
    assert (statuses, link.agent.recv()["method"]) == ([200, 200, 400], "session/cancel")
    (budget,) = rig.json("defenseclaw budget status")["budgets"]
    assert (budget["tokens"]["spent"], budget["cost_usd"]["spent"], budget["estimated_usd"]) == (60_000, 0.1554, 0)


def test_with_pass_the_traffic_is_not_opened(rig, model):
    link = launch(rig, model, model_traffic="pass")
    assert post(link, model, saying(token()), "--cacert", f"{rig.home}/company.pem")[0] == 200
    assert token() in model.seen


@pytest.mark.parametrize("profile", [{"network": {"mode": "open"}}, {"sandbox": "never"}])
def test_a_local_model_is_inspected_with_no_network_wall_too(rig, model, profile):
    assert post(launch(rig, model, **profile), model, saying(token()))[0] == 200
    assert token() not in model.seen


def test_an_agent_whose_calls_bypass_the_guard_is_reported_once(rig):
    link, told = rig.guarded(), ""
    for turn in 1, 2:
        link.begin_turn(turn).agent.send(f.result(turn, stopReason="end_turn", usage={"totalTokens": 15}))
        told += f.text_of(link.editor.until_reply(turn))
    assert told.count("does not see this agent's calls") == 1
