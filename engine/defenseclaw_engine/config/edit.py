"""Changes config.yaml and keeps the user's comments, order and layout."""

import io
import re
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import decode
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.base.yaml_file import YamlFile
from defenseclaw_engine.config.load import parse_config
from defenseclaw_engine.config.models import CONFIG_VERSION, Config

_BOM = "\ufeff"
_NESTED_KEY = re.compile(r"^[^\s#].*:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*( +)[^\s#-]", re.MULTILINE)
_FIRST_ITEM = re.compile(r"^( *)[^\s#-].*:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*( *)- ", re.MULTILINE)


def config_in(draft: Draft) -> Config:
    return parse_config(draft.read(draft.data_dir.config), draft.data_dir.config)


def own_value(draft: Draft, *keys: str) -> Any:
    """What config.yaml itself has there, without what it includes."""
    return YamlFile(draft.read(draft.data_dir.config) or b"", draft.data_dir.config).at(keys)


def add_values(draft: Draft, keys: tuple[str, ...], values: list[Any]) -> Config:
    return set_values(draft, {keys: (own_value(draft, *keys) or []) + values}) if values else config_in(draft)


def set_values(draft: Draft, changes: dict[tuple[str, ...], Any]) -> Config:
    """Set each path to its value, or delete it for None. The result is validated before anything is written."""
    path = draft.data_dir.config
    original = decode(draft.read(path) or b"", path)
    text = original.removeprefix(_BOM).replace("\r\n", "\n")
    yaml = _yaml_like(text)
    try:
        root = yaml.load(text)
    except YAMLError as error:
        raise DefenseClawError(f"{path} cannot be edited: {' '.join(str(error).split())}") from None
    preamble = ""
    if root is None:
        root, preamble = CommentedMap(config_version=CONFIG_VERSION), text.rstrip("\n") + "\n" * bool(text.strip())
        yaml.explicit_start = False

    if any([_set(root, keys, value) for keys, value in changes.items()]):  # noqa: C419 - every change must be made
        stream = io.StringIO()
        yaml.dump(root, stream)
        if yaml.explicit_start:
            preamble = text[: text.index("---\n")]
        edited = (preamble + stream.getvalue()).replace("\n", "\r\n" if "\r\n" in original else "\n")
        draft.write(path, (_BOM * original.startswith(_BOM) + edited).encode())
    return config_in(draft)


def _yaml_like(text: str) -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.explicit_start = bool(re.match(r"(?:[ \t]*(?:#.*)?\n)*---\n", text))
    indent = len(nested[1]) if (nested := _NESTED_KEY.search(text)) else 2
    offset = max(len(item[2]) - len(item[1]), 0) if (item := _FIRST_ITEM.search(text)) else indent
    yaml.indent(mapping=indent, sequence=offset + 2, offset=offset)
    return yaml


def _set(root: CommentedMap, keys: Sequence[str], value: Any) -> bool:
    current: Any = root
    for key in keys:
        current = current.get(key) if isinstance(current, dict) else None
    if current == value:
        return False
    node = root
    for key in keys[:-1]:
        child = node.get(key)
        # A section that is shared through an anchor gets its own copy, so that the change stays here.
        if not child or child.anchor.value or key not in dict(node.non_merged_items()):
            node[key] = CommentedMap(child or {})
        node = node[key]
    if value is None:
        del node[keys[-1]]
    elif isinstance(current, list) and current and isinstance(value, list) and value[: len(current)] == current:
        # Adding to a list keeps the comments in it.
        current.extend(value[len(current) :])
    else:
        node[keys[-1]] = value
    return True
