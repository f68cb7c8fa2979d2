"""The costs per file and page that `make bench` measures."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec

from awbflow.domain.errors import Refused

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Cost(msgspec.Struct, frozen=True, omit_defaults=True):
    """CPU seconds or bytes."""

    file: Amount = 0
    """For a file of one born-digital page."""
    page: Amount = 0
    """For each further page."""
    scan: Amount = 0
    """More, for each page that is scanned."""
    deep: Amount = 0
    """More again, for each scan that is read deeply."""


class Costs(msgspec.Struct, frozen=True):
    machine: str
    stages: dict[str, Cost]
    waiting: dict[str, Amount]
    """Seconds in which a stage's worker waits for the servers, for each file."""
    servers: dict[str, Cost]
    stored: dict[str, Cost]


def load(path: Path | None) -> Costs:
    """Reads a file of costs, or without a path, those that were measured for this release."""
    try:
        return msgspec.json.decode((path or files(__package__) / "costs.json").read_bytes(), type=Costs)
    except (OSError, msgspec.DecodeError) as error:
        raise Refused(f"{path} is not a file of costs from make bench: {error}") from None
