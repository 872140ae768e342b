"""A model's answer in each format: as the events of a stream, or whole."""

import json
from typing import NamedTuple


class Answer(NamedTuple):
    text: str = "Working on it."
    # Each is a tool's name and its input.
    calls: tuple = ()
    model: str = "claude-sonnet-4-6"
    # Fresh input, output, and input that was read from a cache.
    usage: tuple = (10, 5, 0)
    # Where a call's input is cut into fragments; by default, every few characters.
    cuts: tuple | None = None
    step: int = 0

    def fragments(self, given):
        text = given if type(given) is str else json.dumps(given)
        cuts = sorted(self.cuts) if self.cuts is not None else range(11, len(text), 11)
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]

    @property
    def numbered_calls(self):
        return [(index, f"call_{self.step}_{index}", *call) for index, call in enumerate(self.calls)]


def openai_chat(answer, is_stream):
    fresh, output, cached = answer.usage
    usage = {"prompt_tokens": fresh + cached, "completion_tokens": output, "total_tokens": sum(answer.usage)}
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    base, finish = {"id": "m", "created": 0, "model": answer.model}, "tool_calls" if answer.calls else "stop"
    message, deltas = {"role": "assistant", "content": answer.text}, [{"role": "assistant", "content": answer.text}]
    for index, id, name, given in answer.numbered_calls:
        call = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
        deltas += [{"tool_calls": [call]}]
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": f}}]} for f in answer.fragments(given)]
        message.setdefault("tool_calls", []).append(call | {"function": {"name": name, "arguments": json.dumps(given)}})
    if not is_stream:
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return base | {"object": "chat.completion", "usage": usage, "choices": [choice]}
    base["object"] = "chat.completion.chunk"
    events = [
        base | {"choices": [{"index": 0, "delta": d, "finish_reason": None if d else finish}]} for d in [*deltas, {}]
    ]
    return [*events[:-1], events[-1] | {"usage": usage}, "[DONE]"]


def openai_responses(answer, is_stream):
    fresh, output, cached = answer.usage
    usage = {"input_tokens": fresh + cached, "output_tokens": output, "total_tokens": sum(answer.usage)}
    usage |= {"input_tokens_details": {"cached_tokens": cached}, "output_tokens_details": {"reasoning_tokens": 0}}
    part, at = {"type": "output_text", "text": answer.text, "annotations": []}, {"output_index": 0, "content_index": 0}
    items = [{"type": "message", "id": f"msg_{answer.step}", "role": "assistant", "content": [part]}]
    response = {"id": f"resp_{answer.step}", "object": "response", "model": answer.model, "output": []}
    events = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": items[0] | {"content": []}},
        {"type": "response.content_part.added", **at, "part": part | {"text": ""}},
        {"type": "response.output_text.delta", **at, "item_id": items[0]["id"], "delta": answer.text, "logprobs": []},
        {"type": "response.output_item.done", "output_index": 0, "item": items[0]},
    ]
    for index, id, name, given in answer.numbered_calls:
        kind, field = ("custom_tool_call", "input") if type(given) is str else ("function_call", "arguments")
        whole, at = "".join(answer.fragments(given)), {"output_index": index + 1, "item_id": f"item_{id}"}
        items.append({"type": kind, "id": at["item_id"], "call_id": id, "name": name, field: whole})
        events += [{"type": "response.output_item.added", **at, "item": items[-1] | {field: ""}}]
        events += [{"type": f"response.{kind}_{field}.delta", **at, "delta": f} for f in answer.fragments(given)]
        events += [{"type": f"response.{kind}_{field}.done", **at, field: whole}]
        events += [{"type": "response.output_item.done", **at, "item": items[-1]}]
    response = response | {"output": items, "usage": usage, "status": "completed"}
    events.append({"type": "response.completed", "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(events)] if is_stream else response


def anthropic(answer, is_stream):
    fresh, output, cached = answer.usage
    usage = {"input_tokens": fresh, "output_tokens": output, "cache_read_input_tokens": cached}
    message = {"type": "message", "id": f"msg_{answer.step}", "role": "assistant", "model": answer.model}
    stop = {"stop_reason": "tool_use" if answer.calls else "end_turn"}
    blocks = [{"type": "text", "text": answer.text}]
    blocks += [
        {"type": "tool_use", "id": id, "name": name, "input": given} for _, id, name, given in answer.numbered_calls
    ]
    if not is_stream:
        return message | stop | {"content": blocks, "usage": usage}
    events = [{"type": "message_start", "message": message | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, block in enumerate(blocks):
        if "input" in block:
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": f} for f in answer.fragments(block["input"])]
        else:
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
        events += [{"type": "content_block_start", "index": index, "content_block": block | empty}]
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events += [{"type": "content_block_stop", "index": index}]
    return [
        *events,
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]


def gemini(answer, is_stream):
    fresh, output, cached = answer.usage
    usage = {"promptTokenCount": fresh + cached, "candidatesTokenCount": output, "cachedContentTokenCount": cached}
    parts = [{"text": answer.text}, *({"functionCall": {"name": name, "args": given}} for name, given in answer.calls)]
    groups = [[part] for part in parts] if is_stream else [parts]
    events = [{"candidates": [{"content": {"role": "model", "parts": group}}]} for group in groups]
    events[-1]["candidates"][0]["finishReason"] = "STOP"
    events[-1] |= {"usageMetadata": usage | {"totalTokenCount": sum(answer.usage)}, "modelVersion": answer.model}
    return events if is_stream else events[0]


def format_at(path):
    endings = {
        "/chat/completions": openai_chat,
        "/responses": openai_responses,
        "/messages": anthropic,
        "Content": gemini,
    }
    return next((format for ending, format in endings.items() if path.partition("?")[0].endswith(ending)), None)


def as_stream(events, line_end="\n"):
    """The bytes of each event."""
    named = ((f"event: {e['type']}\n" if "type" in e else "", e if type(e) is str else json.dumps(e)) for e in events)
    return [f"{name}data: {data}\n\n".replace("\n", line_end).encode() for name, data in named]
