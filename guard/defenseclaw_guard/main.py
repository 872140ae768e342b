"""The `defenseclaw-acp` command."""

import gc
import os
import signal
import stat
import sys
from contextlib import nullcontext
from typing import NoReturn

from defenseclaw_engine import __version__
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.launch.command_line import GUARD_COMMAND, Launch, UsageError, parser


def main() -> NoReturn:
    args = sys.argv[1:]
    if args[:1] in (["-h"], ["--help"]):
        parser(add_help=True).parse_args(args[:1])
    if args[:1] == ["--version"]:
        print(f"{GUARD_COMMAND} {__version__}")
        sys.exit(0)
    try:
        if sys.platform == "win32":
            raise DefenseClawError("the guard runs on Linux and macOS")
        if not sys.flags.isolated:
            # Editor entries start isolated. Started by hand, shed the project's PYTHONPATH before loading any more.
            os.execv(sys.executable, [sys.executable, "-I", *sys.argv])
        status = _run(Launch.parse(args))
    except DefenseClawError as error:
        print(f"{GUARD_COMMAND}: {error}", file=sys.stderr)
        status = 2 if isinstance(error, UsageError) else 1
    sys.stderr.flush()
    os._exit(status)


def _run(launch: Launch) -> int:
    if os.isatty(0):
        _sign_in(launch)
    if not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in (os.fstat(0).st_mode, os.fstat(1).st_mode)):
        raise UsageError("stdin and stdout must be pipes; an editor launches this command")

    # Loading leaves nothing to collect, and later collections need not go through what it has made.
    gc.disable()
    from defenseclaw_engine.sandbox.probe import probing_ahead

    # A thread that probes the sandbox or loads the rules then holds up nothing for long.
    sys.setswitchinterval(0.0005)
    with probing_ahead() if launch.mode == "action" else nullcontext():
        import uvloop

        from defenseclaw_guard.startup import serve

        gc.freeze()
        gc.enable()
        return uvloop.new_event_loop().run_until_complete(serve(launch))


def _sign_in(launch: Launch) -> NoReturn:
    """Editors run the entry on a terminal, with extra arguments, for the user to sign in to the agent."""
    import asyncio

    from defenseclaw_engine.launch.drift import check_launch
    from defenseclaw_guard.startup import record_sign_in

    checked = check_launch(launch, extra_args=True)
    # `asyncio.run` would hold Ctrl+C back while the question about an update waits for its answer.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(record_sign_in(launch, checked))
    os.execv(launch.agent_argv[0], launch.agent_argv)
