"""Gemini, also inside Code Assist's envelope. A call comes whole, and often has no id, so its name stands in."""

import re
from collections.abc import Iterator

from defenseclaw_engine.base.json_values import Json, as_number, as_object, as_text, objects_in
from defenseclaw_engine.model.metering import Tokens
from defenseclaw_engine.providers.format import Slot

PATH = re.compile(r":(?:generateContent|streamGenerateContent|countTokens)\Z")
# Google's SDKs take a comment for the start of an error.
KEEP_ALIVE = b""


def _slots(item: Json, part_name: str, field: str) -> Iterator[Slot]:
    for part in objects_in(item.get("parts")):
        if holder := as_object(part.get(part_name)):
            yield Slot(holder, field, as_text(holder.get("name")), as_text(holder.get("name")))


def calls_in_item(item: Json) -> Iterator[Slot]:
    return _slots(item, "functionCall", "args")


def results_in_item(item: Json) -> Iterator[Slot]:
    return _slots(item, "functionResponse", "response")


def calls_in_event(event: Json) -> Iterator[Slot]:
    for candidate in objects_in(_response(event).get("candidates")):
        yield from calls_in_item(as_object(candidate.get("content")))


def ends_calls(event: Json) -> bool:
    return True


def report_in(event: Json) -> tuple[object, object]:
    return _response(event).get("modelVersion"), _response(event).get("usageMetadata")


def tokens_in(usage: Json) -> Tokens:
    names = "prompt", "toolUsePrompt", "candidates", "thoughts", "cachedContent"
    prompt, tools, answer, thoughts, read = (as_number(usage.get(f"{name}TokenCount")) for name in names)
    return max(prompt + tools - read, 0), answer + thoughts, read, 0


def _response(event: Json) -> Json:
    return as_object(event.get("response")) or event
