"""When the archive may vouch for a number that the list lacks, and what follows if it does."""

from dataclasses import replace

from awbflow.domain.archive import Answer, ArchiveAnswer
from awbflow.domain.decisions import Observation, Recommendation, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import PPOCR, Depth
from awbflow_match.candidates import Candidate
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.explanation import Explained, Verdict, explain
from awbflow_match.findings import Tier, loose_end
from awbflow_match.listing import Listing
from awbflow_match.rules import Case, ReadMore, recommend

_WON = "it is not on the list, but the archive knows it, and it is high-tier, read twice and has no rival"


def question(evidence: Evidence, listing: Listing) -> str | None:
    """The number to ask about, if its absence from the list is all that stands in the file's way."""
    only = _only_unlisted(evidence, listing)
    return only.value if only and _is_read_twice(only) else None


def recommend_with(evidence: Evidence, listing: Listing, said: ArchiveAnswer | None) -> Recommendation | ReadMore:
    if not (said and said.answer is Answer.YES):
        return _second_read(evidence, listing) or recommend(evidence, listing)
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


def _only_unlisted(evidence: Evidence, listing: Listing) -> Candidate | None:
    case = Case(evidence, listing)
    if len(case.shipments) != 1 or case.outcome().reason is not Reason.NOT_LISTED or case.more_to_read():
        return None
    (only,) = case.shipments
    if only.value in listing or only.tier is not Tier.HIGH:
        return None
    # Once it counts as listed, a bare number with a neighbouring serial is a rival.
    return only if Case(evidence, listing.plus(only.value)).outcome().status is Status.MATCHED else None


def _second_read(evidence: Evidence, listing: Listing) -> ReadMore | None:
    """A number that only the text layer gives is read again from the page's pixels."""
    only = _only_unlisted(evidence, listing)
    if only is None or _is_read_twice(only) or evidence.survey.depth >= Depth.LOOSE_ENDS:
        return None
    in_text = next((seen for seen in _reads(only) if seen.source is Source.TEXT), None)
    return ReadMore(Depth.LOOSE_ENDS, (loose_end(in_text),)) if in_text else None


def _reads(candidate: Candidate) -> list[Observation]:
    seen = (seen for place in candidate.findings for seen in place.seen)
    return [one for one in seen if one.value == candidate.value and one.source is not Source.REPAIR]


def _is_read_twice(candidate: Candidate) -> bool:
    """The archive knows far more numbers than the list, so a misreading is likelier to find a shipment there."""
    reads = _reads(candidate)
    readers = {seen.reader if seen.page else "name" for seen in reads}
    return len(readers) > 1 or len({seen.place for seen in reads if seen.reader == PPOCR and is_clear(seen)}) > 1
