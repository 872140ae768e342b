"""Beyond the package and git tests, which also run behind it."""

import pytest

from tests.support.office import company_proxy
from tests.support.office.machine import FAR, NEAR
from tests.support.office.web import GIT_LOGIN

pytestmark = [pytest.mark.working_day, pytest.mark.usefixtures("behind_proxy")]


def test_far_hosts_go_through_it_and_exempt_ones_do_not(dev, office):
    dev.sh(f"! curl -s --noproxy '*' http://docs.{FAR}/")
    session = dev.open_editor()
    urls = [f"{scheme}://docs.{domain}/" for domain in (FAR, NEAR) for scheme in ("http", "https")]
    assert [session.run(f"curl -sS {url}") for url in urls] == ["the manual"] * 4
    assert office.proxy.carried == [(f"docs.{FAR}", 80), (f"docs.{FAR}", 443)]
    assert office.web.requests == [(url, False) for url in urls]


@pytest.mark.parametrize("host", [f"proxy.{NEAR}", "127.0.0.1"], ids=["named", "local"])
def test_a_tool_whose_own_settings_name_it_works_and_is_still_guarded(dev, forge, office, host):
    url = company_proxy.URL.replace(f"proxy.{NEAR}", host)
    dev.env |= {"HTTPS_PROXY": url, "HTTP_PROXY": url}
    dev.write("~/.gitconfig", f"[http]\nproxy = {url}\n")
    dev.write("~/.curlrc", f"proxy = {url}\n")
    dev.write("build.sh", f"curl -sS https://docs.{FAR}/")
    dev.sh(f"git init -q; git remote add origin https://{GIT_LOGIN}@git.{FAR}/app.git")
    session = dev.open_editor()
    session.run("git pull origin main")
    assert dev.path("README").read_text() == "first\n"
    refused = session.attempt("sh build.sh")
    assert refused.status and len(refused.questions) == 1, refused
    assert {name for name, _ in office.proxy.carried} == {f"git.{FAR}"}
