"""trial.py proxy|gpg ...: what `defenseclaw doctor` runs inside the walls. It exits with the fault, if there is one."""

import socket
import ssl
import sys

_SECONDS = 5


def _connect(proxy_port: str, target: str) -> tuple[socket.socket, bytes]:
    proxy = socket.create_connection(("127.0.0.1", int(proxy_port)), _SECONDS)
    proxy.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
    return proxy, proxy.recv(4096)


def try_proxy(proxy_port: str, server_port: str, authority: str, is_closed: str) -> str:
    if b" 403 " not in _connect(proxy_port, "unknown.invalid:443")[1]:
        return "the proxy did not refuse an unknown host"
    tunnel, answer = _connect(proxy_port, f"127.0.0.1:{server_port}")
    if b" 200 " not in answer:
        return "the proxy could not reach a server on loopback"
    if (
        ssl.create_default_context(cafile=authority).wrap_socket(tunnel, server_hostname="127.0.0.1").recv(5)
        != b"hello"
    ):
        return "the proxy did not carry TLS"
    if is_closed and socket.socket().connect_ex(("127.0.0.1", int(server_port))) == 0:
        return "the sandbox reached a server without the proxy"
    return ""


def try_gpg(path: str) -> str:
    agent = socket.socket(socket.AF_UNIX)
    agent.settimeout(_SECONDS)
    agent.connect(path)
    return "" if agent.recv(2) == b"OK" else "it did not greet"


if __name__ == "__main__":
    try:
        sys.exit((try_proxy(*sys.argv[2:]) if sys.argv[1] == "proxy" else try_gpg(sys.argv[2])) or 0)
    except OSError as error:
        sys.exit(f"a connection from inside failed ({error})")
