import asyncio
import os
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.install import build_wheel
from tests.support.office import company_proxy, machine
from tests.support.office.developer import Developer
from tests.support.office.forge import Forge, sshd
from tests.support.office.machine import FAR, NEAR, Authority
from tests.support.office.web import Web


@pytest.fixture(scope="session", autouse=True)
def office(tmp_path_factory):
    # It mounts over system folders and ends a user's processes, which only private namespaces make harmless.
    if os.getppid() != 1 or "WORKING_DAY_UV" not in os.environ:
        pytest.fail("run these with tests/working_day/run, which makes the namespaces that they need")
    own_temp = tmp_path_factory.getbasetemp()
    machine.furnish()
    own_temp.mkdir(parents=True, exist_ok=True)
    commands = machine.install_product(build_wheel(machine.WORLD / "wheel"))
    company, public = Authority("company", NEAR, FAR), Authority("public", FAR)
    machine.append(machine.SYSTEM_TRUST, company.certificate.read_text())
    web, proxy = Web(), company_proxy.CompanyProxy(company, public)
    loop = asyncio.new_event_loop()
    loop.run_until_complete(web.start({80: None, 443: company.serving(), company_proxy.FAR_TLS_PORT: public.serving()}))
    loop.run_until_complete(proxy.start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    with sshd():
        yield SimpleNamespace(commands=commands, web=web, proxy=proxy)


@pytest.fixture(params=["agent", "editor"])
def dev(request, office, rule_cache):
    """The parameter says who runs the commands."""
    office.web.requests.clear(), office.proxy.carried.clear()
    with closing(Developer(office.commands, rule_cache, request.param)) as developer:
        yield developer


@pytest.fixture
def forge():
    return Forge()


@pytest.fixture
def behind_proxy(dev):
    dev.env |= {"HTTPS_PROXY": company_proxy.URL, "HTTP_PROXY": company_proxy.URL, "NO_PROXY": f"localhost,.{NEAR}"}


@pytest.fixture(params=["direct", "proxied"])
def domain(request, office, dev):
    """Of the HTTP hosts: one that the machine reaches itself, or one that only the company's proxy does."""
    if request.param == "proxied":
        request.getfixturevalue("behind_proxy")
    return FAR if request.param == "proxied" else NEAR
