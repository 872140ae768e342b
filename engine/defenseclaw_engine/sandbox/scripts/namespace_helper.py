"""Joins a sandbox's namespaces, and changes its mounts and opens sockets in its network when the guard asks."""

import ctypes
import errno
import fcntl
import json
import os
import re
import socket
import stat
import struct
from contextlib import suppress

_libc = ctypes.CDLL(None, use_errno=True)
_NS_GET_USERNS = 0xB701
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 32, 4096, 16384
_KEPT_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC
_DETACH, _NO_FOLLOW = 2, 8
_OPEN_TREE, _MOVE_MOUNT = 428, 429
_HERE, _CLONE, _LINK_ITSELF, _FROM_DESCRIPTOR = -100, 1, 0x100, 4
_SET_ADDRESS, _SET_NETMASK = 0x8916, 0x891C


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _syscall(*arguments: int | str) -> int:
    return _checked(_libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) for a in arguments)))


def _attach(tree: int, path: str) -> None:
    """Unlike `mount`, this does not follow a symlink."""
    try:
        _syscall(_MOVE_MOUNT, tree, "", _HERE, path, _FROM_DESCRIPTOR)
    finally:
        os.close(tree)


def _unmount(path: str) -> None:
    _libc.umount2(os.fsencode(path), _DETACH | _NO_FOLLOW)


def _identity(path: str) -> list[int]:
    with suppress(OSError):
        return [(status := os.lstat(path)).st_dev, status.st_ino]
    return []


def _mount(path: str, flags: int) -> None:
    _checked(_libc.mount(os.fsencode(path), os.fsencode(path), None, ctypes.c_ulong(flags), None))


def _remount(path: str, is_writable: bool, flags: int = 0) -> None:
    _mount(path, _REMOUNT | _BIND | flags | os.statvfs(path).f_flag & _KEPT_FLAGS | (0 if is_writable else _READ_ONLY))


def _is_writable(path: str) -> bool:
    return not os.statvfs(path).f_flag & os.ST_RDONLY


class Helper:
    def __init__(self) -> None:
        self._mounts = self._process = -1
        self._aliases = 0
        # How many mounts we have put on each path.
        self._stacked: dict[str, int] = {}
        self._links: dict[str, list[int]] = {}
        # The writable mounts, by number.
        self._open: dict[bytes, str] = {}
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

    def visible(self, files: list[tuple[str, list[int]]]) -> list[str]:
        self._enter()
        return [path for path, identity in files if identity and _identity(path) == identity]

    def cover(self, path: str, kept: list[tuple[str, str, bool]], made_up: dict[str, str]) -> None:
        if not os.path.isdir(path):
            kept = [(os.devnull, path, False)]
        sources = {}
        for source, place, is_writable in kept:
            with suppress(FileNotFoundError):
                sources[place] = _syscall(_OPEN_TREE, _HERE, source, _CLONE), is_writable
        if is_folder := os.path.isdir(path):
            _checked(_libc.mount(b"tmpfs", os.fsencode(path), b"tmpfs", ctypes.c_ulong(0), b"mode=0700"))
            folders = {place for place, (tree, _) in sources.items() if stat.S_ISDIR(os.fstat(tree).st_mode)}
            for place in sources | made_up:
                os.makedirs(place if place in folders else os.path.dirname(place), 0o700, exist_ok=True)
                if place not in folders:
                    with open(os.open(place, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                        file.write(made_up.get(place, ""))
        for place, (tree, is_writable) in sources.items():
            if place in made_up:
                os.close(tree)
            else:
                _attach(tree, place)
                _remount(place, is_writable, os.ST_NODEV)
        if is_folder:
            _remount(path, False)

    def uncover(self, files: list[tuple[str, list[int]]]) -> None:
        for path in {path for path, _ in files} - set(self.visible(files)):
            _unmount(path)

    def mount(self, wanted: list[tuple[str, bool]], unwanted: list[str], from_launch: list[str]) -> None:
        self._enter()
        self._close_moved()
        leaving, real_folders, present = set(unwanted), dict[str, bool](), []
        for path, is_writable in wanted:
            if (folder := os.path.dirname(path)) not in real_folders:
                # Inside a writable folder, the agent could have put a symlink in a path's place.
                real_folders[folder] = os.path.realpath(folder) == folder
            if real_folders[folder] and os.path.islink(path):
                if not (is_writable or path in leaving):
                    self._pin_link(path)
            elif real_folders[folder] and os.path.exists(path):
                present.append((path, is_writable))
                if path not in leaving:
                    self._give_own_mount(path, is_needed=not is_writable)
        for path, is_writable in sorted(present, key=lambda item: item[1]):
            if _is_writable(path) != is_writable:
                self._set(path, is_writable)
        for path in unwanted:
            self._links.pop(path, None)
            for _ in range(self._stacked.pop(path, 0) + (path in from_launch)):
                _unmount(path)
        opened = {path for path, is_writable in present if is_writable}
        self._open = {number: path for number, path in self._mount_points().items() if path in opened}

    def _enter(self) -> None:
        # Not at `join`, when the sandbox's root may not be in place yet.
        _checked(_libc.setns(self._mounts, 0))

    def _mount_points(self) -> dict[bytes, str]:
        with open(os.open("mountinfo", os.O_RDONLY, dir_fd=self._process), "rb") as table:
            rows = [line.split(b" ", 5) for line in table]
        return {
            row[0]: os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), row[4])) for row in rows
        }

    def _close_moved(self) -> None:
        """A mount goes along when the user renames its folder."""
        for number, path in self._mount_points().items():
            if self._open.get(number, path) != path:
                with suppress(OSError):
                    self._set(path, False)

    def _pin_link(self, path: str) -> None:
        """A mount point can be neither deleted nor replaced."""
        if self._links.get(path) != (identity := _identity(path)):
            _attach(_syscall(_OPEN_TREE, _HERE, path, _CLONE | _LINK_ITSELF), path)
            self._links[path], self._stacked[path] = identity, 1

    def _stack(self, path: str) -> None:
        _mount(path, _BIND | _RECURSIVE)
        self._stacked[path] = self._stacked.get(path, 0) + 1

    def _give_own_mount(self, path: str, *, is_needed: bool) -> None:
        try:
            _remount(path, _is_writable(path))
        except OSError as error:
            if error.errno == errno.EINVAL:
                self._stacked.pop(path, None)
                self._stack(path)
            elif is_needed and error.errno not in (errno.ENOENT, errno.EPERM):
                raise

    def _set(self, path: str, is_writable: bool) -> None:
        try:
            _remount(path, is_writable)
        except OSError as error:
            if error.errno == errno.EBUSY:
                # A file in it is open for writing. That one stays so, and nothing more can be opened.
                self._stack(path)
                _remount(path, is_writable)
            elif not is_writable and error.errno not in (errno.ENOENT, errno.EINVAL):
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
