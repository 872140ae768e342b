"""Lets an agent edit a file whose secrets it has never seen. No route may leave a marker where a secret was.

It works in observe mode too, since a thread that was begun in action mode still has markers in its history.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.acp.intent import intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, dumps
from defenseclaw_engine.model.intent import Edit, Intent
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_guard.session import gate, judging, redaction, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.lanes import Task

_MAX_FILES = 256
_MAX_CHARACTERS = 32 << 20
_MAX_WORDS = 200
_WORD = re.compile(r"""[^\s"'`<>|;&()=]+""")
_MISPLACED = (
    "A [REDACTED:…] marker only stands for a secret, and cannot be run or written here. Leave it unchanged in the file "
    "that it came from, or use an environment variable, or ask the user to enter the value."
)
_DAMAGED = (
    "This would replace a secret with a [REDACTED:…] marker that is miscopied or out of date, and the secret would be "
    "lost. Read the file again and copy the marker exactly. To remove the secret on purpose, use another placeholder."
)


@dataclass
class SecretFile:
    # The value behind each of its markers.
    values: dict[str, str] = field(default_factory=dict)
    # As it last was on disk with its secrets in place.
    text: str = ""
    stamp: object = None
    # Secrets that were read from it since. The editor's buffer may hold one that is not on disk yet.
    shown: set[str] = field(default_factory=set)
    # The agent has said that it will write a marker there, so a bare one that turns up is not the user's own.
    expects_marker: bool = False

    def spelling_of(self, marker: str, value: str) -> str:
        """As this file holds the secret, which JSON escapes. Empty if it never came from here."""
        spellings = value, json.dumps(value)[1:-1], dumps(value)[1:-1], marker
        return next((spelling for spelling in spellings if spelling in self.text), self.values.get(marker, ""))

    def unmasked(self, text: str, mask: str) -> str:
        """A mask stands for the secret that the same words precede in this file."""
        starts = [
            (line.partition(v)[0].lstrip(), v)
            for v in self.values.values()
            for line in self.text.splitlines()
            if v in line
        ]
        for before, value in starts:
            if before and self.text.count(before) == 1:
                text = text.replace(before + mask, before + value)
        return text

    def lost_to_a_marker(self, restored: str, look_alike: re.Pattern[str]) -> set[str]:
        """The secrets that this text lacks, if it has gained what looks like a marker."""
        if not Counter(look_alike.findall(restored)) - Counter(look_alike.findall(self.text)):
            return set()
        return {v for v in self.values.values() if restored.count(v) < max(self.text.count(v), v in self.shown)}

    def mended(self, written: str, look_alike: re.Pattern[str]) -> str:
        """Each marker becomes its secret, and so does a damaged one that stands where a lost secret stood."""
        text = redaction.restore(written, self.values)
        for value in self.lost_to_a_marker(text, look_alike):
            for line in self.text.splitlines():
                if (before := line.partition(value)[0]) != line and self.text.count(before or "\n") == 1:
                    found = re.search(f"^{re.escape(before)}({look_alike.pattern})", text, re.MULTILINE)
                    text = text[: found.start(1)] + value + text[found.end(1) :] if found else text
        return text


class _SecretFiles(dict[str, SecretFile]):
    """By real path, with the one that was used last at the end."""


def _look_at(session: Session, real_path: str) -> SecretFile:
    files, host = session.conversation.states.of(_SecretFiles), session.conversation.host
    files[real_path] = file = files.pop(real_path, None) or SecretFile()
    _repair_file(session, real_path, file)
    if file.stamp is None:
        file.stamp, file.text = host.stamp(real_path), host.read_text(real_path)
    while len(files) > 1 and (len(files) > _MAX_FILES or sum(len(f.text) for f in files.values()) > _MAX_CHARACTERS):
        del files[next(iter(files))]
    return file


def remember(session: Session, path: str, hidden: dict[str, str]) -> None:
    if hidden:
        file = _look_at(session, session.real_path(path))
        file.values |= hidden
        file.shown.update(hidden.values())


def restored(session: Session, path: str, text: str) -> str:
    file = redaction.may_be_in(text) and session.conversation.states.of(_SecretFiles).get(session.real_path(path))
    return redaction.restore(text, file.values) if file else text


