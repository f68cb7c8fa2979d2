"""Air waybill numbers: the list, and the unlisted numbers hiding inside its runs."""

from dataclasses import dataclass
from functools import cache
from itertools import cycle
from random import Random

LISTED = 70_000


@dataclass(frozen=True)
class Numbers:
    listed: list[str]
    unlisted: list[str]


def complete(serial: int) -> str:
    """Add the check digit. Written out here so that a fault in the product can't hide in the answers too."""
    body = f"{serial:011d}"
    return body + str(sum(int(digit) * weight for digit, weight in zip(body, cycle((3, 1, 7)))) % 11 % 10)


@cache
def numbers(seed: int) -> Numbers:
    """Runs of consecutive serials. Each run starts and ends on the list, so every gap has listed neighbours."""
    rng = Random(f"list {seed}")
    listed: list[str] = []
    unlisted: list[str] = []
    # Each run has a block of a thousand serials to itself, so runs never overlap.
    blocks = iter(rng.sample(range(10_000_000, 99_000_000), LISTED))
    while len(listed) < LISTED:
        first = next(blocks) * 1000 + rng.randrange(800)
        length = min(rng.choice([6, 15, 30, 60, 150]), LISTED - len(listed))
        for step in range(length):
            gap = 0 < step < length - 1 and rng.random() < 0.15
            (unlisted if gap else listed).append(complete(first + step))
    return Numbers(sorted(listed), unlisted)
