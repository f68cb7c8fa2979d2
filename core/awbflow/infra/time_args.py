"""Parses the times that people type, such as 2026-03-01 08:00 or 6h."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from awbflow.domain.errors import Refused
from awbflow.domain.ids import now

HELP = "2026-03-01, 2026-03-01 08:00, now, or so long ago: 90m, 6h, 2d. Without an offset, in the site's zone."
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


def instant(text: str, zone: str | None) -> datetime:
    if (typed := text.strip().lower()) == "now":
        return now()
    if ago := re.fullmatch(r"([0-9]{1,4}) ?([mhd])( ago)?", typed):
        return now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
    try:
        time = datetime.fromisoformat(typed.upper())
        readings = {
            time.replace(tzinfo=time.tzinfo or (ZoneInfo(zone) if zone else None), fold=n).astimezone(UTC)
            for n in (0, 1)
        }
    except (ValueError, OverflowError):
        raise Refused(f"{text!r} is not a time. Write {HELP}") from None
    if len(readings) > 1:
        raise Refused(f"The clocks change around {text}, so it names no one time. Add its offset, such as -05:00.")
    return readings.pop()
