"""Which fault comes after which file. Tied to progress, it means the same on a slow machine as on a quick one."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate

from devstack.servers import BROKERS

STORES = ("postgres", "minio")
SERVICE_HOSTS = ("host-1", "host-2")
HOSTS = (*SERVICE_HOSTS, *BROKERS, *STORES)
"""Of a full run. A server's has its name."""
_SCALED = ("render", "match", "action-outbox", "batch", "ocr", "dedup", "ingress")
_FILES_A_ROUND = 2500
_TAKEOVERS_SHARE = 4  # of the files, against 1 for any other fault, so that they keep coming while it lasts


class FaultType(StrEnum):
    SIGKILL = "SIGKILL"
    SIGTERM = "SIGTERM"
    OUTAGE = "outage"
    FREEZE = "freeze"
    PARTITION = "partition"
    SCALE_UP = "scale up"
    SCALE_DOWN = "scale down"
    JUNK = "undecodable messages"
    REPLAY = "replay"


@dataclass(frozen=True)
class Fault:
    blow: FaultType
    victims: tuple[str, ...] = ()
    """A partition cuts the first off from the others, or with no others from everything."""
    after: int = 0
    """So many files have been answered."""
    delay: float = 0
    """From the release of the next files, so that it meets their requests at different points."""
    seconds: float = 0
    """How long an outage, freeze or partition lasts."""
    needs_takeover: bool = False
    """It lasts instead until the other replicas or brokers have done all that was waiting."""

    @property
    def kind(self) -> str:
        if self.blow in (FaultType.SCALE_UP, FaultType.SCALE_DOWN) or not self.victims:
            return self.blow
        return f"{self.blow} of {self.victims[0]}" + (
            f" from {', '.join(self.victims[1:])}" if self.victims[1:] else ""
        )


@dataclass(frozen=True)
class InjectedFault:
    fault: Fault
    in_flight: int
    """Documents that had been acknowledged, and whose decision had not come out."""


def schedule(seed: int, submissions: int, services: Sequence[str], *, is_full: bool) -> list[Fault]:
    """Rounds that each hold every kind of fault once, and one replay."""
    chance = random.Random(f"faults {seed}")
    scaled = chance.sample(_SCALED, len(_SCALED))
    faults: list[Fault] = []
    for number in range(max(1, submissions // _FILES_A_ROUND)):
        pools = tuple(scaled[(2 * number + step) % len(scaled)] for step in range(2))
        own = [Fault(blow, (service,)) for blow in (FaultType.SIGKILL, FaultType.SIGTERM) for service in services]
        own += [*(Fault(FaultType.OUTAGE, (server,)) for server in STORES), Fault(FaultType.JUNK)]
        own += _of_full_run(services, pools[0], chance) if is_full else [Fault(FaultType.OUTAGE, BROKERS[:1])]
        chance.shuffle(own)
        third = len(own) // 3
        own.insert(len(own) - chance.randrange(third), Fault(FaultType.SCALE_DOWN, pools))
        if not is_full:  # only these have a second replica, and only meanwhile
            own[2 * third : 2 * third] = [Fault(FaultType.FREEZE, (service,)) for service in pools]
        if number == 0:
            own.insert(third + chance.randrange(third), Fault(FaultType.REPLAY))
        own.insert(chance.randrange(third), Fault(FaultType.SCALE_UP, pools))
        faults += own
    shares = list(accumulate((_TAKEOVERS_SHARE if one.needs_takeover else 1 for one in faults), initial=1))
    return [
        replace(
            fault,
            after=submissions * share // shares[-1],
            delay=chance.uniform(0, 0.05),
            seconds=chance.uniform(*_bounds(fault, submissions, is_full)),
        )
        for fault, share in zip(faults, shares, strict=False)
    ]


def _of_full_run(services: Sequence[str], lost: str, chance: random.Random) -> list[Fault]:
    killed, frozen, cut_off = chance.sample(BROKERS, len(BROKERS))
    covered = [
        *(Fault(FaultType.FREEZE, (victim,)) for victim in (*services, frozen)),
        *(Fault(FaultType.OUTAGE, (victim,)) for victim in (lost, killed)),
        *(Fault(FaultType.PARTITION, (host,)) for host in (chance.choice(SERVICE_HOSTS), cut_off)),
    ]
    far_sides = (BROKERS, *((store,) for store in STORES))
    return [
        *(replace(fault, needs_takeover=True) for fault in covered),
        *(Fault(FaultType.FREEZE, (store,)) for store in STORES),
        *(Fault(FaultType.PARTITION, (chance.choice(SERVICE_HOSTS), *far_side)) for far_side in far_sides),
    ]


def _bounds(fault: Fault, submissions: int, is_full: bool) -> tuple[float, float]:
    """In seconds. A silence must outlast leases and sessions, and in a long run some outlast the calls' time-outs."""
    if fault.blow is FaultType.OUTAGE:
        return 1, min(8, 1 + submissions / 100)
    return 6, min(40, 6 + submissions / 50) if is_full else 6


def missed(planned: Iterable[Fault], struck: Iterable[InjectedFault]) -> list[str]:
    """The kinds of fault that never met work in flight."""
    return sorted({fault.kind for fault in planned} - {one.fault.kind for one in struck if one.in_flight})
