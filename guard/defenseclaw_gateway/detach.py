"""Runs the gateway in the background, and tells its starter through a pipe when it is ready or why it is not."""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path


def main() -> None:
    # The starter may be a guard, and the gateway must not end with that guard's process tree.
    if os.fork():
        os._exit(0)
    # Until the service has loaded, which leaves nothing to collect.
    gc.disable()
    from defenseclaw_engine.base.data_dir import DataDir
    from defenseclaw_engine.base.errors import DefenseClawError
    from defenseclaw_engine.launch import daemon
    from defenseclaw_gateway.service import run

    with open(int(sys.argv[2]), "wb", buffering=0) as starter:

        def report(message: bytes) -> None:
            if not starter.closed:
                with starter, suppress(BrokenPipeError):
                    starter.write(message)

        try:
            run(DataDir(Path(sys.argv[1])), lambda _: report(daemon.READY))
        except (DefenseClawError, OSError) as error:
            report(os.fsencode(str(error)))
            sys.exit(str(error))


if __name__ == "__main__":
    main()
