"""The places that are not settled, and could change the outcome if they were."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.formats import FORMATS, is_valid
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Hidden
from awbflow_match.evidence import Evidence, is_placeholder
from awbflow_match.findings import Finding, Judge, Tier
from awbflow_match.thresholds import MOST_REPAIRED, SERIAL_TAIL, SIBLING_EDITS


@dataclass(frozen=True)
class OpenPlace:
    finding: Finding
    blocks: Reason | None
    """Why the file goes to review if no more can be read here."""

    @property
    def is_optical(self) -> bool:
        """If not, a closer look can show nothing new."""
        return not self.finding.is_something_else or all(seen.source is Source.OCR for seen in self.finding.seen)


def open_places(findings: Sequence[Finding], judge: Judge, leader: str | None, masters: Set[str]) -> list[OpenPlace]:
    """`leader` is the number that would win."""
    expected = {*masters, *filter(None, [leader])}
    places = []
    for finding in findings:
        look_into = _misshapen if finding.is_something_else else _open_place
        place = None if finding.settled else look_into(finding, judge, leader, masters)
        if not (place and place.blocks) and _may_be_another(finding, judge, expected):
            place = OpenPlace(finding, Reason.UNREADABLE_NUMBER)
        if place:
            places.append(place)
    return places


def hints(evidence: Evidence, judge: Judge) -> Iterator[Observation]:
    """Listed numbers that may lie on a scanned page, where we have read nothing. They say where to look, no more."""
    read = {seen.place for seen in evidence.observations if not seen.hidden and seen.is_whole}
    for seen in evidence.observations:
        is_news = seen.place not in read and seen.value not in judge.confirmed
        may_show = seen.hidden in (Hidden.OCR_LAYER, Hidden.NO_CONTRAST) and seen.page in evidence.survey.scanned
        if may_show and seen.is_whole and is_news and seen.value in judge.listing:
            yield seen


def _may_be_another(finding: Finding, judge: Judge, expected: Set[str]) -> bool:
    """A blotted second number loses its check digit and often its caption, but not its likeness to real ones."""
    read = [seen for seen in finding.seen if seen.source is Source.OCR]
    if len(read) < len(finding.seen) or (finding.settled and judge.is_known(finding.settled)) or not expected:
        return False
    if any(_could_be(seen.value, number) or number in seen.value for seen in read for number in expected):
        return False
    is_sibling = any(Levenshtein.distance(seen.value, number) <= SIBLING_EDITS for seen in read for number in expected)
    return is_sibling or any(map(judge.is_like_a_shipments, read))


def _misshapen(finding: Finding, judge: Judge, leader: str | None, masters: Set[str]) -> OpenPlace | None:
    """What is plainly no number can never win. But one with a form code or a digit missing is still a shipment's."""
    expected = {*masters, *filter(None, [leader])}
    for value in {seen.value for seen in finding.seen if not is_placeholder(seen.value)}:
        ends = set(judge.at_ends(value))
        if ends & expected or is_valid(value, FORMATS.values()) != judge.is_valid(value):
            continue  # the file's own number, or another carrier's
        holds_one = any(finding.is_announced or (leader and end != value and judge.is_known(end)) for end in ends)
        is_mistyped = finding.is_announced and judge.is_one_digit_off(value)
        if holds_one or (is_mistyped and not any(_could_be(value, number) for number in expected)):
            return OpenPlace(finding, Reason.UNREADABLE_NUMBER)
    return None


def _open_place(finding: Finding, judge: Judge, leader: str | None, masters: Set[str]) -> OpenPlace | None:
    values = {seen.value for seen in finding.seen}
    numbers = {seen.value for seen in finding.seen if seen.is_whole and not is_placeholder(seen.value)}
    is_high = finding.tier is Tier.HIGH
    if any(is_high or judge.is_known(value) for value in finding.possible):
        return OpenPlace(finding, Reason.READINGS_DISAGREE if len(finding.possible) > 1 else Reason.UNCONFIRMED_NUMBER)

    expected = {leader} if leader else set[str]()
    if finding.caption is Caption.MASTER and len(masters) == 1:
        expected |= masters
    if any(all(_is_slip_of(value, number) for value in values) for number in expected):
        return None
    is_sound = any(map(judge.is_valid, numbers))
    is_prefixed = any(seen.is_prefixed for seen in finding.seen)
    if finding.is_announced or (is_high and (is_sound or is_prefixed)):
        if all(is_placeholder(value) for value in values):
            return None
        if any(_could_be(value, number) for value in values for number in expected):
            return OpenPlace(finding, None)
        if not (finding.is_announced or is_sound):
            return OpenPlace(finding, None)
        return OpenPlace(finding, Reason.UNCONFIRMED_NUMBER if is_sound else Reason.UNREADABLE_NUMBER)
    if misshapen := _misshapen(finding, judge, leader, masters):
        return misshapen
    if any(value in judge.listing for value in numbers):  # listed, though it fails its check
        return OpenPlace(finding, Reason.UNCONFIRMED_NUMBER)
    # With a digit wrong it fails its check, yet it still starts as listed serials do.
    is_near_serials = any(map(judge.listing.has_neighbour, numbers))
    return OpenPlace(finding, None) if is_near_serials else None


def _is_slip_of(value: str, number: str) -> bool:
    """One character wrong, and not where the next serial would differ."""
    return value[-SERIAL_TAIL:] == number[-SERIAL_TAIL:] and Levenshtein.distance(value, number) <= 1


def _could_be(value: str, number: str) -> bool:
    """What was not read says nothing against it, except at the end, where alone the next serial would differ."""
    if value[-SERIAL_TAIL:] != number[-SERIAL_TAIL:]:
        return False
    value = value.replace("?", "")
    return Levenshtein.distance(value, number) - max(len(number) - len(value), 0) <= MOST_REPAIRED
