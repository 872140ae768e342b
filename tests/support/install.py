"""A real, non-editable install of the built wheel. Its dependencies are borrowed, so that no network is needed."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build_wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    return next(Path(folder).glob("*.whl"))


def install(wheel, prefix, python=sys.executable, *, copy_dependencies=False):
    """Returns the folder of its commands and its site-packages."""
    subprocess.run([python, "-m", "venv", "--without-pip", prefix], check=True)
    site, own = next(prefix.glob("lib/python*/site-packages")), sysconfig.get_path("purelib")
    if copy_dependencies:
        shutil.copytree(
            own, site, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*defenseclaw*", "*mypy*", "*.pth")
        )
    else:
        (site / "borrowed.pth").write_text(own)
    environment = {"PYTHONPATH": own, "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([prefix / "bin/python", "-m", "installer", wheel], env=environment, check=True)
    return prefix / "bin", site
