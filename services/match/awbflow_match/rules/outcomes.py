"""Turns a file's placements into what is recommended for each document: filed, or open and why."""

from collections.abc import Iterator

from awbflow.domain.decisions import Caption, Disposition, Document, Source
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.rules import links
from awbflow_match.rules.attachments import awaited_tie
from awbflow_match.rules.candidates import Candidate, CandidateRole
from awbflow_match.rules.family import Family
from awbflow_match.rules.findings import Tier
from awbflow_match.rules.list_references import listed_row
from awbflow_match.rules.papers import MAIN_PAPERS, SHIPPERS_PAPERS, Paper
from awbflow_match.rules.placements import Placement
from awbflow_match.rules.tying import Ties


def documents_of(family: Family, ties: Ties) -> list[Document]:
    """The file's documents in order, with its blank pages among them."""
    papers, facts = family.papers_of[None], family.files[None].evidence.pages
    if all(one.cover for one in papers):  # to leave all of it out, someone must have seen it
        pages = tuple(one.page for one in facts)
        return [Document(pages, Disposition.OPEN, reason=Reason.NO_NUMBER)]
    written = {page for one in papers for page in one.pages}
    blank = [Document((one.page,), Disposition.BLANK) for one in facts if one.page not in written]
    return sorted([*_Outcomes(family, ties).of_papers(), *blank], key=lambda one: one.pages)


