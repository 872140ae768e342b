"""The services behind `gateway.notify.urls`. A URL holds a token, so no error here quotes it or the library's words."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.load import load_files

if TYPE_CHECKING:
    from apprise import AppriseAsset, NotifyBase

# Takes the title and the body.
Send = Callable[[str, str], None]

_NEEDS_EXTRA = "this needs the `notify` extra; in a checkout, run `uv tool install --force '.[notify]'`"
_SECONDS = 30
_STATUS = re.compile(r"error=(\d{3})\b")


class NotSent(DefenseClawError):
    def __init__(self, problem: str, *, may_pass: bool = True) -> None:
        super().__init__(problem)
        self.may_pass = may_pass


def name_of(index: int, url: str) -> str:
    """Even the host can be the secret part."""
    return f"URL {index + 1} ({url.partition(':')[0].lower()})"


def sender_for(url: str) -> Send:
    """Contacts nothing."""
    try:
        if url.lower() == "desktop://":
            from defenseclaw_engine.notify.desktop import show

            return partial(_send_to_desktop, show)
        return partial(_send, _service(url))
    except ImportError:
        raise NotSent(_NEEDS_EXTRA) from None


def open_endpoint(data_dir: DataDir, index: int, url: str) -> Send:
    """A URL that cannot be used is an error at its line of the config."""
    try:
        return sender_for(url)
    except NotSent as error:
        problem = str(error)
    fault = DefenseClawError(f"{name_of(index, url)}: {problem}")
    # The files may have been edited since they were loaded.
    with suppress(DefenseClawError, IndexError):
        if (files := load_files(data_dir)).config.gateway.notify.urls[index] == url:
            fault = files.fault(("gateway", "notify", "urls", index), problem)
    raise fault


def url_problems(data_dir: DataDir, urls: tuple[str, ...]) -> list[str]:
    problems = []
    for index, url in enumerate(urls):
        try:
            open_endpoint(data_dir, index, url)
        except DefenseClawError as error:
            problems.append(str(error))
    return problems


def _service(url: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    # A redirect would turn the POST into a GET, and pass for a delivery.
    asset = AppriseAsset(app_id="DefenseClaw", image_url_mask="", image_url_logo="", http_redirects=False)
    try:
        service = Apprise.instantiate(url, asset) or _webhook(url, asset)
    except Exception:
        service = None
    if service is None:
        raise NotSent("no service takes this URL; use desktop://, or check it against Apprise's list of services")
    return service


def _webhook(url: str, asset: "AppriseAsset") -> "NotifyBase | None":
    """An address that is no known service's gets JSON."""
    from apprise import Apprise

    scheme = {"http": "json", "https": "jsons"}.get((parts := urlsplit(url)).scheme)
    if scheme and (service := Apprise.instantiate(f"{scheme}://{parts.netloc}", asset)):
        # As it was written: Apprise would take the query for its own options.
        service.fullpath = parts.path + (parts.query and f"?{parts.query}")
        return service
    return None


def _send(service: "NotifyBase", title: str, body: str) -> None:
    from apprise import Apprise

    result = Apprise(service).notify(body, title, "warning", body_format="text", timeout=_SECONDS)
    if result:
        return
    if found := _STATUS.search(" ".join(entry.message for entry in result.logs())):
        status = int(found[1])
        raise NotSent(f"it answered {status}", may_pass=status >= 500 or status in (408, 429))
    raise NotSent("it could not be reached, or refused the message")


def _send_to_desktop(show: Send, title: str, body: str) -> None:
    try:
        show(title, body)
    except Exception:
        raise NotSent("no desktop session of the gateway's user took it") from None
