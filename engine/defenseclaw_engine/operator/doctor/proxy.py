"""The guard's proxy, and the settings in the environment that it passes on."""

import os
import socket
import ssl
from collections.abc import Iterator
from urllib.parse import urlsplit

from defenseclaw_engine.model.hosts import is_loopback
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Level, Result, sentence

_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "socks5h": 1080, "socks": 1080}
_TRUST = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def check(machine: Machine) -> Iterator[Result]:
    tried, level = machine.rehearsal, machine.wall_fault
    if tried.proxy_fault:
        fix = "Until it works, `network: {mode: open}` and `model_traffic: pass` in the profile go round it."
        yield Result(level, sentence(tried.proxy_fault), fix)
    else:
        closed = " The sandbox has no other way out." * tried.is_complete
        yield Result("ok", f"It carried TLS under a launch's own authority, and refused an unknown host.{closed}")
    upstream = {}
    for name in "all_proxy", "http_proxy", "https_proxy":
        name = name if os.environ.get(name) else name.upper()
        upstream[os.environ.get(name, "")] = name
    yield from (_upstream(name, url, level) for url, name in upstream.items() if url)
    for name in filter(os.environ.get, _TRUST):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(os.environ[name])
        except OSError:
            text = f"{name} names {os.environ[name]}, which holds no certificate that can be read."
            yield Result(level, text, "Point it at a PEM file, or unset it, where your editor gets its environment.")


def _upstream(name: str, url: str, level: Level) -> Result:
    """It may hold a password, so only its host is shown."""
    fix = f"correct or unset {name} where your editor gets its environment."
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, usual = parts.hostname or "", _PORTS[parts.scheme]
        port = parts.port or usual
    except (ValueError, KeyError):
        host, port = "", 0
    if not host:
        return Result(level, f"{name} is not a URL such as http://proxy.example:3128.", sentence(fix))
    if not is_loopback(host):
        return Result("ok", f"The proxy in {name}, {host}:{port}, stays upstream. It was not contacted.")
    try:
        socket.create_connection((host, port), 2).close()
    except OSError:
        return Result(level, f"Nothing listens at {host}:{port}, the proxy in {name}.", f"Start it, or {fix}")
    return Result("ok", f"The proxy in {name}, {host}:{port}, answers and stays upstream.")
