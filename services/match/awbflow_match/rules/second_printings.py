"""Tells a poor second printing of a barcode's number from the number of the shipper's next shipment."""

from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import Observation, Source
from awbflow_match.evidence import is_clear
from awbflow_match.rules.findings import Finding
from awbflow_match.thresholds import CLEAR_CONFIDENCE, FEWEST_CAPTIONED_DIGITS, PRINTING_SLIPS, PRINTING_TAIL

_LABEL_REACH = 1.5  # from a barcode to the far end of its label, in its own lengths


def is_second_printing(finding: Finding, barcode: Observation, rivals: Iterable[str]) -> bool:
    """Whether a place repeats a barcode's number. If it fits a listed rival as well, it must be on the same label."""
    if not _fits(finding, barcode.value):
        return False
    return _is_on_label(finding.seen[0], barcode) or not any(_fits(finding, rival) for rival in rivals)


def _is_on_label(seen: Observation, barcode: Observation) -> bool:
    """Whether it lies over or under the bars, within a label's length. The next parcel's lies beside them or beyond."""
    if seen.box is None or barcode.box is None:
        return False
    bars = barcode.box
    sides = [bars[at + 2] - bars[at] for at in (0, 1)]
    gaps = [max(seen.box[at] - bars[at + 2], bars[at] - seen.box[at + 2]) for at in (0, 1)]
    along = sides.index(max(sides))
    return gaps[along] < 0 and gaps[1 - along] <= _LABEL_REACH * sides[along]


def _fits(finding: Finding, number: str) -> bool:
    """Whether a place shows this number, cut off or misread: half its readings say so, and no sure one denies it."""
    fitting = [seen for seen in finding.seen if _is_cut_off(seen, number) or _is_misread(seen, number)]
    is_denied = any(_is_sure(seen) and seen not in fitting for seen in finding.seen)
    return finding.possible <= {number} and 2 * len(fitting) >= len(finding.seen) and not is_denied


def _is_cut_off(seen: Observation, number: str) -> bool:
    """Whether it is the number's start. Half a digit may be misread, but a sure one near the end is another serial."""
    last = len(seen.value) - 1
    if last + 1 < FEWEST_CAPTIONED_DIGITS or not _stops_short(seen.value, number):
        return False
    is_doubted = any(doubt.index == last and doubt.confidence < CLEAR_CONFIDENCE for doubt in seen.doubts)
    is_early = seen.source is Source.OCR and last <= len(number) - PRINTING_TAIL
    return seen.value[last] == number[last] or is_doubted or is_early


def _is_misread(seen: Observation, number: str) -> bool:
    """Whether a few characters are wrong, but one at most near the end: another serial has another check digit too."""
    if seen.source is not Source.OCR or _stops_short(seen.value, number):
        return False
    slips = Levenshtein.editops(number, seen.value)
    at_end = sum(slip.src_pos >= len(number) - PRINTING_TAIL for slip in slips)
    return at_end <= 1 and len(slips) <= (1 if is_clear(seen) and seen.is_whole else PRINTING_SLIPS)


def _stops_short(value: str, number: str) -> bool:
    return len(value) < len(number) and number.startswith(value[:-1])


def _is_sure(seen: Observation) -> bool:
    return seen.source is not Source.OCR or is_clear(seen)
