"""Who is at the other end of a loopback connection."""

import socket
import sys


def peer_is(uid: int, peer: tuple[str, int], own: tuple[str, int]) -> bool:
    """Whether the other end of a loopback connection belongs to this user. Only Linux can tell."""
    if sys.platform != "linux":
        return True

    def as_listed(host: str, port: int) -> str:
        return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"

    established = f" {as_listed(*peer)} {as_listed(*own)} 01 "
    # The kernel builds this table in pieces, and can skip a row while other sockets come and go.
    for _ in range(3):
        with open("/proc/net/tcp") as table:
            if row := next((row for row in table if established in row), None):
                return int(row.split()[7]) == uid
    return False
