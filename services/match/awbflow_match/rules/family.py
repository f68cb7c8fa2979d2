"""The documents of a file and of those that came with it, each with the numbers that it shows."""

from collections.abc import Mapping
from dataclasses import replace

from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import LooseEnd
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import PageFacts
from awbflow_match.rules.candidates import CandidateRole
from awbflow_match.rules.consolidations import Consolidations
from awbflow_match.rules.given_names import given_name, shared_names
from awbflow_match.rules.paper_index import PaperIndex
from awbflow_match.rules.papers import CARRIERS_PAPERS, SHIPPERS_PAPERS, Paper
from awbflow_match.rules.shown_numbers import FileNumbers, ShownNumbers
from awbflow_match.rules.splitting import split


class Family:
    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        self.listing = listing
        relatives = [(key, one) for key, one in sorted(evidence.relatives.items()) if not one.survey.is_mail_text]
        every: Mapping[str | None, Evidence] = dict([(None, evidence), *relatives])
        self.files = {key: FileNumbers(one, listing) for key, one in every.items()}
        self.consolidations = Consolidations(list(self.files.values()), listing)
        self.names = {key: given_name(file, self.consolidations) for key, file in self.files.items()}
        self.papers_of = {key: self._papers(key) for key in self.files}
        self.papers = [paper for papers in self.papers_of.values() for paper in papers]
        self.shown = {one: self._shown_on(one) for one in self.papers}
        self.of_masters = {one for one, shown in self.shown.items() if self.consolidations.is_for_all_houses(shown)}
        """The papers of consolidations as a whole. They lead no other paper to a shipment, and are no rival to one."""
        self.index = PaperIndex([one for one in self.papers if one not in self.of_masters])
        self.packets = {one.submission for one in self.papers if one.kind in SHIPPERS_PAPERS}
        """The files that have an invoice or the like."""
        self.masters = self._masters()
        """Of the pieces of multi-piece shipments, by each piece's number."""
        self.corrected = {value for one in self.shown.values() for place in one.corrected for value in place.possible}
        unread = (one.survey.shortfall for one in evidence.relatives.values())
        self.is_all_read = all(reason in (None, Reason.NOT_A_DOCUMENT, Reason.EMPTY_FILE) for reason in unread)
        """If not, a file that we cannot see may be another shipment's."""

    def spoken_of(self, key: str | None) -> list[Paper]:
        """The documents that a file's name speaks of: its own, or all in the folder or mail that bears it."""
        name = self.names[key]
        if not (name and name.is_for_family):
            return self.papers_of[key]
        bearing = (other for other, file in self.files.items() if name.numbers <= shared_names(file))
        return [paper for other in bearing for paper in self.papers_of[other]]

    def hides_number(self, paper: Paper) -> bool:
        """Whether it is a label or waybill whose barcode is undecoded, and of whose number nothing was read."""
        ends = self.files[paper.submission].evidence.survey.unanswered
        has_barcode = any(end.kind is LooseEnd.Kind.BARCODE and end.page in paper.pages for end in ends)
        is_read = any(one.is_announced for one in self.shown[paper].findings)
        return paper.kind in CARRIERS_PAPERS and has_barcode and not is_read

    def numbers_of(self, awb: str) -> set[str]:
        """A shipment's number, with those of its pieces."""
        return {awb, *(piece for piece, master in self.masters.items() if master == awb)}

    def may_go_under(self, awb: str, paper: Paper) -> bool:
        return self.consolidations.may_go_under(awb, self.shown[paper], paper)

    def _shown_on(self, paper: Paper) -> ShownNumbers:
        return self.consolidations.sorted_out(
            self.files[paper.submission].on(() if paper.cover else paper.pages), paper
        )

    def _masters(self) -> dict[str, str]:
        masters: dict[str, str] = {}
        for shown in self.shown.values():
            if len(given := shown.values(CandidateRole.MASTER)) == 1:
                masters |= dict.fromkeys(shown.values(CandidateRole.SHIPMENT), *given)
        return masters

    def _papers(self, submission: str | None) -> list[Paper]:
        evidence = self.files[submission].evidence
        survey, facts = evidence.survey, evidence.pages
        if facts and survey.rules.split_stacks:
            numbers = {
                page.page: {one.value for one in self._shown_on(Paper((page,), submission)).own} for page in facts
            }
            return [Paper(pages, submission) for pages in split(facts, numbers)]
        facts = facts or tuple(PageFacts(page, kind) for page, kind in enumerate(survey.page_kinds, 1))
        return [Paper(tuple(replace(one, is_blank=False, cover=None) for one in facts), submission)] if facts else []
