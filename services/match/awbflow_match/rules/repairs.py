"""Mends a digit or two from the readers' own second guesses. It never sees the list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from awbflow.domain.decisions import Observation, Source
from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.domain.reading import PPOCR
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.findings import Judge
from awbflow_match.thresholds import GUESSES_A_DOUBT, MOST_DOUBTS_TO_REPAIR, MOST_REPAIRED


def repair(place: Sequence[Observation], formats: Sequence[NumberFormat]) -> str | None:
    """The one valid value that the strong reader and another both allow, if no reading points to any other."""
    readings = [seen for seen in place if seen.is_whole and not seen.hidden]
    if len(readings) < 2 or any(seen.source is not Source.OCR for seen in readings):
        return None
    outright: defaultdict[str, set[str]] = defaultdict(set)
    allowed_by: defaultdict[str, set[str]] = defaultdict(set)
    for seen in readings:
        for value in {seen.value, *_second_guesses(seen)}:
            if is_valid(value, formats):
                allowed_by[value].add(seen.reader)
                if value == seen.value:
                    outright[value].add(seen.reader)
    possible = [value for value, by in allowed_by.items() if value in outright or PPOCR in by or len(by) > 1]
    if len(possible) != 1:
        return None
    (value,) = possible
    is_agreed = PPOCR in allowed_by[value] and len(allowed_by[value]) > 1
    is_denied = any(seen.value != value and is_clear(seen) for seen in readings)
    return value if is_agreed and not is_denied and len(outright[value]) < 2 else None


def needs_repair(value: str, evidence: Evidence) -> bool:
    """Whether the value would go unconfirmed if nothing in the file had been repaired."""
    as_read = tuple(seen for seen in evidence.observations if seen.source is not Source.REPAIR)
    return value not in Judge(Evidence(evidence.survey, as_read), ListSnapshot(frozenset())).confirmed


def _second_guesses(seen: Observation) -> Iterator[str]:
    if len(seen.doubts) > MOST_DOUBTS_TO_REPAIR:
        return
    guesses = {doubt.index: [one for one in doubt.others if one.isdigit()][:GUESSES_A_DOUBT] for doubt in seen.doubts}
    for count in range(1, MOST_REPAIRED + 1):
        for indexes in combinations(guesses, count):
            for digits in product(*(guesses[index] for index in indexes)):
                changed = dict(zip(indexes, digits, strict=True))
                yield "".join(changed.get(index, digit) for index, digit in enumerate(seen.value))