def prepare(context: FrameContext, call: Json) -> Task[None]:
    """Note the secrets in the files that an announced tool call is about to write, in case it never asks."""
    if any(map(redaction.may_be_in, texts.strings_in(call.get("rawInput")))):
        intent = intent_of_tool_call(call)
        for file in (yield from load(context.session, intent)).values():
            file.expects_marker = context.conversation.is_enforcing and not intent.commands


def keeps_secrets(context: FrameContext, fields: Mapping[str, Any], intent: Intent, edits: list[Edit]) -> Task[bool]:
    """False if the request was blocked, because it misplaces a marker or would lose a secret."""
    suspects = [string for string in texts.strings_in(dict(fields)) if redaction.may_be_in(string)]
    if not suspects:
        return True
    # A write gets its values back, from us or on disk. What a command or a tool does with a marker is unknown.
    is_write = not intent.commands and context.method != methods.MCP_MESSAGE
    files = yield from load(context.session, intent)
    if reason := objection(context.session, suspects, files, edits, is_write=is_write):
        ruling = Ruling("block", reason, "GUARD-MARKER", "HIGH", applies_in_observe_mode=True)
        yield from gate.apply_ruling(context, ruling)
    return not reason


def objection(
    session: Session, strings: list[str], files: dict[str, SecretFile], edits: list[Edit], *, is_write: bool
) -> str:
    ours = {marker for string in strings for marker in session.conversation.markers.ours_in(string)}
    known = {marker for marker in ours for file in files.values() if marker in file.values or marker in file.text}
    look_alike = redaction.DAMAGED_OR_BARE if session.conversation.is_enforcing else redaction.DAMAGED
    if ours - known or (ours and not is_write):
        return _MISPLACED
    loses = any(_would_lose(files[session.real_path(path)], old, new, look_alike) for path, old, new in edits)
    may_lose = not is_write and any(map(redaction.DAMAGED.search, strings)) and any(f.values for f in files.values())
    return _DAMAGED if loses or may_lose else ""


def repair(session: Session) -> None:
    """Put back the secrets in files that the agent has written by itself."""
    for path, file in session.conversation.states.of(_SecretFiles).items():
        _repair_file(session, path, file)


def _repair_file(session: Session, path: str, file: SecretFile) -> None:
    host = session.conversation.host
    if file.stamp is None or host.stamp(path) == file.stamp:
        return
    file.stamp, written = host.stamp(path), host.read_text(path)
    look_alike = redaction.DAMAGED_OR_BARE if file.expects_marker else redaction.DAMAGED
    mended = file.mended(written, look_alike)
    if (mended != written and not host.write_text(path, mended)) or file.lost_to_a_marker(mended, look_alike):
        session.tell("could not put a secret back", f"{wording.inline_code(path)} has a marker in its place.")
    file.text, file.shown, file.expects_marker = mended, set(), False


def _paths_at_risk(intent: Intent) -> list[str]:
    """For a command, any of its words could be a file that it writes."""
    words = [word for command in intent.commands for word in _WORD.findall(command)]
    ends = dict.fromkeys(words[: _MAX_WORDS // 2] + words[-_MAX_WORDS // 2 :])
    return intent.writes + [f"{intent.cwd}/{word}" if intent.cwd and word[0] not in "/~" else word for word in ends]


def load(session: Session, intent: Intent) -> Task[dict[str, SecretFile]]:
    """The files that a call may write, by real path."""
    files, host, known = {}, session.conversation.host, session.conversation.states.of(_SecretFiles)
    for path in map(session.real_path, _paths_at_risk(intent)):
        files[path] = file = _look_at(session, path) if path in known or host.stamp(path) else SecretFile()
        if file.text:
            file.values |= yield from judging.find_secrets(session, file.text)
    return files


def _would_lose(file: SecretFile, old: str, new: str, look_alike: re.Pattern[str]) -> bool:
    old, new = redaction.restore(old, file.values), redaction.restore(new, file.values)
    return bool(file.lost_to_a_marker(file.text.replace(old, new, 1) if old else new, look_alike))
