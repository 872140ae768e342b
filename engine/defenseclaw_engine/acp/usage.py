"""What agents report about their model and what a turn used."""

from defenseclaw_engine.base.json_values import Json, as_number, as_object, as_text, objects_in
from defenseclaw_engine.model.metering import Tokens

_TIERS = ("inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens", "thoughtTokens", "totalTokens")


def model_in(stated: Json) -> str:
    """From a session's opening, or from a change to its options."""
    options = (
        option
        for option in objects_in(stated.get("configOptions"))
        if "model" in (option.get("category"), option.get("id"))
    )
    return as_text(next(options, {}).get("currentValue") or as_object(stated.get("models")).get("currentModelId"))


def tokens_in(result: Json) -> Tokens:
    """Fresh input, output, cache read and cache write. The total tells whether an agent's tiers overlap."""
    usage = as_object(result.get("usage"))
    fresh, output, read, written, thought, total = (as_number(usage.get(tier)) for tier in _TIERS)
    if read + written and total in (fresh + output, fresh + output + thought):
        fresh = max(fresh - read - written, 0)
    if not total or total >= fresh + output + read + written + thought:
        output += thought
    return (fresh, output, read, written) if fresh + output + read + written else (total, 0, 0, 0)


def dollars_in(update: Json) -> float:
    """The session's cost so far, from a `usage_update`."""
    cost = as_object(update.get("cost"))
    return as_number(cost.get("amount")) if as_text(cost.get("currency")).upper() == "USD" else 0.0
