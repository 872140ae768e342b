"""Service definitions that keep the gateway running."""

import plistlib
import re

from defenseclaw_engine.base.data_dir import DataDir

_SYSTEMD = """\
[Unit]
Description=DefenseClaw ACP gateway

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=1
UMask=0077
NoNewPrivileges=yes

[Install]
WantedBy={target}
"""


def systemd(argv: list[str], *, system_wide: bool) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})
    command = " ".join(word if re.fullmatch(r"[\w./-]+", word) else f'"{word.translate(escapes)}"' for word in argv)
    return _SYSTEMD.format(command=command, target="multi-user.target" if system_wide else "default.target")


def launchd(argv: list[str], data_dir: DataDir) -> str:
    job = {
        "Label": "defenseclaw.gateway",
        "ProgramArguments": argv,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "Umask": 0o077,
        "StandardErrorPath": str(data_dir.gateway_log),
    }
    return plistlib.dumps(job).decode()
