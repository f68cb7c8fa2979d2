"""Which fault comes after which file. Tied to progress, it means the same on a slow machine as on a quick one."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count

SERVERS = ("kafka", "postgres", "minio")
_SCALED = ("render", "match", "action-outbox", "batch", "ocr", "dedup", "ingress")
_FILES_A_ROUND = 500


class FaultType(StrEnum):
    SIGKILL = "SIGKILL"
    SIGTERM = "SIGTERM"
    OUTAGE = "outage"
    SCALE_UP = "scale up"
    SCALE_DOWN = "scale down"
    JUNK = "undecodable messages"


@dataclass(frozen=True)
class Fault:
    blow: FaultType
    victims: tuple[str, ...] = ()
    after: int = 0
    """So many files have been answered."""
    delay: float = 0
    """From the release of the next files, so that it meets their requests at different points."""
    seconds: float = 0
    """How long a server stays away."""

    @property
    def kind(self) -> str:
        is_of_one = self.blow in (FaultType.SIGKILL, FaultType.SIGTERM, FaultType.OUTAGE)
        return f"{self.blow} of {self.victims[0]}" if is_of_one else self.blow


@dataclass(frozen=True)
class InjectedFault:
    fault: Fault
    in_flight: int
    """Documents that had been acknowledged, and whose decision had not come out."""


def schedule(seed: int, submissions: int, services: Sequence[str]) -> list[Fault]:
    """Rounds that each hold every kind of fault once."""
    chance = random.Random(f"faults {seed}")
    scaled = chance.sample(_SCALED, len(_SCALED))
    faults: list[Fault] = []
    for number in range(max(1, submissions // _FILES_A_ROUND)):
        pools = tuple(scaled[(2 * number + step) % len(scaled)] for step in range(2))
        own = [Fault(blow, (service,)) for blow in (FaultType.SIGKILL, FaultType.SIGTERM) for service in services]
        own += [*(Fault(FaultType.OUTAGE, (server,)) for server in SERVERS), Fault(FaultType.JUNK)]
        chance.shuffle(own)
        own.insert(len(own) - chance.randrange(len(own) // 3), Fault(FaultType.SCALE_DOWN, pools))
        own.insert(chance.randrange(len(own) // 3), Fault(FaultType.SCALE_UP, pools))
        faults += own
    longest = min(8, 1 + submissions / 100)
    marks = (submissions * n // (len(faults) + 1) for n in count(1))
    return [
        replace(fault, after=after, delay=chance.uniform(0, 0.05), seconds=chance.uniform(1, longest))
        for fault, after in zip(faults, marks, strict=False)
    ]


def missed(planned: Iterable[Fault], struck: Iterable[InjectedFault]) -> list[str]:
    """The kinds of fault that never met work in flight."""
    return sorted({fault.kind for fault in planned} - {one.fault.kind for one in struck if one.in_flight})
