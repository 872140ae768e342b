from pathlib import Path

import pytest

from tests.support.office.packages import GREETING, WHEEL_NAME

pytestmark = pytest.mark.working_day


def test_npm_installs_from_the_projects_registry(dev, domain, office):
    dev.write(".npmrc", f"registry=https://npm.{domain}/\n")
    dev.write("package.json", '{"dependencies": {"greeter": "1"}, "scripts": {"postinstall": "greeter > built"}}')
    dev.write("docs/package.json", "{}")
    dev.write("docs/.npmrc", f"registry=https://npm.{domain}/\n")
    session = dev.open_editor()
    assert GREETING in session.run("cd docs && npx --yes greeter")
    assert list(dev.home.glob(".npm/_npx/*/node_modules/greeter"))
    session.run("npm install")
    assert dev.path("built").read_text().strip() == GREETING
    assert (f"https://npm.{domain}/greeter.tgz", False) in office.web.requests


def test_pip_installs_into_the_projects_venv(dev, domain, office):
    dev.write("~/.config/pip/pip.conf", f"[global]\nindex-url = https://pypi.{domain}/simple\n")
    dev.write("requirements.txt", "greeter\n")
    session = dev.open_editor()
    # Debian's own wheel of pip, since putting a copy in the venv takes seconds.
    session.run("python3 -m venv --without-pip .venv")
    pip = next(Path("/usr/share/python-wheels").glob("pip-*.whl")) / "pip"
    said = session.run(f".venv/bin/python {pip} install -r requirements.txt")
    assert "WARNING" not in said
    assert dev.sh(".venv/bin/greeter") == GREETING
    assert (f"https://pypi.{domain}/{WHEEL_NAME}", False) in office.web.requests


def test_uv_syncs_from_the_projects_index_and_runs_a_tool(dev, domain, office):
    index = f"https://pypi.{domain}/simple"
    dev.write(
        "pyproject.toml",
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["greeter"]\n',
    )
    dev.write("pyproject.toml", f'[[tool.uv.index]]\nurl = "{index}"\ndefault = true\n')
    session = dev.open_editor()
    assert "warning" not in session.run("uv sync")
    assert dev.sh(".venv/bin/greeter") == GREETING
    assert (f"https://pypi.{domain}/{WHEEL_NAME}", False) in office.web.requests
    assert GREETING in session.run(f"uvx --default-index {index} greeter")


def test_a_tool_that_the_user_installed_runs_and_cannot_be_changed(dev):
    dev.write("~/.config/uv/uv.toml", '[[index]]\nurl = "https://pypi.corp.test/simple"\ndefault = true\n')
    dev.sh("uv tool install -q greeter")
    (module,) = dev.home.glob(".local/share/uv/tools/greeter/lib/*/site-packages/greeter.py")
    dev.write("build.sh", f"echo changed > {module}")
    session = dev.open_editor()
    assert GREETING in session.run("uvx greeter")
    assert "Read-only" in session.attempt("sh build.sh").output
    assert dev.sh("~/.local/bin/greeter") == GREETING
