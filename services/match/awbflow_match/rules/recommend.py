"""Recommends what to do with each document of a file, or asks for more reading."""

from collections.abc import Set
from dataclasses import dataclass, replace

from msgspec import structs

from awbflow.domain.decisions import Disposition, Recommendation, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import Depth, Hidden, LooseEnd
from awbflow_match.evidence import NAMES, Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules import links, mail_text
from awbflow_match.rules.family import Family
from awbflow_match.rules.findings import loose_end
from awbflow_match.rules.outcomes import documents_of
from awbflow_match.rules.tying import Ties
from awbflow_match.rules.unresolved import hints
from awbflow_match.thresholds import MOST_LOOSE_ENDS

# What a document shows is known, so more reading would not help.
_READ_ENOUGH = (Reason.SEVERAL_NUMBERS, Reason.OTHER_CARRIER, Reason.CORRECTED_NUMBER)
_NEAREST, _MOST_READ_WITH = 12, 2
_UNREAD = (Reason.UNCONFIRMED_NUMBER, Reason.UNREADABLE_NUMBER)
_READ_ENOUGH_IF_PROPOSED = (
    Reason.NOT_LISTED,
    Reason.NAME_CONTRADICTED,
    Reason.READINGS_DISAGREE,
    Reason.OTHER_MASTER,
    *_UNREAD,
)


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
    more = Assessment(replace(evidence, relatives={}), listing).more_to_read()
    return more if more and more.depth < Depth.WHOLE_PAGES else None


def needs_relatives(evidence: Evidence, listing: ListSnapshot) -> bool:
    """Whether the other files of its mail or ZIP file could change what is decided."""
    case = Assessment(replace(evidence, relatives={}), listing)
    family = case.family
    if case.is_settled_by_name or case.survey.shortfall:
        return False
    is_named_otherwise = any(one.reason is Reason.NAME_CONTRADICTED for one in case.documents)
    return is_named_otherwise or bool(family.masters) or not all(one.own for one in family.shown.values())


class Assessment:
    """A file's documents, their ties and their unresolved places, weighed against one version of the list."""

    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        self.survey = evidence.survey
        trusted = _name_alone(evidence) if self.survey.rules.trust_names and not self.survey.is_mail_text else None
        self.is_settled_by_name = (
            trusted is not None
            and not any(listing.houses_of(seen.value) for seen in trusted.observations)  # a pre-alert must be cut
            and Assessment(trusted, listing).outcome().status is Status.MATCHED
        )
        self.family = Family(trusted if trusted and self.is_settled_by_name else evidence, listing)
        self.file = self.family.files[None]
        self._ties = Ties(self.family)
        self.documents = documents_of(self.family, self._ties)
        if self.survey.is_mail_text:
            self.documents = [
                mail_text.decided(self.family, self.documents[0], lambda one: Assessment(one, listing).outcome())
            ]
        shown = ((paper, self.family.shown[paper]) for paper in self.family.papers_of[None])
        self.open = [place for paper, numbers in shown for place in numbers.unresolved(self._ties.numbers_for(paper))]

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
        if self.survey.shortfall:
            return Recommendation(Status.NEEDS_REVIEW, self.survey.shortfall)
        if not self.survey.rules.split_stacks and self.documents[0].reason is Reason.SEVERAL_NUMBERS:
            return self._proposed_split()
        return Recommendation.of(self.documents)

    def _proposed_split(self) -> Recommendation:
        """What splitting would do, for a person to accept at a site that has switched it off."""
        split = Assessment(_with_rules(self.file.evidence, split_stacks=True), self.family.listing).documents
        held = (replace(one, disposition=Disposition.OPEN, reason=Reason.SEVERAL_NUMBERS, method=None) for one in split)
        return Recommendation.of(list(held))

    def _loose_ends(self) -> tuple[LooseEnd, ...]:
        runs = [place.finding.seen[0] for place in self.open if place.is_optical]
        runs += hints(self.file.evidence, self.file.judge)
        # Two readers can agree on a wrong digit, and a failed check says that they may have.
        failing = {one.awb for one in self.documents if one.reason is Reason.WRONG_CHECK_DIGIT}
        runs += [
            finding.seen[0]
            for one in self.file.candidates.values()
            if one.value in failing and one.method is Source.OCR
            for finding in one.findings
        ]
        return tuple(dict.fromkeys([*map(loose_end, runs), *self.survey.unanswered]))

    def _pages_to_read_whole(self) -> tuple[int, ...]:
        evidence, judge = self.file.evidence, self.file.judge
        hinted = {seen.value for seen in evidence.observations if seen.hidden is Hidden.HINT}
        if any(value in judge.listing for value in hinted - judge.confirmed):
            return self.survey.scanned  # another reader saw a further shipment, and does not say where
        pages = {end.page for end in self.survey.unanswered if end.kind is LooseEnd.Kind.CAPTION}
        in_doubt = [place for place in self.open if place.is_optical and not place.finding.settled]
        pages |= {place.finding.page or 0 for place in in_doubt if place.blocks in _UNREAD}
        pages.update(self.survey.illegible)  # one of them could be another shipment's
        pages.update(one.pages[0] for one in self.family.papers_of[None] if not one.facts[0].is_legible)
        for one in self.documents:
            is_known = one.reason in _READ_ENOUGH or (one.awb and one.reason in _READ_ENOUGH_IF_PROPOSED)
            if one.disposition is Disposition.OPEN and not is_known:
                pages.update(one.pages)
        pages.update(self._nearly_tied_to(pages))
        left_out = (one for one in self.documents if one.disposition in (Disposition.BLANK, Disposition.OLD_COVER))
        pages.difference_update(*(one.pages for one in left_out))
        return tuple(page for page in self.survey.scanned if page in pages)

    def _nearly_tied_to(self, pages: Set[int]) -> list[int]:
        """The first pages of documents that an untied one nearly matches: the misreading may as well be on those."""
        papers = self.family.papers_of[None]
        placed = [one for one in papers if one in self._ties.placed]
        found = []
        for paper in (one for one in papers if one.pages[0] in pages and one not in self._ties.placed):
            nearest = sorted(placed, key=lambda one: abs(one.pages[0] - paper.pages[0]))[:_NEAREST]
            found += [one.pages[0] for one in nearest if links.is_nearly_tied(paper, one)][:_MOST_READ_WITH]
        return found


def _name_alone(evidence: Evidence) -> Evidence:
    survey = _with_rules(evidence, trust_names=False).survey
    return Evidence(survey, tuple(seen for seen in evidence.observations if seen.source in NAMES))


def _with_rules(evidence: Evidence, **changes: bool) -> Evidence:
    return replace(evidence, survey=replace(evidence.survey, rules=structs.replace(evidence.survey.rules, **changes)))
