"""OpenAI's responses. A stream repeats a call's whole input up to three times after its fragments."""

import re
from collections.abc import Iterator

from defenseclaw_engine.base.json_values import Json, as_number, as_object, as_text, objects_in
from defenseclaw_engine.model.metering import Tokens
from defenseclaw_engine.providers.format import Slot

PATH = re.compile(r"/responses(?:/compact|/input_tokens)?\Z")
KEEP_ALIVE = b":\n"
_INPUT_OF_ITEM = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
}
_INPUT_OF_EVENT = {"response.function_call_arguments": "arguments", "response.custom_tool_call_input": "input"}


def calls_in_item(item: Json, position: object = None) -> Iterator[Slot]:
    if field := _INPUT_OF_ITEM.get(kind := as_text(item.get("type"))):
        name = as_text(item.get("name")) or kind.removesuffix("_call")
        yield Slot(item, field, as_text(item.get("call_id")), name, position)


def results_in_item(item: Json) -> list[Slot]:
    is_result = as_text(item.get("type")).endswith("_call_output")
    return [Slot(item, "output", as_text(item.get("call_id")))] if is_result else []


def calls_in_event(event: Json) -> Iterator[Slot]:
    about, _, step = as_text(event.get("type")).rpartition(".")
    if field := _INPUT_OF_EVENT.get(about):
        is_fragment = step == "delta"
        yield Slot(
            event, "delta" if is_fragment else field, position=event.get("output_index"), is_fragment=is_fragment
        )
    yield from calls_in_item(as_object(event.get("item")), event.get("output_index"))
    for position, item in enumerate(objects_in(_response(event).get("output"))):
        yield from calls_in_item(item, position)


def ends_calls(event: Json) -> bool:
    return event.get("type") == "response.output_item.done" or "response" in event


def report_in(event: Json) -> tuple[object, object]:
    return _response(event).get("model"), _response(event).get("usage")


def tokens_in(usage: Json) -> Tokens:
    details = as_object(usage.get("input_tokens_details"))
    read, written = as_number(details.get("cached_tokens")), as_number(details.get("cache_write_tokens"))
    fresh = max(as_number(usage.get("input_tokens")) - read - written, 0)
    return fresh, as_number(usage.get("output_tokens")), read, written


def _response(event: Json) -> Json:
    return as_object(event.get("response")) or event
