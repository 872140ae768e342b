"""What tokens cost, in usertokens."""

import functools
import math
import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from decimal import Decimal
from typing import NamedTuple

from defenseclaw_engine.base.money import USERTOKENS_PER_DOLLAR

DEFAULT_MAX_OUTPUT_TOKENS = 4096
# Leaves room to add up a great many of them in 64 bits.
MAX_COUNT = 10**12
# An unknown model is priced like this one, and the cost is marked as an estimate.
_STAND_IN_MODEL = "claude-sonnet-4-6"
# One request's other counts, by their names in the price list.
Extras = tuple[tuple[str, int], ...]


def require_count(name: str, value: object) -> None:
    if type(value) is not int or not 0 <= value <= MAX_COUNT:
        raise ValueError(f"{name} must be a whole number from 0 to {MAX_COUNT}, not {value!r}")


@dataclass(frozen=True)
class Usage:
    """Four disjoint tiers: `input_tokens` does not include what was read from or written to a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_count(name, value)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(min(sum(tier), MAX_COUNT) for tier in zip(astuple(self), astuple(other), strict=True)))

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens


class Price(NamedTuple):
    cost: int
    estimated: bool


def to_usertokens(dollars: Decimal | float) -> int:
    return math.ceil(Decimal(str(dollars)) * USERTOKENS_PER_DOLLAR)


@functools.lru_cache(maxsize=1024)
def price(model: str, usage: Usage, requests: int = 1, extras: Extras = ()) -> Price:
    """A rate can depend on one request's size, so the usage is spread evenly over `requests`."""
    each, rest = (Usage(*tiers) for tiers in zip(*(divmod(tier, requests) for tier in astuple(usage)), strict=True))
    # Agents write models as `provider/model`, sometimes with a note in brackets.
    bare = re.split(r"[(\[]", model.rpartition("/")[2])[0].strip()
    for name in filter(None, dict.fromkeys([model, bare])):
        with suppress(LookupError):
            total = _dollars_for(name, each, extras) * requests + (_dollars_for(name, rest) if rest.total else 0)
            return Price(max(to_usertokens(total), 1), False)
    return Price(price(_STAND_IN_MODEL, usage, requests, extras).cost, True)


def _dollars_for(model: str, usage: Usage, extras: Extras = ()) -> Decimal:
    # Loading the price list is slow, and a profile with no budget never needs it.
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.total - usage.output_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        **dict(extras),
    )
    return genai_prices.calc_price(counted, model).total_price
