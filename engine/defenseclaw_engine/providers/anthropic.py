"""Anthropic's messages, also as Vertex AI serves them."""

import re
from collections.abc import Iterator

from defenseclaw_engine.base.json_values import Json, as_number, as_object, as_text, objects_in
from defenseclaw_engine.model.metering import Tokens
from defenseclaw_engine.providers.format import Slot

PATH = re.compile(r"\A(?!.*/threads/).*/messages(?:/count_tokens)?\Z|/anthropic/models/[^/]+:(?:streamR|r)awPredict\Z")
KEEP_ALIVE = b":\n"


def _calls_in(blocks: list[Json], position: object = None) -> Iterator[Slot]:
    for block in blocks:
        if block.get("type") == "tool_use":
            yield Slot(block, "input", as_text(block.get("id")), as_text(block.get("name")), position)


def calls_in_item(item: Json) -> Iterator[Slot]:
    return _calls_in(objects_in(item.get("content")))


def results_in_item(item: Json) -> Iterator[Slot]:
    for block in objects_in(item.get("content")):
        if block.get("type") == "tool_result":
            yield Slot(block, "content", as_text(block.get("tool_use_id")))


def calls_in_event(event: Json) -> Iterator[Slot]:
    """The fragments of a tool that the provider runs follow no named call, and so are left alone."""
    if (delta := as_object(event.get("delta"))).get("type") == "input_json_delta":
        yield Slot(delta, "partial_json", position=event.get("index"), is_fragment=True)
    yield from _calls_in([as_object(event.get("content_block"))], event.get("index"))
    yield from calls_in_item(_message(event))


def ends_calls(event: Json) -> bool:
    return event.get("type") in ("content_block_stop", "message_start", "message_stop", "error")


def report_in(event: Json) -> tuple[object, object]:
    return _message(event).get("model"), _message(event).get("usage")


def tokens_in(usage: Json) -> Tokens:
    names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    # The totals leave out what it took to compact the conversation.
    parts = [usage, *(step for step in objects_in(usage.get("iterations")) if step.get("type") == "compaction")]
    fresh, output, read, written = (sum(as_number(part.get(name)) for part in parts) for name in names)
    return fresh, output, read, written


def extras_in(usage: Json) -> dict[str, float]:
    """What has a price of its own, under the price list's names."""
    extras = {
        "cache_write_1h_tokens": as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"),
        "web_searches": as_object(usage.get("server_tool_use")).get("web_search_requests"),
    }
    return {name: as_number(count) for name, count in extras.items() if as_number(count)}


def _message(event: Json) -> Json:
    return as_object(event.get("message")) or event
