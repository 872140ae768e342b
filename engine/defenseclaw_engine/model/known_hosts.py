"""The packaged lists of hosts, as globs."""

import fnmatch
import functools
import re
import tomllib
from pathlib import Path
from typing import Literal

HostList = Literal["models", "other_models", "sign_in", "code", "packages"]


@functools.cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


@functools.cache
def _matcher(names: tuple[HostList, ...]) -> tuple[set[str], re.Pattern[str]]:
    hosts = {host for name in names for host in _lists()[name].split()}
    return hosts, re.compile("|".join(fnmatch.translate(host) for host in hosts if "*" in host) or "(?!)")


def is_among(host: str, *names: HostList) -> bool:
    exact, globs = _matcher(names)
    return host in exact or bool(globs.match(host))
