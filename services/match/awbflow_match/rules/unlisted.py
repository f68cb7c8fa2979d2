"""Accepts a number that the list lacks, if the archive knows it or the policy trusts its carrier's prefix."""

from dataclasses import replace
from typing import Any

from awbflow.domain.archive import Answer, ArchiveAnswer
from awbflow.domain.decisions import Disposition, Observation, Recommendation, Source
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


def number_to_ask(evidence: Evidence, listing: ListSnapshot) -> str | None:
    """The number to ask the archive about, if its absence from the list is all that stands in the file's way."""
    only = _only_unlisted(evidence, listing)
    return only.value if only and _is_read_twice(only) and not _passes_by_prefix(evidence, listing) else None


def second_read(evidence: Evidence, listing: ListSnapshot) -> ReadMore | None:
    """Asks for a number that only the text layer gives to be read from pixels too, so that it may be asked about."""
    only = _only_unlisted(evidence, listing)
    if only is None or _is_read_twice(only) or evidence.survey.depth >= Depth.LOOSE_ENDS:
        return None
    in_text = next((seen for seen in _reads(only) if seen.source is Source.TEXT), None)
    return ReadMore(Depth.LOOSE_ENDS, (loose_end(in_text),)) if in_text else None


def recommend_with(evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None) -> Recommendation | ReadMore:
    """The recommendation, counting as listed a number that its prefix or the archive's answer lets pass."""
    if prefixed := _passes_by_prefix(evidence, listing):
        return recommend(evidence, listing.with_number(prefixed))
    if not _is_known_to_archive(evidence, listing, said):
        return recommend(evidence, listing)
    assert said
    outcome = recommend(evidence, listing.with_number(said.value))
    if isinstance(outcome, ReadMore):
        return outcome
    vouched_for = {"method": Source.ARCHIVE}
    only_proposed = {"disposition": Disposition.OPEN, "reason": Reason.NOT_LISTED, "method": None}
    changes: dict[str, Any] = only_proposed if said.is_dormant else vouched_for
    return Recommendation.of(
        [replace(one, **changes) if one.awb == said.value and not one.reason else one for one in outcome.documents]
    )


def answer_for_replay(said: ArchiveAnswer | None, before: Recommendation) -> ArchiveAnswer | None:
    """A pinned answer, for a replay. A yes with no date, as release 0.1.0 pinned, files nothing that it had not."""
    if said and said.answer is Answer.YES and not said.last_archived_at and before.status is not Status.MATCHED:
        return replace(said, is_dormant=True)
    return said


def explain_with(evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None) -> list[Explained]:
    prefixed = _passes_by_prefix(evidence, listing)
    if not (
        value := prefixed
        or (said and not said.is_dormant and _is_known_to_archive(evidence, listing, said) and said.value)
    ):
        return explain(evidence, listing)
    why = _WON_BY_PREFIX if prefixed else _WON
    return [
        replace(one, is_listed=False, why=why if one.verdict is Verdict.WON else one.why) if one.value == value else one
        for one in explain(evidence, listing.with_number(value))
    ]


def _is_known_to_archive(evidence: Evidence, listing: ListSnapshot, said: ArchiveAnswer | None) -> bool:
    """Whether the archive said yes to this number. A replay under other rules may have an answer about another."""
    return said is not None and said.answer is Answer.YES and said.value == number_to_ask(evidence, listing)


def _passes_by_prefix(evidence: Evidence, listing: ListSnapshot) -> str | None:
    only = _only_unlisted(evidence, listing) if evidence.survey.rules.prefixed_needs_no_list else None
    return only.value if only and any(seen.is_prefixed for seen in _reads(only)) else None


def _only_unlisted(evidence: Evidence, listing: ListSnapshot) -> Candidate | None:
    """The first number whose absence from the list is all that keeps its documents open."""
    case = Assessment(evidence, listing)
    waiting = dict.fromkeys(one.awb for one in case.documents if one.reason is Reason.NOT_LISTED)
    if not waiting or case.survey.shortfall or case.more_to_read():
        return None
    for only in (case.file.candidates[awb] for awb in waiting if awb in case.file.candidates):
        # Once it counts as listed, a bare number with a neighbouring serial is a rival.
        if only.value not in listing and only.tier is Tier.HIGH:
            filings = Assessment(evidence, listing.with_number(only.value)).outcome().filings
            if any(one.awb == only.value for one in filings):
                return only
    return None


def _reads(candidate: Candidate) -> list[Observation]:
    seen = (seen for place in candidate.findings for seen in place.seen)
    return [one for one in seen if one.value == candidate.value and one.source is not Source.REPAIR]


def _is_read_twice(candidate: Candidate) -> bool:
    """Whether two reads agree. The archive knows far more numbers than the list, so a misreading may well be there."""
    reads = _reads(candidate)
    readers = {seen.reader if seen.page else "name" for seen in reads}
    return len(readers) > 1 or len({seen.place for seen in reads if seen.reader == PPOCR and is_clear(seen)}) > 1
