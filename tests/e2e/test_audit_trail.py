import gzip
import itertools
import json
import os
import pwd
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse

from defenseclaw_engine.events.event import Event
from tests.support import frames as f
from tests.support.history import append
from tests.support.rig import End, free_port, wait_for
from tests.support.samples import INJECTION


def blocked(link, id):
    link.editor.send(f.prompt(id, INJECTION))
    return f.text_of(link.editor.until_reply(id))


def test_the_command_filters_exports_and_verifies(rig):
    blocked(rig.guarded(), 1)
    assert len(rig.run("defenseclaw events --since 1h --filter decision:block").stdout.splitlines()) == 1
    assert len(rig.run("defenseclaw events --csv --limit 2").stdout.splitlines()) == 3
    assert "^^^^^^^" in rig.run("defenseclaw events --filter decison:x", status=2).stderr
    head = rig.run("defenseclaw events verify").stdout.strip()
    rig.run("defenseclaw events verify --head", head)
    rig.run("defenseclaw events verify --head", head[:-4] + "0000", status=1)


def test_follow_misses_and_repeats_nothing_across_a_restart_and_retention(rig):
    append(rig.data_dir / "events/events.db", *[Event(time_us=time.time_ns() // 1000 - 10 * 86400 * 10**6)] * 700)
    link = rig.guarded()
    with subprocess.Popen(
        ["defenseclaw", "events", "--follow", "--json"], env=rig.env, stdout=subprocess.PIPE
    ) as follower:
        printed = End(follower.stdout.fileno(), None)
        seen = [printed.recv()["record_id"] for _ in range(700)]
        blocked(link, 1), rig.run("defenseclaw-gateway restart"), blocked(link, 2)
        rig.config.write_text(rig.config.read_text().replace("gateway:", "gateway:\n  retention: {days: 1}"))
        wait_for(lambda: len(rig.records()) < 100)
        blocked(link, 3)
        kept = [record["record_id"] for record in rig.records()]
        while seen[-1] != kept[-1]:
            seen.append(printed.recv()["record_id"])
        follower.kill()
    assert seen[700:] == kept


def test_after_a_kill_under_load_every_block_that_was_acted_on_is_stored(rig):
    link, acted = rig.guarded(), []

    def load():
        with suppress(TimeoutError, EOFError, OSError):
            for id in itertools.count():
                if "TRUST-IGNORE-PREVIOUS" in blocked(link, id):
                    acted.append(str(id))

    (loader := threading.Thread(target=load)).start()
    wait_for(lambda: len(acted) > 300)
    os.kill(rig.gateway_pid(), signal.SIGKILL)
    time.sleep(0.2), link.process.kill(), loader.join()
    rig.run("defenseclaw events verify")
    assert set(acted) <= {record["correlation"].get("request_id") for record in rig.records()}


def test_a_store_that_cannot_be_written_fails_closed_and_recovers(rig):
    import resource

    link = rig.guarded()
    time.sleep(0.2)
    resource.prlimit(rig.gateway_pid(), resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    blocked(link, 1)
    link.editor.send(f.prompt(2, "Hello."))
    notice = f.text_of(link.editor.until_reply(2))
    assert "cannot write the event store" in notice
    assert "Nothing passes unrecorded" in notice
    assert link.agent.is_silent()
    resource.prlimit(rig.gateway_pid(), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: rig.events(raw_action="block"))
    link.begin_turn()
    rig.run("defenseclaw events verify")


class Receiver(HTTPServer):
    """Answers with each status in `script`, then with 200."""

    def __init__(self, port, *script):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.records, self.attempts = list(script), {}, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def has_all_of(self, rig):
        return {record["record_id"] for record in rig.records()} <= self.records.keys()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        (logs,) = ExportLogsServiceRequest.FromString(
            gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        ).resource_logs
        records = {
            json.loads(record.body.string_value)["record_id"]: record for record in logs.scope_logs[0].log_records
        }
        status, reply = self.server.script.pop(0) if self.server.script else 200, ExportLogsServiceResponse()
        self.server.attempts.append((time.monotonic(), self.path, self.headers["X-Key"], set(records)))
        if status == 200:
            self.server.records |= records
        elif status == "partial":
            status, reply.partial_success.rejected_log_records = 200, 1
        self.send_response(status), self.send_header("Retry-After", "1"), self.end_headers()
        self.wfile.write(reply.SerializeToString())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(rig):
    port = free_port()
    rig.configure(f"  otlp: {{endpoint: 'http://127.0.0.1:{port}', headers: {{X-Key: k}}}}\n")
    return port


def test_every_record_arrives_after_an_outage_a_429_and_a_restart(operator, endpoint):
    rig = operator.rig
    operator.write_entries(Mine={"command": "gemini", "args": ["--acp"]})
    link = rig.guarded()
    blocked(link, 1)
    assert "cannot be reached" in wait_for(lambda: rig.json("defenseclaw-gateway status")["export_error"])
    with Receiver(endpoint, 429, 413) as receiver:
        wait_for(lambda: receiver.has_all_of(rig), 30)
        rig.run("defenseclaw-gateway restart"), blocked(link, 2)
        wait_for(lambda: receiver.has_all_of(rig) and len(rig.events(kind="posture")) == 2, 30)
        receiver.shutdown()
    first, second, *_ = receiver.attempts
    assert (first[1:3], second[0] - first[0] >= 1) == (("/v1/logs", "k"), True)
    assert first[3].isdisjoint(receiver.attempts[-1][3])
    attributes = {item.key: item.value.string_value for item in next(iter(receiver.records.values())).attributes}
    assert (attributes["defenseclaw.acp.host"], attributes["defenseclaw.acp.principal"]) == (
        os.uname().nodename,
        f"uid:{os.geteuid()}",
    )
    assert attributes["user.name"] == pwd.getpwuid(os.geteuid()).pw_name
    assert "unguarded: zed/gemini" in rig.events(kind="posture")[0]["reason"]


@pytest.mark.parametrize("status", [400, "partial"])
def test_what_otlp_forbids_retrying_is_not_sent_again(rig, endpoint, status):
    with Receiver(endpoint, status) as receiver:
        rig.guarded()
        wait_for(lambda: rig.events(kind="lifecycle") and receiver.records)
        receiver.shutdown()
    assert receiver.attempts[0][3].isdisjoint(receiver.records)


def test_a_server_error_loses_nothing(rig, endpoint):
    with Receiver(endpoint, 500, 507) as receiver:
        rig.guarded()
        wait_for(lambda: receiver.has_all_of(rig))
        receiver.shutdown()
    assert receiver.attempts[0][3] <= receiver.records.keys()


def test_every_refused_record_is_reported_and_the_reports_end(rig, endpoint):
    def reported():
        spans = [re.search(r"records (\d+) to (\d+)", event["reason"]) for event in rig.events(kind="lifecycle")]
        return {id for span in spans for id in range(int(span[1]), int(span[2]) + 1)}

    (rig.data_dir / "events").mkdir()
    append(rig.data_dir / "events/events.db", *[Event(time_us=time.time_ns() // 1000)] * 1400)
    with Receiver(endpoint, *[400] * 1000) as receiver:
        rig.run("defenseclaw-gateway start")
        wait_for(lambda: reported() >= set(range(1, 1401)))
        time.sleep(1)
        receiver.shutdown()
    assert len(receiver.attempts) < 10


def test_a_wrong_key_pauses_the_export_and_loses_nothing(rig, endpoint):
    with Receiver(endpoint, 401) as receiver:
        rig.guarded()
        assert "paused" in wait_for(lambda: rig.json("defenseclaw-gateway status")["export_error"])
        rig.config.write_text(rig.config.read_text().replace("X-Key: k", "X-Key: right"))
        wait_for(lambda: receiver.has_all_of(rig))
        receiver.shutdown()
