"""What the readings at each place add up to: a settled value, a dispute, or nothing yet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.formats import is_valid, passes_check_digit, valid_ends
from awbflow.domain.house_numbers import carriers_among, formats_to_read, patterns_among
from awbflow.domain.reading import PPOCR, Depth, LooseEnd
from awbflow_match.evidence import EXACT, Evidence, is_clear, is_placeholder, misread_from
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.house_readings import agreed_value


class Tier(IntEnum):
    LOW = 0
    STANDARD = 1
    HIGH = 2


@dataclass(frozen=True)
class Finding:
    """What all the readings of one place on a page add up to."""

    seen: tuple[Observation, ...]
    """What is there for a person to see. It is never empty."""
    settled: str | None
    """The number that is confirmed here, and that nothing worth hearing contradicts."""
    possible: frozenset[str]
    """The numbers that could be a shipment's. More than one is a dispute."""
    is_something_else: bool
    """It is confirmed to hold what is no number of the site's."""

    @property
    def page(self) -> int | None:
        return self.seen[0].page

    @property
    def caption(self) -> Caption | None:
        return self.seen[0].caption

    @property
    def is_announced(self) -> bool:
        return self.caption in (Caption.NUMBER, Caption.MASTER)

    @property
    def is_mention(self) -> bool:
        """Whether it is only spoken of, and not given as the paper's number."""
        return self.caption in (Caption.SENTENCE, Caption.OTHER_SHIPMENT)

    @property
    def is_own(self) -> bool:
        """Whether it is given as the paper's own number, and not as its master's."""
        return self.caption is Caption.NUMBER or (self.seen[0].source is Source.BARCODE and self.caption is None)

    @property
    def is_agreed(self) -> bool:
        """Whether what is written here is beyond doubt."""
        return bool(self.settled) or self.is_something_else

    @property
    def tier(self) -> Tier:
        if self.is_announced or self.seen[0].source is Source.BARCODE:
            return Tier.HIGH
        is_prefixed = any(seen.is_prefixed for seen in self.seen)
        if any(seen.is_lookalike for seen in self.seen):
            return Tier.LOW
        if self.caption is Caption.CONTRARY:  # on a scan, "ACI" is a stroke away from "A/C"
            return Tier.STANDARD if is_prefixed and self.seen[0].source is Source.OCR else Tier.LOW
        return Tier.HIGH if is_prefixed or self.caption is Caption.MENTION else Tier.STANDARD


