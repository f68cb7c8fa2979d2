"""When the archive may vouch for a number that the list lacks, and what follows if it does."""

from dataclasses import replace

from awbflow.domain.archive import Answer, ArchiveAnswer
from awbflow.domain.decisions import Recommendation, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import PPOCR
from awbflow_match.candidates import Candidate
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.explanation import Explained, Verdict, explain
from awbflow_match.findings import Tier
from awbflow_match.listing import Listing
from awbflow_match.rules import Case, ReadMore, recommend

_WON = "it is not on the list, but the archive knows it, and it is high-tier, read beyond doubt and has no rival"


def question(evidence: Evidence, listing: Listing) -> str | None:
    """The number to ask about, if its absence from the list is all that stands in the file's way."""
    case = Case(evidence, listing)
    if len(case.shipments) != 1 or case.outcome().reason is not Reason.NOT_LISTED or case.more_to_read():
        return None
    (only,) = case.shipments
    if only.value in listing or only.tier is not Tier.HIGH or not _is_read_twice(only):
        return None
    # Once it counts as listed, a bare number with a neighbouring serial is a rival.
    return only.value if Case(evidence, listing.plus(only.value)).outcome().status is Status.MATCHED else None


def recommend_with(evidence: Evidence, listing: Listing, said: ArchiveAnswer | None) -> Recommendation | ReadMore:
    if not (said and said.answer is Answer.YES):
        return recommend(evidence, listing)
    outcome = recommend(evidence, listing.plus(said.value))
    return outcome if isinstance(outcome, ReadMore) else replace(outcome, method=Source.ARCHIVE)


def explain_with(evidence: Evidence, listing: Listing, said: ArchiveAnswer | None) -> list[Explained]:
    if not (said and said.answer is Answer.YES):
        return explain(evidence, listing)
    return [
        replace(one, is_listed=False, why=_WON if one.verdict is Verdict.WON else one.why)
        if one.value == said.value
        else one
        for one in explain(evidence, listing.plus(said.value))
    ]


def _is_read_twice(candidate: Candidate) -> bool:
    """The archive knows far more numbers than the list, so a misreading is likelier to find a shipment there."""
    reads = [seen for place in candidate.findings for seen in place.seen if seen.value == candidate.value]
    if any(seen.source in (Source.TEXT, Source.BARCODE) for seen in reads):
        return True  # nothing was guessed, so a second read could only repeat it
    optical = [seen for seen in reads if seen.source is Source.OCR]
    clear_places = {seen.place for seen in optical if seen.reader == PPOCR and is_clear(seen)}
    is_named = any(seen.page is None for seen in reads)
    return len({seen.reader for seen in optical}) + is_named > 1 or len(clear_places) > 1
