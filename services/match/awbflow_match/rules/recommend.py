"""What the evidence and the list add up to: a recommendation, or a request for more reading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from awbflow.domain.decisions import Filing, Recommendation, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import Depth, Hidden, LooseEnd
from awbflow_match.evidence import NAMES, Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.candidates import Candidate, CandidateRole, candidates_of
from awbflow_match.rules.findings import Judge, Tier, loose_end
from awbflow_match.rules.repairs import needs_repair
from awbflow_match.rules.unresolved import hints, obscured, unresolved_places
from awbflow_match.thresholds import MOST_LOOSE_ENDS

_BLOCKS_IN_ORDER = (Reason.READINGS_DISAGREE, Reason.UNCONFIRMED_NUMBER, Reason.UNREADABLE_NUMBER)


@dataclass(frozen=True)
class ReadMore:
    depth: Depth
    """Always deeper than the evidence, so the ladder ends."""
    loose_ends: tuple[LooseEnd, ...] = ()
    pages: tuple[int, ...] = ()


def recommend(evidence: Evidence, listing: ListSnapshot) -> Recommendation | ReadMore:
    case = Assessment(evidence, listing)
    return case.more_to_read() or case.outcome()


def own_reading(evidence: Evidence, listing: ListSnapshot) -> ReadMore | None:
    """What must still be read of a file before its relatives can rely on it. It never depends on them."""
    more = Assessment(evidence, listing).more_to_read()
    return more if more and more.depth < Depth.WHOLE_PAGES else None


def needs_relatives(evidence: Evidence, listing: ListSnapshot) -> bool:
    """Whether the other files of its mail or ZIP file could change what is decided."""
    return not any(one.pages for one in Assessment(evidence, listing).shipments)


class Assessment:
    """A file's findings, candidates and unresolved places, weighed against one version of the list."""

    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        self.survey = evidence.survey
        trusted = _name_alone(evidence) if self.survey.rules.trust_names else None
        self.is_settled_by_name = (
            trusted is not None and Assessment(trusted, listing).outcome().status is Status.MATCHED
        )
        self._evidence = trusted if trusted and self.is_settled_by_name else evidence

        self.judge = Judge(self._evidence, listing)
        self.findings = self.judge.findings()
        self.candidates = candidates_of(self.findings, self.judge)
        shown = [one for one in self.candidates if one.standing in (CandidateRole.SHIPMENT, CandidateRole.LONE_MASTER)]
        ranking = self.survey.rules.ranking
        self.shipments = [
            one for one in shown if not (ranking and any(other.outranks(one, ranking) for other in shown))
        ]
        leader = self.shipments[0].value if len(self.shipments) == 1 else None
        masters = {one.value for one in self.candidates if one.standing is CandidateRole.MASTER}
        self.open = unresolved_places(self.findings, self.judge, leader, masters)
        self.open += obscured(self._evidence, self.findings, self.judge)

    def more_to_read(self) -> ReadMore | None:
        survey = self.survey
        if survey.shortfall or self.is_settled_by_name:
            return None
        if survey.scanned and survey.depth < Depth.FAST:
            return ReadMore(Depth.FAST, pages=survey.scanned)
        if survey.depth < Depth.LOOSE_ENDS and (ends := self._loose_ends()):
            if len(ends) > MOST_LOOSE_ENDS:
                return ReadMore(Depth.WHOLE_PAGES, pages=tuple(sorted({end.page for end in ends})))
            return ReadMore(Depth.LOOSE_ENDS, loose_ends=ends)
        if survey.depth < Depth.WHOLE_PAGES and (pages := self._pages_to_read_whole()):
            return ReadMore(Depth.WHOLE_PAGES, pages=pages)
        return None

    def outcome(self) -> Recommendation:
        """The recommendation if nothing more is read."""
        if len(self.shipments) > 1 and not self.survey.shortfall:
            is_name_astray = any(one.is_in_name and not one.pages for one in self.shipments)
            on_pages = [one for one in self.shipments if one.pages]
            reason = Reason.NAME_CONTRADICTED if is_name_astray and len(on_pages) == 1 else Reason.SEVERAL_NUMBERS
            return Recommendation(Status.NEEDS_REVIEW, reason, proposals=_split(on_pages, self.survey.pages))
        if objection := self.survey.shortfall or self._review_reason():
            return Recommendation(Status.NEEDS_REVIEW, objection)
        (winner,) = self.shipments
        filing = Filing(winner.value, tuple(range(1, self.survey.pages + 1)))
        return Recommendation(Status.MATCHED, method=winner.method, filings=(filing,))

    def _review_reason(self) -> Reason | None:
        blocks = {place.blocks for place in self.open}
        if reason := next((reason for reason in _BLOCKS_IN_ORDER if reason in blocks), None):
            return reason
        if self.shipments:
            return self.flaw(self.shipments[0])
        is_any_valid = any(one.tier > Tier.LOW and self.judge.is_valid(one.value) for one in self.candidates)
        return Reason.NOT_LISTED if is_any_valid else Reason.NO_NUMBER

    def flaw(self, shipment: Candidate) -> Reason | None:
        """Why the file cannot be filed under this candidate, if there is a reason."""
        if shipment.standing is CandidateRole.LONE_MASTER:
            return Reason.MASTER_ONLY
        if shipment.value not in self.judge.listing:
            return Reason.NOT_LISTED if self.judge.is_valid(shipment.value) else Reason.WRONG_CHECK_DIGIT
        if self.judge.listing.is_in_grace(shipment.value) and needs_repair(shipment.value, self._evidence):
            return Reason.NOT_LISTED
        # A list can hold a stray phone number, so one that fails its check must be shown as a shipment's.
        needed = Tier.STANDARD if shipment.is_in_name or self.judge.is_valid(shipment.value) else Tier.HIGH
        return Reason.DOUBTFUL_NUMBER if shipment.tier < needed else None

    def _loose_ends(self) -> tuple[LooseEnd, ...]:
        runs = [place.finding.seen[0] for place in self.open if place.is_optical]
        runs += hints(self._evidence, self.judge)
        # Two readers can agree on a wrong digit, and a failed check says that they may have.
        runs += [
            finding.seen[0]
            for one in self.shipments
            if one.method is Source.OCR and self.flaw(one) is Reason.WRONG_CHECK_DIGIT
            for finding in one.findings
        ]
        return tuple(dict.fromkeys([*map(loose_end, runs), *self.survey.unanswered]))

    def _pages_to_read_whole(self) -> tuple[int, ...]:
        if all(self.flaw(one) not in (None, Reason.NOT_LISTED) for one in self.shipments):
            return self.survey.scanned
        if len(self.shipments) > 1:
            return ()
        hinted = {seen.value for seen in self._evidence.observations if seen.hidden is Hidden.HINT}
        if any(value in self.judge.listing for value in hinted - self.judge.confirmed):
            return self.survey.scanned  # another reader saw a second shipment, and does not say where
        pages = {end.page for end in self.survey.unanswered if end.kind is LooseEnd.Kind.CAPTION}
        unread = (Reason.UNCONFIRMED_NUMBER, Reason.UNREADABLE_NUMBER)
        in_doubt = [place for place in self.open if place.is_optical and not place.finding.settled]
        pages |= {place.finding.page or 0 for place in in_doubt if place.blocks in unread}
        pages.update(self.survey.illegible)  # one of them could be another shipment's
        return tuple(page for page in self.survey.scanned if page in pages)


def _name_alone(evidence: Evidence) -> Evidence:
    survey = replace(evidence.survey, rules=structs.replace(evidence.survey.rules, trust_names=False))
    return Evidence(survey, tuple(seen for seen in evidence.observations if seen.source in NAMES))


def _split(shipments: Sequence[Candidate], pages: int) -> tuple[Filing, ...]:
    """Proposes filings. A page with no number goes with the one before, and front pages with the first shipment."""
    shown = defaultdict(list)
    for shipment in shipments:
        for page in shipment.pages:
            shown[page].append(shipment.value)
    if not shown:
        return ()
    proposed = defaultdict(list)
    last = shown[min(shown)][0]
    for page in range(1, pages + 1):
        for awb in shown.get(page, [last]):
            proposed[last := awb].append(page)
    return tuple(Filing(awb, tuple(its_pages)) for awb, its_pages in proposed.items())
