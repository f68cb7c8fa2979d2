"""What the list says of a value. It is asked only about numbers and references that were read."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property, lru_cache
from typing import Self

from awbflow.domain.reference_entries import reference_hash, rows_by_hash
from awbflow.domain.references import ListedReference
from awbflow.domain.shipment_list import AwbList, HouseLink
from awbflow_match.thresholds import SERIAL_REACH

_SERIAL = re.compile(r"(.*?)([0-9]{1,11}).")


class ListSnapshot:
    def __init__(
        self,
        numbers: Set[str],
        in_grace: Set[str] = frozenset(),
        references: Mapping[int, Sequence[ListedReference]] | None = None,
        houses: Collection[HouseLink] = (),
    ) -> None:
        """The whole list, or as much of it as lies in the `neighbourhoods` of the values in question."""
        self._numbers = numbers | in_grace if in_grace else numbers
        self._in_grace = in_grace
        self._references = references or {}
        self._links = houses

    @classmethod
    def of(cls, listed: AwbList) -> Self:
        return cls(listed.numbers, references=rows_by_hash(listed.references), houses=listed.houses)

    def __contains__(self, value: str) -> bool:
        """Whether it is listed. One in grace counts: it is still a shipment's, and as much a rival as any."""
        return value in self._numbers

    def with_number(self, *values: str) -> "ListSnapshot":
        return ListSnapshot(self._numbers | set(values), self._in_grace, self._references, self._links)

    def rows_with(self, reference: str) -> Sequence[ListedReference]:
        """The rows that have this reference in some other column. None if very many have it."""
        return () if (hashed := reference_hash(reference)) is None else self._references.get(hashed, ())

    def masters_of(self, value: str) -> Set[str]:
        """A house's master, or several if it is split between flights. Any other number has none."""
        return self._masters_and_houses[0].get(value, frozenset())

    def houses_of(self, value: str) -> Set[str]:
        """A master's houses. A direct shipment has none."""
        return self._masters_and_houses[1].get(value, frozenset())

    def is_in_grace(self, value: str) -> bool:
        """Whether it left the list lately. Only an exact read may be filed under it."""
        return value in self._in_grace

    def has_neighbour(self, value: str) -> bool:
        """Whether a listed serial is near. Shippers draw consecutive ones, so this tells it from a phone's."""
        low, high = neighbourhood(value)
        at = bisect_left(self._in_order, (len(value), low))
        return at < len(self._in_order) and self._in_order[at] <= (len(value), high)

    def neighbours(self, value: str) -> list[str]:
        """The listed serials near it, itself among them."""
        low, high = ((len(value), end) for end in neighbourhood(value))
        near = self._in_order[bisect_left(self._in_order, low) : bisect_right(self._in_order, high)]
        return [number for _, number in near]

    @cached_property
    def _masters_and_houses(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        masters, houses = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for house, master in self._links:
            masters[house].add(master)
            houses[master].add(house)
        return masters, houses

    @cached_property
    def _in_order(self) -> list[tuple[int, str]]:
        return [(len(number), number) for number in sorted(sorted(self._numbers), key=len)]


def neighbourhoods(values: Iterable[str]) -> list[tuple[str, str]]:
    """The ranges of the list that hold these values and their neighbours, with those that overlap made one."""
    ranges: list[tuple[str, str]] = []
    for low, high in sorted(map(neighbourhood, values)):
        if ranges and low <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(high, ranges[-1][1])
        else:
            ranges.append((low, high))
    return ranges


@lru_cache(16_384)  # a dense scan's thousands are each asked for to fetch the list, and again to judge
def neighbourhood(value: str) -> tuple[str, str]:
    """The lowest and the highest number that are near it."""
    if not (found := _SERIAL.fullmatch(value)):
        return value, value
    head, serial, width = found[1], int(found[2]), len(found[2])
    low, high = max(serial - SERIAL_REACH, 0), min(serial + SERIAL_REACH, 10**width - 1)
    return f"{head}{low:0{width}}0", f"{head}{high:0{width}}9"
