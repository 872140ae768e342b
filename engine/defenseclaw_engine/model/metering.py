"""What a turn has used, as a guard reports it."""

from typing import Literal

import msgspec

# Fresh input, output, cache read and cache write.
Tokens = tuple[float, float, float, float]


class Metering(msgspec.Struct, array_like=True, gc=False):
    """A turn's totals so far, never its increments, so that asking twice counts once."""

    step: Literal["reserve", "report", "settle", "void"]
    turn: str
    model: str
    tokens: Tokens
    cost_usd: float = 0
    tool_calls: int = 0
    elapsed_ms: float = 0
    estimated: bool = False
    # The turn has been told that it is over budget, and need not be again.
    is_stopped: bool = False
    # Where each of a turn's model calls is charged by itself, the rest of the turn is only its tool calls and its time.
    of: Literal["turn", "model_call", "rest_of_turn"] = "turn"
    # How many requests the tokens are spread over, since a price can depend on one request's size.
    requests: int = 1
    # Counts that have a price of their own, such as `web_searches`.
    extras: dict[str, float] = {}
