"""A coverage-guided pass over the parsers. It needs `pip install atheris`. Commands are only ever judged as text.

python -m tests.fuzz.targets NAME -max_total_time=600 -close_fd_mask=1

Each NAME is a `fuzz_` function, here or in parsers.py.
"""

import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

# A module that is imported before this gives no coverage.
with atheris.instrument_imports(include=["defenseclaw_engine", "defenseclaw_guard"]):
    from defenseclaw_engine.channel.messages import Answer
    from defenseclaw_engine.channel.records import ChannelError, Opener, Sealer
    from defenseclaw_engine.detect.book import RuleBook
    from defenseclaw_engine.events.filter import FilterError, parse_filter
    from defenseclaw_gateway.evaluation import decide
    from tests.fuzz import parsers
    from tests.support import frames
    from tests.support.bench import Bench

CASES = Path(__file__).parents[2] / "benchmarks/cases/destructive_commands.jsonl"


def relay(*lines):
    bench = Bench(RULES, FOLDER).open().begin_turn()
    for line in lines:
        bench.relay.receive("agent_to_client", line + b"\n")
        assert not any(b"<class '" in text and b'  File "' in text for text in bench.relay.out.stderr)
        while bench.relay.out.questions:
            question = bench.relay.out.questions.pop(0)
            bench.relay.out.deliver(Answer(question.id, decide(bench.judge, question)))
    assert not any(b"internal error" in line for lines in bench.relay.out.frames.values() for line in lines)


def fuzz_frames(data):
    relay(*data.split(b"\n"))


def fuzz_shell(data):
    relay(json.dumps(frames.may_run(1, data.decode(errors="replace"))).encode())


def fuzz_filter(data):
    with suppress(FilterError):
        parse_filter(data.decode(errors="replace"))


def fuzz_channel(data):
    sealer, opener, size = Sealer(b"k" * 64), Opener(b"k" * 64), max(data[:1] or [1]) or 1
    stream = b"".join(piece for record in data.split(b",") for piece in sealer.seal(record))
    opened = [record for at in range(0, len(stream), size) for record in opener.feed(stream[at : at + size])]
    assert opened == data.split(b",")
    with suppress(ChannelError):
        assert opener.feed(data) == []


def seeds(name):
    if name in parsers.SEEDS:
        return parsers.SEEDS[name]
    if name == "shell":
        return [json.loads(line)["text"] for line in CASES.read_text().splitlines()]
    if name == "frames":
        sent = [frames.chunk("a b"), frames.may_run(1, "ls"), frames.result("turn-s1", stopReason="end_turn")]
        sent += [frames.request(2, "fs/write_text_file", path="a", content="b")]
        return [*map(json.dumps, sent), json.dumps(frames.update("tool_call", toolCallId="c", status="completed"))]
    return [
        'agent:kiro,gemini -rule:SEC-* severity:>=high since:2h until:2026-01-01 "two words"',
        "since:yesterday 14:00 until:3 pm",
    ]


if __name__ == "__main__":
    name = sys.argv.pop(1)
    with tempfile.TemporaryDirectory() as folder:
        FOLDER, corpus = Path(folder, "project"), Path(folder, "corpus")
        FOLDER.mkdir(), corpus.mkdir()
        RULES = RuleBook.built_in(Path(folder))
        for number, seed in enumerate(seeds(name)):
            (corpus / str(number)).write_text(seed)
        atheris.Setup(
            [*sys.argv, str(corpus)],
            globals().get(f"fuzz_{name}") or partial(getattr(parsers, f"fuzz_{name}"), RULES, FOLDER),
        )
        atheris.Fuzz()
