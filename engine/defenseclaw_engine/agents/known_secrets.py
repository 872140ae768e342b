"""The secrets that an agent is launched with or works beside, which no rule may know by their shape."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from defenseclaw_engine.model.secrets import is_distinctive

_SECRET_NAME = re.compile(
    r"(?i)SECRET|TOKEN(?!S|IZER)|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|WEBHOOK|(?:\A|_)(?:KEY|PASS|PAT|DSN|AUTH|SALT)\Z|_PWD\Z"
)
_PUBLIC_NAME = re.compile(
    r"(?i)PUBLIC|PUBLISHABLE|\AGPG_KEY\Z|\AGIT_CONFIG_KEY|_(?:FILE|PATH|DIR|ID|NAME|TYPE|HEADER|ARN|HELPER|STORE)\Z"
    r"|(?<!WEBHOOK)_(?:URL|URI|ENDPOINT)\Z"
)
_NOT_A_VALUE = re.compile(r"(?i)\A(?:~?/[a-z]+/|\./|\$[{(]|<)|change[_-]?me|\byour[_-]|placeholder|xxxx")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/_-]{20,}={0,2}|[0-9a-f]{32,}")
_ENV_FILE = re.compile(r"(?!.*\.(?:example|sample|template|dist|defaults?|schema|swp)\Z)(?:\.env(?:rc|\..+)?|.+\.env)")
_SKIPPED_FOLDERS = re.compile(r"\..*|node_modules|venv|vendor|target|dist|build|__pycache__")
_MAX_DEPTH, _MAX_ENTRIES = 3, 5000
# Looked for at each request, since a command may have just made one.
USUAL_ENV_FILES = (".env", ".env.local")


def secrets_among(variables: Mapping[str, str | None], *, by_shape_too: bool = False) -> set[str]:
    """A value of several lines may be shown with others around each, so each line counts by itself."""
    found = set()
    for name, value in variables.items():
        is_secret = value and (_SECRET_NAME.search(name) or (by_shape_too and _RANDOM.fullmatch(value)))
        if value and is_secret and not (_PUBLIC_NAME.search(name) or _NOT_A_VALUE.search(value)):
            found |= {line for line in map(str.strip, value.splitlines()) if not line.startswith("-----")}
    return set(filter(is_distinctive, found))


def secrets_in_env_file(text: str) -> set[str]:
    from dotenv.parser import parse_stream

    settings = parse_stream(io.StringIO(text.removeprefix("\ufeff")))
    return {secret for s in settings if s.key for secret in secrets_among({s.key: s.value}, by_shape_too=True)}


def env_files(folder: str) -> list[str]:
    """The nearest first, within a bound that keeps the search to a few milliseconds."""
    entries = islice(_entries(folder), _MAX_ENTRIES)
    return [entry.path for entry in entries if _ENV_FILE.fullmatch(entry.name) and entry.is_file()]


def _entries(top: str) -> Iterator[os.DirEntry[str]]:
    folders = [(top, 1)]
    for folder, depth in folders:
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                yield entry
                if (
                    depth < _MAX_DEPTH
                    and entry.is_dir(follow_symlinks=False)
                    and not _SKIPPED_FOLDERS.fullmatch(entry.name)
                ):
                    folders.append((entry.path, depth + 1))
