"""Lets an agent edit a file whose secrets it has never seen, and keeps markers out of everything else."""

from collections.abc import Iterable

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.frames import Json, to_utf8
from defenseclaw_engine.paths import absolute
from defenseclaw_engine.wire.messages import Ruling, Verdict
from defenseclaw_guard.session import asking
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import Case

_MAX_REMEMBERED_FILES = 256
# The longest private key that a ranged read can start in the middle of.
_CONTEXT_BYTES = 1 << 14
_MISPLACED = Ruling(
    "block",
    "A [REDACTED:…] marker only stands for a secret, and cannot be run or written here. Leave it unchanged in the file "
    "that it came from, or use an environment variable, or ask the user to enter the value.",
    "GUARD-MARKER",
    "HIGH",
)


def real_path(talk: Conversation, case: Case, path: str) -> str:
    place = case.session.place
    return talk.host.real_paths(absolute(path, place.cwd, place.home))[0]


def text_before_line(talk: Conversation, path: str, line: object) -> bytes:
    """A ranged read may start inside a key, which only the lines above it can show."""
    if type(line) is not int or line < 2:
        return b""
    text = talk.host.read_text(path)
    rest = text.split("\n", min(line - 1, len(text)))[-1]
    return to_utf8(text[: len(text) - len(rest)][-_CONTEXT_BYTES:])


def remember(talk: Conversation, path: str, hidden: dict[str, str]) -> None:
    """The editor's buffer may hold a secret that is not on disk yet."""
    talk.hidden[path] = talk.hidden.pop(path, {}) | hidden
    if len(talk.hidden) > _MAX_REMEMBERED_FILES:
        del talk.hidden[next(iter(talk.hidden))]


def markers_in(talk: Conversation, fields: Json) -> set[str]:
    strings = texts.collect(fields, texts.VERBATIM)["verbatim"]
    return {marker for string in strings if "[REDACTED:" in string for marker in talk.markers.ours_in(string)}


def resolve(talk: Conversation, case: Case, markers: set[str], paths: Iterable[str]) -> Task[dict[str, str] | None]:
    """The value of each marker, from the files that are being written. If one has none, the frame is blocked."""
    values: dict[str, str] = {}
    if not (markers and talk.enforcing):
        return values
    for path in (real_path(talk, case, path) for path in paths):
        values |= talk.hidden.get(path, {})
        if not markers <= values.keys():
            values |= yield from _values_on_disk(talk, case, path)
    if markers <= values.keys():
        return values
    verdict = yield from asking.record(case, _MISPLACED, frame_count=1)
    verdict.reason = _MISPLACED.reason
    block(talk, case, verdict)
    return None


def _values_on_disk(talk: Conversation, case: Case, path: str) -> Task[dict[str, str]]:
    text = talk.host.read_text(path)
    question = asking.question_about(case)
    question.texts, question.lookup, question.is_response = [("content", to_utf8(text))], True, True
    verdict: Verdict = yield question
    # A marker that is in the file already is the file's own text.
    already = {marker: marker for marker in talk.markers.ours_in(text)}
    return already | talk.markers.redact(question.texts[0][1], verdict.spans)[1]
