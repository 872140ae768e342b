"""OpenAI's chat completions, which most other providers also offer."""

import re
from collections.abc import Iterator

from defenseclaw_engine.base.json_values import Json, as_number, as_object, as_text, objects_in
from defenseclaw_engine.model.metering import Tokens
from defenseclaw_engine.providers.format import Slot

PATH = re.compile(r"/chat/completions\Z")
KEEP_ALIVE = b":\n"


def calls_in_item(item: Json, choice: object = None, *, is_delta: bool = False) -> Iterator[Slot]:
    older = [{"function": item["function_call"]}] if item.get("function_call") else []
    for call in objects_in(item.get("tool_calls")) + older:
        tool, field = (
            (as_object(call["custom"]), "input")
            if call.get("custom")
            else (as_object(call.get("function")), "arguments")
        )
        is_fragment = is_delta and type(tool.get(field)) is not dict
        yield Slot(
            tool, field, as_text(call.get("id")), as_text(tool.get("name")), (choice, call.get("index")), is_fragment
        )


def results_in_item(item: Json) -> list[Slot]:
    return (
        [Slot(item, "content", as_text(item.get("tool_call_id")))] if item.get("role") in ("tool", "function") else []
    )


def calls_in_event(event: Json) -> Iterator[Slot]:
    for choice in objects_in(event.get("choices")):
        yield from calls_in_item(as_object(choice.get("delta")), choice.get("index"), is_delta=True)
        yield from calls_in_item(as_object(choice.get("message")), choice.get("index"))


def ends_calls(event: Json) -> bool:
    return any(choice.get("finish_reason") for choice in objects_in(event.get("choices")))


def report_in(event: Json) -> tuple[object, object]:
    """Groq and Moonshot have places of their own for a stream's usage."""
    places = event, as_object(event.get("x_groq")), *objects_in(event.get("choices"))
    return event.get("model"), next((place["usage"] for place in places if place.get("usage")), None)


def tokens_in(usage: Json) -> Tokens:
    sent, details = as_number(usage.get("prompt_tokens")), as_object(usage.get("prompt_tokens_details"))
    read = as_number(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens"))
    written = as_number(details.get("cache_write_tokens"))
    # Some providers count reasoning only in the total.
    output = max(as_number(usage.get("completion_tokens")), as_number(usage.get("total_tokens")) - sent)
    return max(sent - read - written, 0), output, read, written
