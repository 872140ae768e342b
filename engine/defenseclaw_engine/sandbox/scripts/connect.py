"""connect.py PROXY_PORT HOST PORT: ssh's ProxyCommand. Joins stdin and stdout to a host, through the guard's proxy."""

import os
import socket
import sys
import threading


def main() -> None:
    proxy_port, host, port = sys.argv[1:]
    proxy, name = socket.create_connection(("127.0.0.1", int(proxy_port))), host.encode()
    # SOCKS 5 with no login, then a request to connect to a name.
    proxy.sendall(b"\5\1\0\5\1\0\3" + bytes([len(name)]) + name + int(port).to_bytes(2, "big"))
    if (status := proxy.recv(12, socket.MSG_WAITALL)[3:4]) != b"\0":
        sys.exit(f"DefenseClaw: {host} " + ("is not allowed" if status == b"\2" else "cannot be reached"))

    def send() -> None:
        while data := os.read(0, 1 << 16):
            proxy.sendall(data)
        proxy.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while data := proxy.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
