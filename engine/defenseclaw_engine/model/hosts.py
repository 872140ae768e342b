"""Hosts and addresses: how they are spelled, and those that are never reached."""

import ipaddress
import re
import socket
from contextlib import suppress
from typing import Literal

import msgspec

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# Why a connection may be expected: the agent's or the project's settings name its host, a prompt or a command of this
# turn does, or the user has said yes to it.
Standing = Literal["", "agent", "project", "named", "approved"]
METADATA_REASON = "Link-local and cloud metadata addresses hand out credentials, and are never reached."
_METADATA_NAMES = ("metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal")
# Those that are not link-local: of AWS, Google, Alibaba, Oracle and Azure.
_METADATA_ADDRESSES = (
    "fd00:ec2::254",
    "fd00:ec2::23",
    "fd20:ce::254",
    "100.100.100.200",
    "192.0.0.192",
    "168.63.129.16",
)
_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,252}")


class Connection(msgspec.Struct, array_like=True, gc=False):
    host: str
    port: int
    standing: Standing = ""
    saw_injection: bool = False


def address_of(host: str) -> Address | None:
    """Also in the forms that only C libraries take, such as 0xA9FEA9FE, and inside an IPv6 address."""
    with suppress(ValueError, OSError):
        found = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
        if isinstance(found, ipaddress.IPv6Address) and (found.ipv4_mapped or found.exploded.startswith("0064:ff9b:")):
            return ipaddress.IPv4Address(found.packed[-4:])
        return found
    return None


def plain_host(spelling: str) -> str:
    """One spelling for each host. Empty for what is no host at all."""
    host = spelling.strip("[]").lower().removesuffix(".")
    if address := address_of(host):
        return str(address)
    return host if _NAME.fullmatch(host) else ""


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback or address.is_unspecified if address else f".{host}".endswith(".localhost")


def is_metadata(host: str) -> bool:
    address = address_of(host)
    return address.is_link_local or str(address) in _METADATA_ADDRESSES if address else host in _METADATA_NAMES
