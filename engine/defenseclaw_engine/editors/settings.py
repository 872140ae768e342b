"""An editor's settings file, seen as agent entries."""

import functools
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import decode, read_bytes
from defenseclaw_engine.base.json_values import Json, as_object, as_text
from defenseclaw_engine.editors import Editor, shared_entry
from defenseclaw_engine.editors.jsonc import Document, JsoncError, Pointer

_LAUNCH_FIELDS = ("type", "command", "args", "argv", "env")
# Many bindings share one file.
_parse = functools.lru_cache(maxsize=8)(Document)


@dataclass(frozen=True)
class Entry:
    """What an entry launches. Editors drop empty fields and add `type`, and neither changes this."""

    pointer: tuple[str, ...]
    type: str
    # On this machine.
    argv: list[str]
    env: dict[str, str]
    # Of an entry that serves several machines.
    machines: list[shared_entry.MachineLaunch] = field(default_factory=list)

    @property
    def key(self) -> str:
        return self.pointer[-1]


class Settings:
    def __init__(self, path: Path, data: bytes | None) -> None:
        self.path = path
        self.exists = data is not None
        with self.naming_the_file():
            self.document = _parse(decode(data or b"", path))

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except JsoncError as error:
            raise DefenseClawError(f"{self.path}:{error}") from None

    def entry(self, pointer: Pointer) -> Entry | None:
        fields = self.document.get(pointer)
        return entry_from(pointer, fields) if isinstance(fields, dict) else None

    def entries(self, editor: Editor) -> list[Entry]:
        sections = editor.sections(self.document.value)
        pointers = [(*section, key) for section in sections for key in as_object(self.document.get(section))]
        if self.document.repeats_a_key:
            # Which of two equal keys an editor obeys is anyone's guess, so one on the way to an entry is an error.
            for pointer in [*sections, *pointers, *[(*at, name) for at in pointers for name in _LAUNCH_FIELDS]]:
                self.source(pointer)
        return [entry for pointer in pointers if (entry := self.entry(pointer))]

    def set(self, pointer: Pointer, value: Any) -> None:
        with self.naming_the_file():
            self.document = self.document.set(pointer, value)

    def source(self, pointer: Pointer) -> str | None:
        with self.naming_the_file():
            return self.document.source(pointer)

    def set_source(self, pointer: Pointer, source: str | None) -> None:
        """None deletes: with the empty pointer, the file itself."""
        with self.naming_the_file():
            self.document = self.document.set_source(pointer, source) if pointer else Document(source or "")
        if not pointer and source is None:
            self.exists = False

    def to_bytes(self) -> bytes | None:
        return self.document.text.encode() if self.exists or self.document.text else None


def entry_from(pointer: Pointer, fields: Json) -> Entry:
    command = as_text(fields.get("command"))
    argv = _words(fields.get("argv")) or ([command, *_words(fields.get("args"))] if command else [])
    env = {name: str(value) for name, value in as_object(fields.get("env")).items()}
    if machines := shared_entry.split(argv):
        argv = shared_entry.local(machines).argv
    return Entry(tuple(pointer), as_text(fields.get("type")) or "custom", argv, env, machines)


def read_object(path: Path) -> Json:
    """A JSON file that an editor keeps for itself. Empty if it is missing or damaged."""
    with suppress(DefenseClawError, ValueError, RecursionError):
        return as_object(json.loads(read_bytes(path) or b"{}"))
    return {}


def _words(value: object) -> list[str]:
    return [str(word) for word in value] if isinstance(value, list) else []
