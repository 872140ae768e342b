import http.client
import json
import os
import signal
import socket
import subprocess
from contextlib import closing, suppress

import pytest

from tests.support import frames
from tests.support.rig import is_gone, wait_for


def get(rig, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", rig.port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_start_and_stop_are_idempotent(rig):
    rig.run("defenseclaw-gateway status", status=1)
    first = rig.json("defenseclaw-gateway start")["pid"]
    assert rig.json("defenseclaw-gateway start")["pid"] == rig.json("defenseclaw-gateway status")["pid"] == first
    assert "already running" in rig.run("defenseclaw-gateway run", status=1).stderr
    assert rig.json("defenseclaw-gateway restart")["pid"] != first
    for _ in range(2):
        assert rig.json("defenseclaw-gateway stop") == {"running": False}
    assert not rig.events(kind="lifecycle")


def test_run_stays_in_the_foreground(rig):
    with subprocess.Popen(["defenseclaw-gateway", "run"], env=rig.env, stderr=subprocess.PIPE) as gateway:
        assert b"is running" in gateway.stderr.readline()
        assert rig.gateway_pid() == gateway.pid
        gateway.send_signal(signal.SIGINT)
    assert gateway.returncode == 0


def test_an_unclean_stop_is_recorded_and_its_pid_is_not_trusted(rig):
    pid = rig.json("defenseclaw-gateway start")["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: is_gone(pid))
    with subprocess.Popen(["sleep", "60"]) as bystander:
        state = rig.data_dir / "gateway.json"
        state.write_text(state.read_text().replace(str(pid), str(bystander.pid), 1))
        rig.run("defenseclaw-gateway restart")
        assert bystander.poll() is None
        bystander.kill()
    assert "did not stop cleanly" in rig.events(kind="lifecycle")[0]["reason"]


def test_a_configured_port_that_is_taken_is_an_error(rig):
    with socket.create_server(("127.0.0.1", rig.port)):
        assert f"port {rig.port}: another program" in rig.run("defenseclaw-gateway start", status=1).stderr


def test_a_first_run_moves_off_a_taken_default_port(rig):
    rig.config.unlink()
    with socket.socket() as squatter:
        with suppress(OSError):
            squatter.bind(("127.0.0.1", 18970))
            squatter.listen()
        port = rig.json("defenseclaw-gateway start")["port"]
    assert port != 18970
    assert f"api_port: {port}" in rig.config.read_text()


def test_routes(rig):
    rig.setup()
    rig.run("defenseclaw-gateway start")
    assert json.loads(get(rig, "/health")[1])["acp"] == {
        "enabled": True,
        "mode": "observe",
        "schema_version": "schema-v1.21.0",
        "schema_sha256": "caf62ff962ada396878372ced11efb2c6764e59d90919a38583c319948931a42",
        "configured_clients": 1,
        "configured_agents": 1,
        "scoped_token_ready": True,
    }
    own, scoped = (f"Bearer {(rig.data_dir / name).read_text()}" for name in ("gateway.token", "acp/.token"))
    for path, word in (
        ("/v1/acp/catalog", "kiro-cli"),
        ("/v1/acp/profiles", "denied_methods"),
        ("/metrics", "defenseclaw_frames_total"),
    ):
        assert (get(rig, path)[0], get(rig, path, Authorization=scoped)[0]) == (401, 401)
        assert word in get(rig, path, Authorization=own)[1]
    assert get(rig, "/health", Host="rebound.example")[0] == get(rig, "/health", Origin="null")[0] == 403


def test_reload_reaches_open_sessions_and_keeps_the_last_good_policy(rig):
    link = rig.guarded()
    rig.profile(mode="action", denied_methods=["_vendor/*"])
    wait_for(lambda: rig.json("defenseclaw-gateway status")["config_generation"] == 2)
    rig.profile(mode="action", denied_method=[])
    assert "did you mean `denied_methods`" in wait_for(lambda: rig.json("defenseclaw-gateway status")["config_error"])
    link.agent.send(frames.request(0, "_vendor/thing"))
    assert link.agent.recv()["error"]["code"] == -32001


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("  clients: {zed: {enabled: false}}", "acp.clients.zed.enabled"),
        ("  profiles: {default: {allowed_agents: [devin]}}", "does not admit zed/kiro"),
        (
            "  default_profile: other\n  profiles: {other: {}}",
            "profile 'default' no longer matches the configured 'other'",
        ),
    ],
)
def test_a_binding_that_is_no_longer_admitted_stops_even_when_observing(rig, change, message):
    link = rig.guarded("observe").begin_turn()
    rig.configure(f"acp:\n  enabled: true\n{change}\n")
    assert message in link.editor.recv()["error"]["message"]
    assert message in rig.spawn().startup_error()
    assert len(rig.events(kind="refusal")) == 2


def test_a_session_survives_a_restart(rig):
    link = rig.guarded().begin_turn()
    rig.run("defenseclaw-gateway stop")
    link.agent.send(frames.chunk("still here "))
    assert link.editor.is_silent()
    rig.run("defenseclaw-gateway start")
    assert link.editor.recv() == frames.chunk("still here ")


def test_guards_that_start_together_share_one_clean_gateway(rig):
    import psutil

    rig.setup()
    links = [rig.spawn(env={"PROJECT_SECRET": "1"}) for _ in range(4)]
    for link in links:
        link.attach()
    gateway = psutil.Process(rig.gateway_pid())
    assert (gateway.cwd(), "PROJECT_SECRET" in gateway.environ()) == ("/", False)
    assert not rig.events(kind="lifecycle")


def test_metrics_count_verdicts(rig):
    from prometheus_client.parser import text_string_to_metric_families

    rig.guarded().begin_turn()
    text = get(rig, "/metrics", Authorization=f"Bearer {(rig.data_dir / 'gateway.token').read_text()}")[1]
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    for name in "defenseclaw_evaluations_total", "defenseclaw_evaluation_seconds_count":
        assert sum(sample.value for sample in samples if sample.name == name) == 5


def test_a_managed_gateway_refuses_a_rule_pack_that_others_can_write(rig):
    (pack := rig.home / "pack.yaml").write_text("rules: []\n")
    pack.chmod(0o666)
    rig.configure(f"deployment_mode: managed_enterprise\nacp: {{profiles: {{team: {{rule_packs: [{pack}]}}}}}}\n")
    assert "rule pack must be in root's custody" in rig.run("defenseclaw-gateway run", status=1).stderr
