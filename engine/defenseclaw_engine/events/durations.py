"""Spans of time as people type them."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Literal

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.event import now_us

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = re.compile(r"(\d{1,9}(?:\.\d+)?)([smhdw])")
_CLOCK = re.compile(r"(?i)\d\d?(?::\d\d){1,2}(?: ?[ap]m)?|\d\d? ?[ap]m|noon")
_ISO_DAY = re.compile(r"\A\d{4}-(?:0[1-9]|1[0-2])-\d\d (?=\d.*[ap]m)", re.IGNORECASE)
# Day first or month first, or a date that the calendar does not have.
_AMBIGUOUS = re.compile(r"\d[/.]\d|\d-\d|\A-")


def moment_us(text: str, on_day_of_us: int = 0) -> int:
    """`2h` is that long ago, and `yesterday` is its start. Without a zone, a time is local."""
    if text and not _PART.sub("", text.lower()):
        return max(now_us() - int(sum(float(n) * _SECONDS[unit] for n, unit in _PART.findall(text.lower())) * 1e6), 0)
    with suppress(ValueError, OverflowError):
        return int(datetime.fromisoformat(text.upper()).timestamp() * 1e6)
    with suppress(ValueError, OverflowError):
        if (
            not (text.strip().isdigit() or _AMBIGUOUS.search(_ISO_DAY.sub("", text)))
            and len(text) < 60
            and (found := _in_words(text, on_day_of_us))
        ):
            return int(found.timestamp() * 1e6)
    raise DefenseClawError(
        f"'{text}' is not a time; write 30m, 2h, 7d, 10:00, yesterday, \"yesterday 14:00\" or 2027-01-31T09:00"
    )


def _in_words(text: str, on_day_of_us: int) -> datetime | None:
    import dateparser

    now, is_clock = datetime.now(), _CLOCK.fullmatch(text)
    day = datetime.fromtimestamp(on_day_of_us / 1e6) if is_clock and on_day_of_us else now
    base = now if re.search(r"(?i)\b(?:ago|now)\b", text) else datetime.combine(day, time())
    prefers: Literal["past", "current_period"] = "current_period" if is_clock else "past"
    found: datetime | None = dateparser.parse(
        text, languages=["en"], settings={"RELATIVE_BASE": base, "PREFER_DATES_FROM": prefers}
    )
    # A time of day that is yet to come means yesterday's.
    is_ahead = found and is_clock and not on_day_of_us and found > now
    return found - timedelta(1) if found and is_ahead else found
