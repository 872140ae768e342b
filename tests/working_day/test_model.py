import json

import pytest

from tests.support.model import Model
from tests.support.office.machine import NEAR, SERVERS, WORLD, Authority
from tests.support.samples import token

pytestmark = pytest.mark.working_day


def test_only_the_model_s_tls_is_opened(dev):
    authority, host = Authority("models", NEAR), f"db.{NEAR}"
    dev.env["NODE_EXTRA_CA_CERTS"] = f"{WORLD}/models.pem"
    dev.write("body", json.dumps({"messages": [{"role": "user", "content": token()}]}))
    with Model(SERVERS, authority.serving(), host) as model:
        dev.env["ANTHROPIC_BASE_URL"] = model.url
        session = dev.open_editor()
        dev.write("call.sh", f"curl -fsv --data-binary @body {model.url}/v1/messages")
        outcome = session.attempt("sh call.sh")
    assert (outcome.status, outcome.questions, token() in model.seen) == (0, [], False)
    assert "issuer: CN=DefenseClaw" in outcome.output
    assert "issuer: CN=company" in session.run(f"curl -fsv https://docs.{NEAR}/")
