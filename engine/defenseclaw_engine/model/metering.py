"""What a turn has used, as a guard reports it."""

from typing import Literal

import msgspec


class Metering(msgspec.Struct, array_like=True, gc=False):
    """A turn's totals so far, never its increments, so that asking twice counts once."""

    step: Literal["reserve", "report", "settle", "void"]
    turn: str
    model: str
    # Fresh input, output, cache read and cache write.
    tokens: tuple[float, float, float, float]
    cost_usd: float = 0
    tool_calls: int = 0
    elapsed_ms: float = 0
    estimated: bool = False
    # The turn has been told that it is over budget, and need not be again.
    is_stopped: bool = False
