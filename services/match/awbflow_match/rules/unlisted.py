"""Accepts numbers that the list lacks, if the archive knows them or the policy trusts their carrier's prefix."""

from collections.abc import Collection
from dataclasses import replace

from awbflow.domain.archive import Answer, ArchiveAnswer, each_of
from awbflow.domain.decisions import Disposition, Document, Observation, Recommendation, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import PPOCR, Depth
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.candidates import Candidate
from awbflow_match.rules.explanation import Explained, Verdict, explain
from awbflow_match.rules.findings import Tier, loose_end
from awbflow_match.rules.recommend import Assessment, ReadMore, recommend

_WON = "it is not on the list, but the archive knows it, and it is high-tier, read twice and has no rival"
_WON_BY_PREFIX = "it is not on the list, but follows the carrier's prefix, which the policy lets pass, and has no rival"


def numbers_to_ask(evidence: Evidence, listing: ListSnapshot) -> list[str]:
    """The numbers to ask the archive about: those whose absence from the list is all that keeps documents open."""
    return _Unlisted(evidence, listing).to_ask


def second_read(evidence: Evidence, listing: ListSnapshot) -> ReadMore | None:
    """Asks for numbers that only the text layer gives to be read from pixels too, so that they may be asked about."""
    if evidence.survey.depth >= Depth.LOOSE_ENDS:
        return None
    unlisted = _Unlisted(evidence, listing)
    once = (one for one in unlisted.own if one.value not in (*unlisted.to_ask, *unlisted.prefixed))
    in_text = (next((seen for seen in _reads(one) if seen.source is Source.TEXT), None) for one in once)
    ends = tuple(loose_end(seen) for seen in in_text if seen)
    return ReadMore(Depth.LOOSE_ENDS, ends) if ends else None


def recommend_with(evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None) -> Recommendation | ReadMore:
    """The recommendation, counting as listed the numbers that their prefix or the archive's answers let pass."""
    prefixed, known = _passing(evidence, listing, said)
    outcome = recommend(evidence, _with(listing, [*prefixed, *known]))
    if isinstance(outcome, ReadMore) or not known:
        return outcome

    def marked(one: Document) -> Document:
        if one.reason or one.awb not in known:
            return one
        if known[one.awb].is_dormant:
            return replace(one, disposition=Disposition.OPEN, reason=Reason.NOT_LISTED, method=None)
        return replace(one, method=Source.ARCHIVE)

    return Recommendation.of([marked(one) for one in outcome.documents])


def answer_for_replay(said: ArchiveAnswer | None, before: Recommendation) -> ArchiveAnswer | None:
    """A pinned answer, for a replay. A yes with no date, as release 0.1.0 pinned, files nothing that it had not."""
    if said and said.answer is Answer.YES and not said.last_archived_at and before.status is not Status.MATCHED:
        return replace(said, is_dormant=True)
    return said


def explain_with(evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None) -> list[Explained]:
    prefixed, known = _passing(evidence, listing, said)
    why = dict.fromkeys(prefixed, _WON_BY_PREFIX) | {value: _WON for value in known if not known[value].is_dormant}
    return [
        replace(one, is_listed=False, why=why[one.value] if one.verdict is Verdict.WON else one.why)
        if one.value in why
        else one
        for one in explain(evidence, _with(listing, why))
    ]


def _passing(
    evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None
) -> tuple[list[str], dict[str, ArchiveAnswer]]:
    """The numbers that pass by their prefix, and the archive's yeses. A replay may have some about other numbers."""
    yeses = [one for one in each_of(said) if one.answer is Answer.YES]
    if not (yeses or evidence.survey.rules.prefixed_needs_no_list):
        return [], {}
    unlisted = _Unlisted(evidence, listing)
    return unlisted.prefixed, {one.value: one for one in yeses if one.value in unlisted.to_ask}


class _Unlisted:
    """The numbers whose absence from the list is all that keeps some of a file's documents open."""

    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        case = Assessment(evidence, listing)
        waiting = dict.fromkeys(one.awb for one in case.documents if one.awb and one.reason is Reason.NOT_LISTED)
        files = case.family.files.values() if waiting and not (case.survey.shortfall or case.more_to_read()) else ()
        found = [file.candidates[awb] for file in files for awb in waiting if awb in file.candidates]
        found = [one for one in found if one.value not in listing and one.tier is Tier.HIGH]
        if found:  # once they count as listed, a bare number with a neighbouring serial is a rival
            filings = Assessment(evidence, _with(listing, {one.value for one in found})).outcome().filings
            filed = {one.awb for one in filings}
            found = [one for one in found if one.value in filed]
        trusted = found if evidence.survey.rules.prefixed_needs_no_list else ()
        self.prefixed = [one.value for one in trusted if any(seen.is_prefixed for seen in _reads(one))]
        twice = dict.fromkeys(one.value for one in found if _is_read_twice(one))
        self.to_ask = [value for value in twice if value not in self.prefixed]
        self.own = [one for one in found if case.file.candidates.get(one.value) is one]
        """Those that the file itself shows."""


def _with(listing: ListSnapshot, numbers: Collection[str]) -> ListSnapshot:
    return listing.with_number(*numbers) if numbers else listing  # which spares a copy of the list


def _reads(candidate: Candidate) -> list[Observation]:
    seen = (seen for place in candidate.findings for seen in place.seen)
    return [one for one in seen if one.value == candidate.value and one.source is not Source.REPAIR]


def _is_read_twice(candidate: Candidate) -> bool:
    """Whether two reads agree. The archive knows far more numbers than the list, so a misreading may well be there."""
    reads = _reads(candidate)
    readers = {seen.reader if seen.page else "name" for seen in reads}
    return len(readers) > 1 or len({seen.place for seen in reads if seen.reader == PPOCR and is_clear(seen)}) > 1
