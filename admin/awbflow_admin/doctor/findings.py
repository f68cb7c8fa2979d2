"""The result of one of the doctor's checks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra.telemetry.logs import describe


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    area: str
    level: Level
    text: str
    mend: str | None = None


def ok(area: str, text: str) -> Finding:
    return Finding(area, Level.OK, text)


def guarded(area: str, findings: Iterable[Finding], mend: str, level: Level = Level.FAILED) -> Iterator[Finding]:
    """Runs a check, and turns its exception into a finding, so that the other checks go on."""
    try:
        yield from findings
    except (Refused, Unavailable) as error:
        yield Finding(area, level, f"{str(error).rstrip('.')}.", mend)
    except Exception as error:  # noqa: BLE001
        yield Finding(area, level, f"{describe(error)}.", mend)  # its text might quote a secret
