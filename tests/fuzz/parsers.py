"""Fuzz targets for what comes from a project, a model, a tool's output and the network. Nothing is run or reached."""

import asyncio
import json
from contextlib import suppress
from unittest.mock import AsyncMock, Mock

import yaml

from defenseclaw_engine.agents.known_secrets import secrets_in_env_file
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.checkpoints.textdiff import LineDiff
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.workspace import find_workspace
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.layering import layer, with_modes
from defenseclaw_engine.providers.endpoints import configured_endpoints
from defenseclaw_engine.providers.request import Request
from defenseclaw_engine.providers.response import HeldCalls
from defenseclaw_engine.sandbox.configured_hosts import endpoints_in
from defenseclaw_guard.network.proxy import Proxy
from defenseclaw_guard.network.streams import Peer
from defenseclaw_guard.session import own_output, refused_writes
from defenseclaw_guard.session.features.model_requests import Exchange
from tests.support.bench import Bench
from tests.support.model_formats import Answer, as_stream, format_at
from tests.support.policies import EVERY_LOOSENING, TIGHT
from tests.support.samples import INJECTION, private_key, token

PATHS = "/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1beta/models/m:streamGenerateContent"
BASE = with_modes(Profile(**TIGHT), "action")
PACK = "rules: [{id: AB, family: secret, severity: low, title: t, reason: r, pattern: 'a(b+)', unless: c}]"
CALL = {"id": "c", "function": {"name": "read", "arguments": '{"path": "a"}'}}
HISTORY = [{"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "c", "content": token()}]
ANSWER = Answer(calls=[("bash", {"command": "ls"})])
SEEDS = {
    "project": [yaml.safe_dump(EVERY_LOOSENING), f"rule_packs: [p]\ndenied_paths: ['{{a,b}}/**']\n===\n{PACK}"],
    "model_request": [
        "0" + json.dumps({"model": "m", "messages": HISTORY}),
        "1" + json.dumps({"input": [{"type": "function_call_output", "call_id": "c", "output": token()}]}),
        "2"
        + json.dumps(
            {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "a"}]}]}
        ),
        "3" + json.dumps({"contents": [{"parts": [{"functionResponse": {"name": "a", "response": {"b": token()}}}]}]}),
    ],
    "model_answer": [
        f"{at}{b''.join(as_stream(format_at(path)(ANSWER, True))).decode()}" for at, path in enumerate(PATHS)
    ],
    "proxy": [
        "CONNECT a.example:443 HTTP/1.1\r\nHost: a.example\r\n\r\n",
        "POST http://[::2]:80/a?b HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx",
        "\5\1\0\5\1\0\3\11a.example\0P",
    ],
    "text": [
        f"A='{token()}'\nexport B=\"x\\ny\"\nAPI_URL=https://a.example:8/v1\n",
        "touch: cannot touch '/a/b': Read-only file system\nEACCES: permission denied, open 'a'",
        f"{INJECTION}\n{private_key()[0]}",
    ],
}


def fuzz_project(rules, folder, data):
    """Without trust, no text loosens anything."""
    text, _, pack = data.partition(b"\n===\n")
    file = ProjectFile(f"{folder}/.defenseclaw.yaml", text, packs=(("p", ProjectFile(f"{folder}/p", pack)),))
    layered = layer(BASE, rules, [file], None)
    profile = layered.profile
    assert not (profile.exceptions or profile.allowed_paths or profile.auto_approve or profile.network.allow)
    assert (profile.mode, profile.network.mode, profile.budget.per) == ("action", "strict", "day")
    trial = Trial(Judge(profile, "action", layered.rules), find_workspace([folder]))
    assert trial.verdict("command", "git push --force origin a/b").action == "block"


def _exchange(rules, folder, data, body):
    bench = Bench(rules, folder).open().begin_turn()
    request = Request(PATHS[sum(data[:1]) % len(PATHS)], body)
    return bench, Exchange(bench.conversation, "model.test", request, is_signed=False)


def fuzz_model_request(rules, folder, data):
    bench, exchange = _exchange(rules, folder, data, data[1:])
    bench.finish(_refusing(exchange.check()), "reject_once")


def fuzz_model_answer(rules, folder, data):
    bench, exchange = _exchange(rules, folder, data, b'{"messages": []}')
    bench.finish(exchange.check())
    with suppress(DefenseClawError):
        for piece in [
            *exchange.response.feed(data[1:40]),
            *exchange.response.feed(data[40:]),
            *exchange.response.finish(),
        ]:
            if isinstance(piece, HeldCalls) and (
                inputs := bench.finish(_refusing(exchange.decide(piece.calls)), "reject_once")
            ):
                piece.release(inputs)
    assert min(exchange.response.tokens) >= 0


def _refusing(task):
    with suppress(DefenseClawError):
        return (yield from task)


def fuzz_proxy(_rules, _folder, data):
    """Every host is refused, and the dialer is a stand-in that reaches nothing."""

    async def serve():
        reader = asyncio.StreamReader()
        reader.feed_data(data), reader.feed_eof()
        decider = Mock(refusal=AsyncMock(return_value="no"), model_at=lambda *_: None)
        dialer = Mock(connect=AsyncMock(side_effect=OSError), proxy_for=lambda *_: None)
        with suppress(OSError, EOFError):
            await Proxy(decider, dialer).handle(Peer(reader, Mock(drain=AsyncMock(), is_closing=lambda: False)))

    asyncio.run(serve())


def fuzz_text(rules, _folder, data):
    text = data.decode(errors="replace")
    assert all(0 <= found.start <= found.end <= len(data) for found in rules.secrets_in(data))
    secrets_in_env_file(text), endpoints_in(text), configured_endpoints({}, text)
    list(refused_writes.found_in(own_output.without_quoted(text, [text[:40]], str), [text[-40:]], is_read_only=True))
    old, new = text[: len(text) // 2], text[len(text) // 3 :]
    assert bool(list(LineDiff(old, new).hunks())) == (old != new)
