"""Whether a connection may be made."""

import fnmatch
import ipaddress
from collections.abc import Iterable

from defenseclaw_engine.config.models import Network
from defenseclaw_engine.model.hosts import METADATA_REASON, Connection, address_of, is_metadata, plain_host
from defenseclaw_engine.model.known_hosts import is_among
from defenseclaw_engine.model.verdict import Ruling

_REASONS = {
    "agent": "It is one of the agent's own hosts.",
    "project": "It is one of the project's remotes or registries.",
    "named": "A prompt or a command of this turn named it.",
    "approved": "The user has allowed it.",
}


def _is_listed(connection: Connection, patterns: Iterable[str]) -> bool:
    address = address_of(connection.host)
    for pattern in patterns:
        if "/" in pattern:
            if address and address in ipaddress.ip_network(pattern, strict=False):
                return True
            continue
        host = pattern if address_of(pattern) else pattern.removesuffix(f":{connection.port}")
        if fnmatch.fnmatchcase(connection.host, plain_host(host) or host):
            return True
    return False


def rule_on(connection: Connection, network: Network, *, is_suspect: bool) -> Ruling:
    """`is_suspect`: the command or request that wants it has a finding, such as a secret."""
    standing = connection.standing
    if _is_listed(connection, network.deny):
        return Ruling("block", "The profile's `network.deny` lists this host.", "NET-DENIED", "HIGH")
    if network.mode == "open":
        return Ruling("allow", "The network is open.")
    if is_metadata(connection.host):
        return Ruling("block", METADATA_REASON, "NET-METADATA", "CRITICAL")
    if _is_listed(connection, network.allow + network.forward):
        return Ruling("allow", "The profile lists it.")
    if standing == "agent":
        return Ruling("allow", _REASONS[standing])
    if is_among(connection.host, "models", "sign_in", "code", "packages"):
        return Ruling("allow", "It is a well-known model provider, package registry or code host.")
    if network.mode == "strict":
        return Ruling(
            "block", "The network is strict. To open it, add the host to `network.allow`.", "NET-UNLISTED", "MEDIUM"
        )
    if standing == "named" and (is_suspect or connection.saw_injection):
        why = "the request carries a secret or has a finding" if is_suspect else "this session has read an injection"
        return Ruling("confirm", f"This host is new, and {why}.", "NET-UNKNOWN-HOST", "HIGH")
    if standing:
        return Ruling("allow", _REASONS[standing])
    return Ruling("confirm", "Nobody has named this host.", "NET-UNKNOWN-HOST", "MEDIUM")
