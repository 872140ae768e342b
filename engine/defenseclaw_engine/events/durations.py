"""Spans of time as people type them."""

import re
from datetime import datetime

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.event import now_us

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = re.compile(r"(\d{1,9}(?:\.\d+)?)([smhdw])")


def moment_us(text: str) -> int:
    """`2h` is that long ago. A date or time without a zone is local."""
    if text and not _PART.sub("", text.lower()):
        return max(now_us() - int(sum(float(n) * _SECONDS[unit] for n, unit in _PART.findall(text.lower())) * 1e6), 0)
    try:
        return int(datetime.fromisoformat(text.upper()).timestamp() * 1e6)
    except (ValueError, OverflowError):
        raise DefenseClawError(
            f"'{text}' is not a time; write 90s, 30m, 2h, 7d, 2027-01-31 or 2027-01-31T09:00"
        ) from None
