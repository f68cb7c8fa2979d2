"""Formats and parses percentages."""

import re

from awbflow.domain.errors import Refused


def percent(share: float | None) -> str:
    """Formats a share, with digits enough that neither a rare error nor a rare miss is rounded away."""
    if share is None:
        return "-"
    distance = min(share, 1 - share) * 100
    places = next((places for places in range(1, 6) if distance * 10**places >= 10), 6)
    return f"{share * 100:.{places}f}".rstrip("0").rstrip(".") + "%"


def parse_share(text: str) -> float:
    written = re.fullmatch(r"([0-9]+(?:[.,][0-9]+)?|\.[0-9]+) ?(%?)", text.strip())
    if not written or (share := float(written[1].replace(",", ".") + ("e-2" if written[2] else ""))) > 1:
        raise Refused(f"{text!r} is not a share. Write 0.5% or 0.005, up to 100% or 1.")
    return share
