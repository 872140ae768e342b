import json

from tests.support import frames as f
from tests.support.samples import INJECTION, expand, token


def test_scan(rig):
    assert "CMD-GIT-RESET-HARD" in rig.run("defenseclaw scan --surface command", "git reset --hard").stdout
    assert rig.json("defenseclaw scan --surface read ~/.ssh/id_rsa")["action"] == "block"
    assert rig.run("defenseclaw scan --surface content", stdin=token()).stdout.startswith("redact")
    lines = [
        "\ufeff" + json.dumps({"surface": "prompt", "text": INJECTION}),
        "",
        "{",
        '{"surface": "write", "text": "a"}',
    ]
    done = rig.run("defenseclaw scan --jsonl", stdin="\r\n".join(lines), status=1)
    assert [json.loads(line).get("action") for line in done.stdout.splitlines()] == ["block", None, "allow"]
    assert "line 3: not valid JSON" in done.stderr


def test_no_secret_reaches_the_store_a_log_or_an_error(rig):
    secrets = [token(), expand("{alnum:14}9"), expand("{alnum:30}1")]
    link = rig.guarded().begin_turn()
    link.editor.send(f.prompt(1, f"{INJECTION} {secrets[0]}"))
    link.agent.send(
        f.request(1, "terminal/create", command=f"rm -rf ~ {secrets[0]}"),
        f.request(2, "terminal/create", command=f"mysql -u root -p{secrets[1]} -e 'select 1'"),
        f.request(3, "terminal/create", command=f"deploy --unheard-of {secrets[2]}"),
        f.request(4, "fs/read_text_file", path=f"/tmp/{secrets[0]}"),
        f.request(secrets[0], secrets[0], secrets[0]),
    )
    link.agent.write(b'{"jsonrpc":"2.0","id":5,"method":"_x","%b":1,"%b":2}\n' % ((secrets[0].encode(),) * 2))
    errors = json.dumps([link.agent.recv(), link.agent.recv()])
    rig.run("defenseclaw-gateway stop")
    assert len(rig.events(surface="terminal")) == 3
    kept = b"".join(path.read_bytes() for path in [link.stderr, *rig.data_dir.rglob("*")] if path.is_file())
    assert [secret for secret in secrets if secret.encode() in kept + errors.encode()] == []
