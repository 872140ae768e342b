"""The secrets that an agent is launched with or works beside, which no rule may know by their shape."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from urllib.parse import unquote

from defenseclaw_engine.model.secrets import is_distinctive

_SECRET_WORD = r"SECRET|TOKEN|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|KEY|MNEMONIC|WEBHOOK(?:_URL)?"
_SECRET_NAME = re.compile(
    rf"(?i)(?:{_SECRET_WORD}|(?<!BY)(?<!COM)PASS|_(?:PWD?|PAT|DSN|AUTH|SALT))(?:_?V?\d+|_(?:PROD\w*|DEV|TEST|STAGING|OLD|NEW|BASE|B(?:ASE)?64))*\Z"
)
_HINTS_AT_SECRET = re.compile(rf"(?i){_SECRET_WORD}")
_PUBLIC_NAME = re.compile(
    r"(?i)PUBLIC|PUBLISHABLE|\AGPG_KEY\Z|\AGIT_CONFIG_KEY|(?:\A|_)(?:ID|VERSION|RELEASE|COMMIT|REVISION|SHA\d*|DIGEST)\Z"
)
_PLACEHOLDER = re.compile(r"(?i)\A(?:\$[{(].*|<.*>)\Z|change[_-]?me|\byour[_-]|placeholder|xxxx")
_PATH = re.compile(r"(?:~|\.{0,2})(?:/[a-z._][\w.@-]*)+/?|[\w.-]+\.(?:json|pem|key|pub|txt)")
# With letter case or digits changing too often for words.
_RANDOM = re.compile(r"(?=(?>[A-Za-z0-9+/]*?(?:[a-z][A-Z\d]|\d[A-Za-z])){5})[A-Za-z0-9+]{16,}|[0-9a-f]{32,}")
_INNER_PASSWORD = re.compile(r"(?i)://[^/:@\s]*:([^/\s]+)@|\b(?:password|pwd)=([^;&\s]+)")
_COMMENTED_OUT = re.compile(r"^[ \t]*#[ \t]*(?=(?:export )?[A-Z_0-9]+=)", re.MULTILINE)
_ENV_FILE = re.compile(r"(?!.*\.(?:example|sample|template|dist|defaults?|schema|swp)\Z)(?:\.env(?:rc|\..+)?|.+\.env)")
_SKIPPED_FOLDERS = re.compile(r"\..*|node_modules|venv|vendor|target|dist|build|__pycache__")
_MAX_DEPTH, _MAX_ENTRIES, _MAX_CHARACTERS = 3, 5000, 512


def secrets_among(variables: Mapping[str, str | None], *, by_shape_too: bool = False) -> set[str]:
    found = {secret for name, value in variables.items() for secret in _secrets_in(name, value or "", by_shape_too)}
    return {secret for secret in found if is_distinctive(secret) and not _PLACEHOLDER.search(secret)}


def _secrets_in(name: str, value: str, by_shape_too: bool) -> Iterator[str]:
    for spelled in filter(None, chain.from_iterable(_INNER_PASSWORD.findall(value[:_MAX_CHARACTERS]))):
        yield from (spelled, unquote(spelled))
    if _PUBLIC_NAME.search(name):
        return
    if _SECRET_NAME.search(name) and not _PATH.fullmatch(value):
        # A value of several lines may be shown with other text around each.
        yield from (line for line in map(str.strip, value.splitlines()) if not line.startswith("-----"))
    elif (by_shape_too or _HINTS_AT_SECRET.search(name)) and (runs := _RANDOM.findall(value[:_MAX_CHARACTERS])):
        yield from [value] if re.fullmatch(r"[\w+/=-]+", value) else runs


def secrets_in_env_file(text: str) -> set[str]:
    from dotenv.parser import parse_stream

    settings = parse_stream(io.StringIO(_COMMENTED_OUT.sub("", text.removeprefix("\ufeff"))))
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
