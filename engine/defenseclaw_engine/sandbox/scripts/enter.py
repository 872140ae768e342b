"""enter.py ENTRY [--agent] [--encoded] COMMAND...: runs a command inside the walls that the file ENTRY describes.

The command gets a session of its own, so that it cannot type into the terminal that it was started from. This process
stands in for it towards the editor: it passes signals on, and ends as the command does.
"""

import ctypes
import fcntl
import marshal
import os
import sys

# The module behind `signal`, which itself takes as long to import as all the rest.
_signal = __import__("_signal")
_libc = ctypes.CDLL(None, use_errno=True)
_NS_GET_USERNS = 0xB701
_DROP_CAPABILITY, _NO_NEW_PRIVILEGES = 24, 38
_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGWINCH", "SIGUSR1", "SIGUSR2")


def _call(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _join_namespaces(pid: int, identity: int, dropped: list[int]) -> None:
    folder, names = os.getcwd(), ("mnt", "net", "pid", "user")
    theirs = [os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in names]
    if os.fstat(theirs[2]).st_ino != identity:
        raise ProcessLookupError(0, "it has ended")
    joined = {os.stat(f"/proc/self/ns/{name}").st_ino for name in names}
    # The agent may be in a second user namespace, inside the one that owns the others.
    for namespace in fcntl.ioctl(theirs[0], _NS_GET_USERNS), *theirs:
        if os.fstat(namespace).st_ino not in joined:
            _call("setns", namespace, 0)
            joined.add(os.fstat(namespace).st_ino)
        os.close(namespace)
    for capability in dropped:
        _call("prctl", _DROP_CAPABILITY, capability, 0, 0, 0)
    os.chdir(folder)


def _restrict(handled: int, rules: list[tuple[str, int]]) -> None:
    ruleset = _call("syscall", _LANDLOCK_CREATE, handled.to_bytes(8, sys.byteorder), 8, 0)
    for path, rights in rules:
        try:
            target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            rule = rights.to_bytes(8, sys.byteorder) + target.to_bytes(4, sys.byteorder)
            _call("syscall", _LANDLOCK_ADD, ruleset, 1, rule, 0)
            os.close(target)
        except OSError:
            continue  # A path that has gone simply stays closed.
    _call("syscall", _LANDLOCK_RESTRICT, ruleset, 0)


def _decoded(word: str) -> bytes:
    first, *escaped = word[1:].replace("+", " ").encode().split(b"%")
    return first + b"".join(bytes.fromhex(piece[:2].decode()) + piece[2:] for piece in escaped)


def _start_watchdog() -> int:
    """Kills the command's group if we are killed, as the editor would have. Returns the pipe that instructs it."""
    instructions, ours = os.pipe()
    if os.fork():
        os.close(instructions)
        return ours
    os.setsid()
    for descriptor in 0, 1, 2, ours:
        os.close(descriptor)
    said = b""
    while data := os.read(instructions, 64):
        said += data
    try:
        os.killpg(int(said), _signal.SIGKILL)
    finally:
        os._exit(0)


def _become(argv: list[bytes], env: dict[str, str]) -> None:
    os.setsid()
    for ignored_by_python in _signal.SIGPIPE, _signal.SIGXFSZ:
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, os.environ | env)
    except OSError as error:
        os.write(2, b"%b: %b\n" % (argv[0], os.strerror(error.errno or 0).encode()))
    os._exit(127)


def main() -> None:
    entry_file, *words = sys.argv[1:]
    is_agent = words[0] == "--agent"
    argv = list(map(_decoded, words[1:]) if words[0] == "--encoded" else map(os.fsencode, words[is_agent:]))
    watchdog = _start_watchdog()
    try:
        with open(entry_file, "rb") as file:
            entry = marshal.load(file)
        if sys.platform == "linux":
            _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        if "pid" in entry:
            _join_namespaces(entry["pid"], entry["identity"], entry["dropped"])
        if "rules" in entry:
            _restrict(entry["handled"], entry["rules"])
        if not (command := os.fork()):
            _become([*map(os.fsencode, entry.get("prefix", ())), *argv], entry["env"])
    except OSError as error:
        sys.exit(f"DefenseClaw: cannot enter the agent's sandbox: {error.strerror}")
    os.write(watchdog, b"%d" % command)
    for name in _PASSED_ON:
        _signal.signal(getattr(_signal, name), lambda number, _: _libc.killpg(command, number))
    status = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
    if not is_agent:
        # No longer a number, so the jobs that the command left running stay.
        os.write(watchdog, b" has ended")
    if status < 0:
        if status != -_signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status % 256)


if __name__ == "__main__":
    main()
