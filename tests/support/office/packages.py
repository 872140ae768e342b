"""One small package, `greeter`, for npm and for Python. Each has a library and a command."""

import io
import json
import tarfile
import zipfile

GREETING = "hello from the registry"
MANIFEST = {"name": "greeter", "version": "1.0.0", "bin": {"greeter": "cli.js"}}
WHEEL_NAME = "greeter-1.0.0-py3-none-any.whl"


def npm_tarball():
    files = {
        "package.json": json.dumps(MANIFEST),
        "index.js": f"module.exports = {GREETING!r}",
        "cli.js": "#!/usr/bin/env node\nconsole.log(require('./index.js'))",
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def wheel():
    about = "greeter-1.0.0.dist-info"
    files = {
        "greeter.py": f"def main():\n    print({GREETING!r})\n",
        f"{about}/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/entry_points.txt": "[console_scripts]\ngreeter = greeter:main\n",
    }
    files[f"{about}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{about}/RECORD"])
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()
