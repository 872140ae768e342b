"""Chooses the gateway's port on a first run."""

import socket

from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in, set_values
from defenseclaw_engine.launch import daemon


def settle_port(draft: Draft) -> int:
    """The configured port. If none is set, no entry names the default yet and it is taken, a free one is recorded."""
    gateway = config_in(draft).gateway
    if "api_port" in gateway.model_fields_set or draft.data_dir.contract_locks() or daemon.state(draft.data_dir):
        return gateway.api_port
    try:
        socket.create_server(("127.0.0.1", gateway.api_port)).close()
    except OSError:
        return set_values(draft, {("gateway", "api_port"): free_port()}).gateway.api_port
    return gateway.api_port


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
