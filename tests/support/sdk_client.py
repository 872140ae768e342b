"""sdk_client.py FORMAT URL stream|whole: sends a tool's result with an official SDK, and prints the call that comes back."""

import json
import sys
from pathlib import Path


def openai_chat(url, is_stream, result):
    import openai

    call = {"id": "c", "type": "function", "function": {"name": "read", "arguments": '{"path": ".env"}'}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": result}]
    api = openai.OpenAI(base_url=f"{url}/v1", api_key="made-up").chat.completions
    if is_stream:
        with api.stream(model="m", messages=messages) as stream:
            answer = stream.get_final_completion()
    else:
        answer = api.create(model="m", messages=messages)
    return json.loads(answer.choices[0].message.tool_calls[0].function.arguments)


def openai_responses(url, is_stream, result):
    import openai

    call = {"type": "function_call", "call_id": "c", "name": "read", "arguments": '{"path": ".env"}'}
    history = [call, {"type": "function_call_output", "call_id": "c", "output": result}]
    api = openai.OpenAI(base_url=f"{url}/v1", api_key="made-up").responses
    if not is_stream:
        return json.loads(api.create(model="m", input=history).output[1].arguments)
    with api.stream(model="m", input=history) as stream:
        streamed = "".join(event.delta for event in stream if event.type == "response.function_call_arguments.delta")
        assert streamed == stream.get_final_response().output[1].arguments
    return json.loads(streamed)


def anthropic(url, is_stream, result):
    import anthropic

    messages = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "read", "input": {"path": ".env"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": result}]},
    ]
    api = anthropic.Anthropic(base_url=url, api_key="made-up").messages
    if not is_stream:
        return api.create(model="m", max_tokens=99, messages=messages).content[1].input
    with api.stream(model="m", max_tokens=99, messages=messages) as stream:
        return stream.get_final_message().content[1].input


def gemini(url, is_stream, result):
    from google import genai

    contents = [
        {"role": "model", "parts": [{"function_call": {"name": "read", "args": {"path": ".env"}}}]},
        {"role": "user", "parts": [{"function_response": {"name": "read", "response": {"output": result}}}]},
    ]
    client = genai.Client(api_key="made-up", http_options={"base_url": url})
    if not is_stream:
        return client.models.generate_content(model="m", contents=contents).function_calls[0].args
    return list(client.models.generate_content_stream(model="m", contents=contents))[-1].function_calls[0].args


if __name__ == "__main__":
    format, url, *ways = sys.argv[1:]
    print(json.dumps([globals()[format](url, way == "stream", Path(".env").read_text()) for way in ways]))
