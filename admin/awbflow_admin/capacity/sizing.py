"""Sizes a cluster, so that everything is busy for three quarters of the time at the peak."""

from dataclasses import dataclass
from math import ceil

from awbflow.domain.errors import Refused
from awbflow.domain.topology import STAGE_INPUTS
from awbflow_admin.capacity.costs import Cost, Costs

UTILISATION = 0.75
DAY = 86_400
_FEWEST_REPLICAS = 2  # so that one may fail
_PARTITIONS_A_WORKER = 1.5  # room to grow, and evener shares
_PARTITION_STEP = 12
POOLS = {
    "ingress": ("ingress",),
    "render": ("render",),
    "ocr": ("ocr",),
    "ocr-deep": ("ocr-deep",),
    "match": ("extract", "decide"),
    "dedup": ("dedup",),
    "batch": ("batch", "build"),
    "action-outbox": ("action-outbox",),
    "console": ("console",),
}


@dataclass(frozen=True)
class Volume:
    files_a_day: int
    pages_a_file: float
    scanned: float
    """The share of pages."""
    deep: float
    """The share of scanned pages."""
    peak: float
    """Times the day's mean rate."""
    review: float
    """The share of files."""
    seconds_a_case: float
    hours_a_shift: float

    def each(self, cost: Cost) -> float:
        """The cost of the mean file."""
        scans = self.pages_a_file * self.scanned
        return cost.file + (self.pages_a_file - 1) * cost.page + scans * (cost.scan + self.deep * cost.deep)

    @property
    def files_a_second(self) -> float:
        return self.files_a_day * self.peak / DAY


@dataclass(frozen=True)
class Pool:
    cores: float
    replicas: int
    """Each with one worker of each of its stages."""


@dataclass(frozen=True)
class Plan:
    pools: dict[str, Pool]
    server_cores: dict[str, float]
    partitions: dict[str, int]
    bytes_a_day: dict[str, float]
    cases_a_day: float
    reviewers: int
    """Shifts to be filled each day."""


def plan(volume: Volume, costs: Costs) -> Plan:
    if missing := {stage for stages in POOLS.values() for stage in stages} - costs.stages.keys():
        raise Refused(f"The costs lack {', '.join(sorted(missing))}.")
    rate = volume.files_a_second / UTILISATION
    cpu = {stage: volume.each(cost) for stage, cost in costs.stages.items()}
    pools, partitions = {}, dict[str, int]()
    for name, stages in POOLS.items():
        # A worker holds one event at a time, also while it waits. A replica is given one core.
        cores = rate * sum(cpu[stage] for stage in stages)
        busiest = rate * max(cpu[stage] + costs.waiting.get(stage, 0) for stage in stages)
        pools[name] = pool = Pool(cores, max(_FEWEST_REPLICAS, ceil(cores), ceil(busiest)))
        wanted = _PARTITION_STEP * ceil(pool.replicas * _PARTITIONS_A_WORKER / _PARTITION_STEP)
        specs = (STAGE_INPUTS.get("deliver" if stage == "action-outbox" else stage) for stage in stages)
        for topic in (topic for spec in specs if spec for topic in spec.topics):
            partitions[topic] = max(partitions.get(topic, 0), wanted)
    cases = volume.files_a_day * volume.review
    return Plan(
        pools,
        {name: rate * volume.each(cost) for name, cost in costs.servers.items()},
        partitions,
        {name: volume.files_a_day * volume.each(cost) for name, cost in costs.stored.items()},
        cases,
        ceil(cases * volume.seconds_a_case / (volume.hours_a_shift * 3600 * UTILISATION)),
    )
