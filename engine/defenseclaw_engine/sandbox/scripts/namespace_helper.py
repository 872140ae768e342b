"""Joins a sandbox's namespaces, and changes its mounts and opens sockets in its network when the guard asks."""

import ctypes
import errno
import fcntl
import json
import os
import socket
import struct
from contextlib import suppress

_libc = ctypes.CDLL(None, use_errno=True)
_NS_GET_USERNS = 0xB701
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 32, 4096, 16384
_KEPT_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC
_DETACH = 2
_SET_ADDRESS, _SET_NETMASK = 0x8916, 0x891C


def _checked(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount(path: str, flags: int) -> None:
    _checked(_libc.mount(os.fsencode(path), os.fsencode(path), None, ctypes.c_ulong(flags), None))


def _remount(path: str, is_writable: bool) -> None:
    _mount(path, _REMOUNT | _BIND | os.statvfs(path).f_flag & _KEPT_FLAGS | (0 if is_writable else _READ_ONLY))


def _is_writable(path: str) -> bool:
    return not os.statvfs(path).f_flag & os.ST_RDONLY


class Helper:
    def __init__(self) -> None:
        self._mounts = self._process = -1
        self._aliases = 0
        self.reply_with: list[socket.socket] = []

    def join(self, pid: int) -> None:
        self._process = os.open(f"/proc/{pid}", os.O_RDONLY)
        self._mounts, network = (os.open(f"ns/{name}", os.O_RDONLY, dir_fd=self._process) for name in ("mnt", "net"))
        # The agent may be in a second user namespace, inside the one that owns its mounts.
        owner = fcntl.ioctl(self._mounts, _NS_GET_USERNS)
        is_own_network = os.fstat(network).st_ino != os.stat("/proc/self/ns/net").st_ino
        if os.fstat(owner).st_ino != os.stat("/proc/self/ns/user").st_ino:
            _checked(_libc.setns(owner, 0))
        if is_own_network:
            _checked(_libc.setns(network, 0))
            # The user's own services on ports below 1024 are mirrored there too.
            with suppress(OSError), open("/proc/sys/net/ipv4/ip_unprivileged_port_start", "w") as setting:
                setting.write("0")

    def mount(self, wanted: list[tuple[str, bool]], unwanted: list[str]) -> list[str]:
        # Not at `join`, when the sandbox's root may not be in place yet.
        _checked(_libc.setns(self._mounts, 0))
        # Inside a writable folder, the agent could have put a symlink in a path's place.
        wanted = [(path, state) for path, state in wanted if os.path.exists(path) and os.path.realpath(path) == path]
        added = [path for path, _ in wanted if path not in unwanted and self._give_own_mount(path)]
        for path, is_writable in sorted(wanted, key=lambda item: item[1]):
            if _is_writable(path) != is_writable:
                self._set(path, is_writable)
        for path in unwanted:
            _libc.umount2(os.fsencode(path), _DETACH)
        return added

    def _give_own_mount(self, path: str) -> bool:
        try:
            _remount(path, _is_writable(path))
        except OSError as error:
            if error.errno == errno.EINVAL:
                _mount(path, _BIND | _RECURSIVE)
                return True
        return False

    def _set(self, path: str, is_writable: bool) -> None:
        try:
            _remount(path, is_writable)
        except OSError as error:
            if error.errno == errno.EBUSY:
                # A file in it is open for writing. That one stays so, and nothing more can be opened.
                _mount(path, _BIND | _RECURSIVE)
                _remount(path, is_writable)
            elif not is_writable:
                raise

    def socket(self, family: int, kind: int, protocol: int) -> None:
        self.reply_with.append(socket.socket(family, kind, protocol))

    def add_address(self, address: str) -> None:
        self._aliases += 1
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
            for request, value in (_SET_ADDRESS, address), (_SET_NETMASK, "255.255.255.255"):
                name, packed = b"lo:%d" % self._aliases, socket.inet_aton(value)
                fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", name, socket.AF_INET, packed))


def main() -> None:
    helper, link = Helper(), socket.socket(fileno=0)
    for line in link.makefile("rb"):
        name, *arguments = json.loads(line)
        try:
            reply = 0, getattr(helper, name)(*arguments)
        except OSError as error:
            reply = error.errno or errno.EIO, error.strerror
        data = json.dumps(reply).encode() + b"\n"
        link.sendall(data[socket.send_fds(link, [data], [made.fileno() for made in helper.reply_with]) :])
        while helper.reply_with:
            helper.reply_with.pop().close()


if __name__ == "__main__":
    with suppress(ConnectionError):
        main()
