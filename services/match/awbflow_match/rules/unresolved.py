"""Finds the places whose reading is unresolved, and could change the outcome if it were resolved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.formats import FORMATS, is_valid
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Hidden
from awbflow_match.evidence import Evidence, is_placeholder
from awbflow_match.rules.findings import Finding, Judge, Tier
from awbflow_match.rules.second_printings import is_second_printing
from awbflow_match.thresholds import MOST_REPAIRED, SERIAL_TAIL, SETTLED_SIBLING_EDITS, SIBLING_EDITS

_TWO_PREFIXES = 2 * max(len(one.prefix) for one in FORMATS.values())
_MAY_SHOW = (Hidden.OCR_LAYER, Hidden.NO_CONTRAST, Hidden.OBSCURED)


@dataclass(frozen=True)
class UnresolvedPlace:
    finding: Finding
    blocks: Reason | None
    """Why the file goes to review if no more can be read here."""

    @property
    def is_optical(self) -> bool:
        """Whether reading its pixels again could show anything new."""
        return not self.finding.is_something_else or all(seen.source is Source.OCR for seen in self.finding.seen)


def unresolved_places(
    findings: Sequence[Finding], judge: Judge, numbers: Set[str], masters: Set[str]
) -> list[UnresolvedPlace]:
    """The places that need more reading or a person. `numbers` are those of the document's shipment."""
    piece_pages = {one.page for one in findings if one.settled in numbers and one.is_own}
    barcodes = defaultdict(list)
    for one in findings:
        if one.seen[0].source is Source.BARCODE:
            barcodes[one.page, one.settled].append(one.seen[0])
    places = []
    for finding in findings:
        # However a piece's master reads, the piece is filed under its own number.
        if not (finding.caption is Caption.MASTER and finding.page in piece_pages):
            own = {*numbers, *(() if finding.caption is Caption.NUMBER else masters)}
            if (place := _unresolved(finding, judge, own)) is None:
                continue
            is_again = any(
                is_second_printing(finding, barcode, {*judge.listing.neighbours(number)} - own)
                for number in own
                for barcode in barcodes.get((finding.page, number), ())
            )
            places.append(UnresolvedPlace(finding, None) if is_again else place)  # it is still worth a closer look
    return places


def obscured(evidence: Evidence, findings: Sequence[Finding], judge: Judge) -> Iterator[UnresolvedPlace]:
    """Shipments' numbers that a page half shows, and that no reader has made out."""
    settled = {one.settled for one in findings}
    read = {one.seen[0].place for one in findings if one.settled and judge.is_known(one.settled)}
    for seen in evidence.observations:
        is_unread = seen.hidden is Hidden.OBSCURED and seen.place not in read and seen.value not in settled
        if is_unread and seen.is_whole and judge.is_known(seen.value):
            yield UnresolvedPlace(
                Finding((seen,), None, frozenset(), is_something_else=False), Reason.UNREADABLE_NUMBER
            )


def hints(evidence: Evidence, judge: Judge) -> Iterator[Observation]:
    """Listed numbers that may lie on a scanned page, where we have read nothing. They say where to look, no more."""
    read = {seen.place for seen in evidence.observations if not seen.hidden and seen.is_whole}
    for seen in evidence.observations:
        is_news = seen.place not in read and seen.value not in judge.confirmed
        may_show = seen.hidden in _MAY_SHOW and seen.page in evidence.survey.scanned
        if may_show and seen.is_whole and is_news and seen.value in judge.listing:
            yield seen


def _unresolved(finding: Finding, judge: Judge, own: Set[str]) -> UnresolvedPlace | None:
    """The place, if unresolved. It blocks the file if it looks like a shipment's number other than its `own`."""
    if finding.settled and judge.is_known(finding.settled):
        return None  # it is a candidate
    if not finding.settled and any(finding.tier is Tier.HIGH or judge.is_known(one) for one in finding.possible):
        return UnresolvedPlace(
            finding, Reason.READINGS_DISAGREE if len(finding.possible) > 1 else Reason.UNCONFIRMED_NUMBER
        )
    read = [seen for seen in finding.seen if not is_placeholder(seen.value)]
    if any(all(_is_slip_of(seen.value, number) for seen in read) for number in own):
        return None
    ends = {end for seen in read for end in judge.valid_ends(seen.value)} - own
    if own and any(map(judge.is_known, ends)) and not any(seen.is_enclosed for seen in read):
        return UnresolvedPlace(finding, Reason.UNREADABLE_NUMBER)

    is_shown = any(_is_shown_as_a_number(seen, finding, judge) for seen in read)
    is_alike = all(seen.source is Source.OCR for seen in read) and any(
        _is_like_a_number(seen, finding, judge, own) for seen in read
    )
    could_be_own = any(_could_be(seen.value, number) for seen in read for number in own)
    if (is_shown or (is_alike and own)) and not could_be_own:
        is_sound = is_shown and any(_is_sound(seen, judge) for seen in read)
        return UnresolvedPlace(finding, Reason.UNCONFIRMED_NUMBER if is_sound else Reason.UNREADABLE_NUMBER)
    is_worth_a_look = is_shown or is_alike or any(seen.is_prefixed for seen in read)
    return UnresolvedPlace(finding, None) if is_worth_a_look and not finding.is_agreed else None


def _is_shown_as_a_number(seen: Observation, finding: Finding, judge: Judge) -> bool:
    """Whether its caption or the list says so. A plain non-number needs a form code or a digit missing."""
    if finding.settled:
        return False
    if finding.is_something_else:
        is_another_carriers = is_valid(seen.value, FORMATS.values()) and not judge.is_valid(seen.value)
        is_misshapen = any(judge.valid_ends(seen.value)) or judge.is_one_digit_off(seen.value)
        return finding.is_announced and is_misshapen and not is_another_carriers
    is_vouched_for = finding.tier is Tier.HIGH or seen.value in judge.listing
    return finding.is_announced or (is_vouched_for and _is_sound(seen, judge))


def _is_like_a_number(seen: Observation, finding: Finding, judge: Judge, own: Set[str]) -> bool:
    """Whether it resembles the file's or a listed number, as a blotted one does without check digit or caption."""
    edits = SETTLED_SIBLING_EDITS if finding.settled else SIBLING_EDITS
    # A house number may be so short that any other is within those edits.
    most = {number: min(edits, len(number) // 3) if judge.is_unchecked(number) else edits for number in own}
    return any(Levenshtein.distance(seen.value, one) <= most[one] for one in own) or judge.resembles_listed(seen)


def _is_sound(seen: Observation, judge: Judge) -> bool:
    return seen.is_whole and (judge.is_valid(seen.value) or seen.value in judge.listing)


def _is_slip_of(value: str, number: str) -> bool:
    """Whether at most one character is wrong, and not where the next serial would differ."""
    return value[-SERIAL_TAIL:] == number[-SERIAL_TAIL:] and Levenshtein.distance(value, number) <= 1


def _could_be(value: str, number: str) -> bool:
    """Whether a partial reading fits the number. Only at the end, where the next serial differs, must all be read."""
    if number in value:
        return not 0 <= len(value) - 2 * len(number) <= _TWO_PREFIXES  # or else two numbers are run together
    if value[-SERIAL_TAIL:] != number[-SERIAL_TAIL:]:
        return False
    value = value.replace("?", "")
    return Levenshtein.distance(value, number) - max(len(number) - len(value), 0) <= MOST_REPAIRED