class _Outcomes:
    def __init__(self, family: Family, ties: Ties) -> None:
        self._family, self._ties = family, ties
        self._shipments = ties.placed.shipments_in(family.papers)
        self._name = family.names[None]

    def of_papers(self) -> Iterator[Document]:
        is_contradicted = self._is_name_contradicted()
        for paper in self._family.papers_of[None]:
            if paper.cover and not paper.cover.is_written_on:
                yield Document(paper.pages, Disposition.OLD_COVER, paper.kind)
                continue
            placement = self._ties.placed.get(paper)
            awb, tie, reason = self._placed(paper, placement) if placement else self._untied(paper)
            if is_contradicted and placement and not placement.doubt:
                reason = Reason.NAME_CONTRADICTED
            if not (placement or tie) and reason in (Reason.NO_NUMBER, Reason.NO_TIE):
                tie = awaited_tie(self._family, self._ties.placed, paper)
            if reason:
                yield Document(paper.pages, Disposition.OPEN, paper.kind, awb, tie, reason)
            else:
                yield Document(paper.pages, Disposition.FILED, paper.kind, awb, tie, method=self._method(awb))

    def _placed(self, paper: Paper, placement: Placement) -> tuple[str | None, Tie | None, Reason | None]:
        awb, tie = placement.awb, placement.tie
        if placement.doubt or awb is None:
            return awb, tie, placement.doubt
        own = self._family.shown[paper].own
        if not self._goes_under_master(awb) and not (tie and tie.kind is TieKind.COVER):
            if any(one.standing is CandidateRole.LONE_MASTER for one in own):
                return awb, tie, Reason.MASTER_ONLY
            if len(own) > 1:
                return awb, tie, self._flaw(awb) or Reason.SEVERAL_NUMBERS
            pieces = {one.value for one in own} or self._own_numbers(awb)
            awb = pieces.pop() if len(pieces) == 1 else awb
        elif own and own[0].value != awb and tie and tie.kind is TieKind.OWN_NUMBER:
            shown = self._family.shown
            master = next(one for one in (paper, *shown) if awb in shown[one].values(CandidateRole.MASTER))
            tie = Tie(TieKind.MASTER_NUMBER, master.pages[0], master.submission, piece=own[0].value)
        return awb, tie, self._flaw(awb)

    def _own_numbers(self, awb: str) -> set[str]:
        shown = (self._family.shown[one] for one in self._shipments[awb])
        return {one.value for each in shown for one in each.own if one.standing is CandidateRole.SHIPMENT}

    def _goes_under_master(self, awb: str) -> bool:
        """Whether it has more than one piece's label and its copies. A lone piece does not wait for its master."""
        has_papers = any(one.kind in SHIPPERS_PAPERS for one in self._shipments[awb])
        has_pieces = len(self._own_numbers(awb)) > 1
        return (has_papers and has_pieces) or ((has_papers or has_pieces) and self._flaw(awb) is None)

    def _flaw(self, awb: str) -> Reason | None:
        if awb in self._family.corrected:
            return Reason.CORRECTED_NUMBER
        files = self._family.files
        flaws = [file.flaw(awb) for file in files.values() if awb in file.candidates] or [files[None].flaw(awb)]
        return None if None in flaws else flaws[0]

    def _method(self, awb: str | None) -> Source:
        """The best source of the shipment's number, in the file itself if it has it."""
        found = (file.candidates[awb] for file in self._family.files.values() if awb in file.candidates)
        if candidate := next(found, None):
            return candidate.method
        is_behind_cover = any(one.cover for one in self._shipments.get(awb or "", ()))
        return Source.BARCODE if is_behind_cover else Source.REFERENCE

    def _untied(self, paper: Paper) -> tuple[str | None, Tie | None, Reason]:
        shown, name = self._family.shown[paper], self._name
        if paper in self._ties.statements:
            return None, None, Reason.SEVERAL_NUMBERS
        if paper in self._ties.contested:
            return None, None, Reason.SEVERAL_TIES
        if uncaptioned := shown.values(CandidateRole.UNCAPTIONED):
            if len(uncaptioned) > 1:
                return None, None, Reason.SEVERAL_NUMBERS
            return uncaptioned.pop(), Tie(TieKind.MENTION, paper.pages[0]), Reason.DOUBTFUL_NUMBER
        if name and name.is_uncaptioned and len(name.numbers) == 1:
            return next(iter(name.numbers)), Tie(name.kind), Reason.DOUBTFUL_NUMBER
        is_by_master = name and all(map(self._family.consolidations.has_houses, name.numbers))
        if (shown.masters or is_by_master) and not shown.is_masters and not listed_row(paper, self._family.listing):
            return None, None, Reason.NO_HOUSE
        if name and name.can_tie and name.is_for_family and not self._family.is_all_read:
            return next(iter(name.numbers)), Tie(name.kind), Reason.NO_TIE
        if name and not (self._shipments or is_by_master):
            if len(name.fresh) > 1:
                return None, None, Reason.SEVERAL_TIES if name.is_for_family else Reason.SEVERAL_NUMBERS
            if name.fresh and len(name.numbers) > 1:  # a reply, whose text gives the next shipment
                ((awb, kind),) = name.fresh
                return awb, Tie(kind), Reason.NAME_CONTRADICTED
            return None, None, Reason.NAME_CONTRADICTED
        if row := listed_row(paper, self._family.listing):
            return row.awb, Tie(TieKind.LIST_REFERENCE, column=row.column), Reason.UNCONFIRMED_REFERENCE
        in_sentences = shown.mentioned(Caption.SENTENCE)
        if len(in_sentences) == 1:
            ((awb, page),) = in_sentences.items()
            return awb, Tie(TieKind.MENTION, page), Reason.ONLY_MENTIONED
        if in_sentences or shown.mentioned(Caption.OTHER_SHIPMENT):
            return None, None, Reason.ONLY_MENTIONED
        if self._shipments:
            return None, None, Reason.NO_TIE
        file = self._family.files[None]
        is_unlisted = any(_is_valid_but_unlisted(one, self._family) for one in file.candidates.values())
        return None, None, Reason.NOT_LISTED if is_unlisted else Reason.NO_NUMBER

    def _is_name_contradicted(self) -> bool:
        """Whether the name gives a shipment that is not here, and just one other is: either may be the mistake."""
        name, family = self._name, self._family
        if not (name and name.fresh):
            return False
        here = self._ties.placed.shipments_in(family.spoken_of(None))
        if len(here) != 1 or not isinstance(awb := next(iter(here)), str):
            return False
        untied = (one for one in family.spoken_of(None) if one not in self._ties.placed and one.kind in MAIN_PAPERS)
        if any(links.speaks_against(one, here[awb]) for one in untied):
            return False  # the name may be theirs
        astray = {
            one for one in name.numbers - family.numbers_of(awb) if not family.consolidations.is_master_of(one, awb)
        }
        if name.is_for_family:  # a pre-alert's subject may list the houses
            astray = {one for one in astray if not family.consolidations.is_master_of(awb, one)}
        return astray == name.numbers if name.is_for_family else bool(astray)


def _is_valid_but_unlisted(candidate: Candidate, family: Family) -> bool:
    judge = family.files[None].judge
    is_valid = judge.is_valid(candidate.value) and not judge.is_unchecked(candidate.value)
    return candidate.tier > Tier.LOW and is_valid and candidate.value not in family.listing