class Judge:
    """Makes the findings. It knows the values confirmed anywhere in the file, since one place can vouch for another."""

    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        self.listing = listing
        formats = formats_to_read(evidence.survey.rules.formats)
        self._formats, self._patterns = carriers_among(formats), patterns_among(formats)
        self._is_read_deeply = evidence.survey.depth >= Depth.LOOSE_ENDS
        self._places: defaultdict[int, list[Observation]] = defaultdict(list)
        for seen in evidence.observations:
            # A repair waits for the deep read, which may make it needless or find its rival.
            if not seen.hidden and (seen.source is not Source.REPAIR or self._is_read_deeply):
                self._places[seen.place].append(seen)

        clear_at = defaultdict(set)
        self.confirmed: set[str] = set()
        self._houses: dict[int, list[Observation]] = {}
        self._houses_on: defaultdict[int | None, set[str]] = defaultdict(set)
        """A neighbour is a digit away and often in the same file, so a house vouches only on its own page."""
        for number, place in self._places.items():
            numbers = _numbers(place)
            if self._is_house(numbers):
                self._houses[number] = numbers
                self._houses_on[place[0].page].update(filter(None, [agreed_value(numbers)]))
                continue
            self.confirmed |= self._confirmed_at(numbers)
            for seen in numbers:
                if seen.reader == PPOCR and is_clear(seen):
                    clear_at[seen.value].add(number)
        self.confirmed |= {value for value, places in clear_at.items() if len(places) > 1}
        self.confirmed.update(*self._houses_on.values())

    def findings(self) -> list[Finding]:
        return [
            self._house_finding(place, self._houses[number]) if number in self._houses else self._finding(place)
            for number, place in self._places.items()
        ]

    @property
    def has_patterns(self) -> bool:
        return bool(self._patterns)

    def is_valid(self, value: str) -> bool:
        """Whether it passes a check digit, or fits a pattern."""
        return is_valid(value, self._formats) or self.fits_a_pattern(value)

    def fits_a_pattern(self, value: str) -> bool:
        return is_valid(value, self._patterns)

    def is_unchecked(self, value: str) -> bool:
        """Whether only a pattern makes it a number."""
        return self.fits_a_pattern(value) and not passes_check_digit(value, self._formats)

    def valid_ends(self, value: str) -> Iterator[str]:
        return valid_ends(value, self._formats)

    def resembles_listed(self, seen: Observation) -> bool:
        """Whether it starts as listed serials do, or would with one digit changed, added or dropped."""
        is_near = seen.is_whole and self.listing.has_neighbour(seen.value)
        return is_near or any(map(self.listing.has_neighbour, misread_from(seen, self._formats)))

    def is_one_digit_off(self, value: str) -> bool:
        return any(abs(len(value) - one.length) == 1 for one in self._formats)

    def is_near_listed(self, value: str) -> bool:
        """Whether it is valid and unlisted, but lies among listed serials."""
        return value not in self.listing and self.is_valid(value) and self.listing.has_neighbour(value)

    def is_known(self, value: str) -> bool:
        return value in self.listing or self.is_near_listed(value)

    def _is_house(self, numbers: Sequence[Observation]) -> bool:
        """Whether a place has no check digit to go by. Where a pattern has a carrier's length, a slip may pass it."""
        if any(seen.source in EXACT for seen in numbers):
            return any(self.is_unchecked(seen.value) for seen in numbers if seen.source in EXACT)
        is_checked = any(
            is_valid(seen.value, self._formats) and not self.fits_a_pattern(seen.value) for seen in numbers
        )
        return not is_checked and any(self.fits_a_pattern(seen.value) for seen in numbers)

    def _house_finding(self, place: Sequence[Observation], numbers: Sequence[Observation]) -> Finding:
        value = agreed_value(numbers, self._houses_on[place[0].page])
        finding = Finding(tuple(place), value, frozenset([value] if value else (one.value for one in numbers)), False)
        if finding.tier is Tier.LOW or not (finding.tier is Tier.HIGH or any(map(self.is_known, finding.possible))):
            return replace(finding, possible=frozenset(), is_something_else=True)
        return finding

    def _confirmed_at(self, place: Sequence[Observation]) -> set[str]:
        readers, looks = defaultdict(set), defaultdict(set)
        for seen in place:
            readers[seen.value].add(seen.reader)
            if seen.reader == PPOCR and is_clear(seen):
                looks[seen.value].add(seen.look)
        return (
            {seen.value for seen in place if seen.source is not Source.OCR}
            | {value for value, by in readers.items() if len(by) > 1}
            | {value for value, by in looks.items() if len(by) > 1 and self._is_read_deeply and self.is_valid(value)}
        )

    def _finding(self, place: Sequence[Observation]) -> Finding:
        numbers = _numbers(place)
        exact = [seen for seen in place if seen.source in EXACT]
        if exact:  # against the file's own text, only a clear reading of other pixels is worth hearing
            numbers = [
                seen for seen in numbers if seen.source in EXACT or (is_clear(seen) and self.is_valid(seen.value))
            ]
        confirmed = {seen.value for seen in numbers} & self.confirmed
        possible = frozenset(
            seen.value
            for seen in numbers
            if (seen.value in confirmed and (seen.value in self.listing or self.is_valid(seen.value)))
            or (self.is_valid(seen.value) and (is_clear(seen) or self.is_known(seen.value)))
        )
        settled = (possible & confirmed) if possible else self._plainly_wrong(numbers, confirmed)
        value = next(iter(settled)) if len(settled) == 1 and len(possible) <= 1 else None
        is_else = not possible and not value and (bool(exact) or _is_agreed_to_be_no_number(place))
        return Finding(tuple(place), value, possible, is_else)

    def _plainly_wrong(self, numbers: Sequence[Observation], confirmed: set[str]) -> frozenset[str]:
        """The values that fail their check and are taken to be printed so, being read without doubt."""
        return frozenset(
            seen.value for seen in numbers if seen.value in confirmed and (seen.source in EXACT or is_clear(seen))
        )


def loose_end(seen: Observation) -> LooseEnd:
    assert seen.page is not None  # a name is never in doubt
    assert seen.box is not None
    return LooseEnd(LooseEnd.Kind.RUN, seen.page, seen.box, seen.turn)


def _numbers(place: Iterable[Observation]) -> list[Observation]:
    return [seen for seen in place if seen.is_whole and not is_placeholder(seen.value)]


def _is_agreed_to_be_no_number(place: Sequence[Observation]) -> bool:
    """Whether two readers agree on something else, such as another carrier's number or a row of zeros."""
    readers = defaultdict(set)
    for seen in place:
        readers[seen.value].add(seen.reader)
    return any(
        len(readers[seen.value]) > 1 and is_clear(seen) and (not seen.is_whole or is_placeholder(seen.value))
        for seen in place
    )
