"""The numbers that a file shows, and which of them each document gives as its own."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass

from awbflow.domain.decisions import Caption
from awbflow.domain.outcomes import Reason
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.candidates import Candidate, CandidateRole, candidates_of, is_misprint_of
from awbflow_match.rules.findings import Finding, Judge, Tier
from awbflow_match.rules.repairs import needs_repair
from awbflow_match.rules.unresolved import UnresolvedPlace, obscured, unresolved_places

_BLOCKS_IN_ORDER = (Reason.READINGS_DISAGREE, Reason.UNCONFIRMED_NUMBER, Reason.UNREADABLE_NUMBER)
_OWN = (CandidateRole.SHIPMENT, CandidateRole.LONE_MASTER)


class FileNumbers:
    """One file's findings. A number that is confirmed or captioned on one page is so on all."""

    def __init__(self, evidence: Evidence, listing: ListSnapshot) -> None:
        self.evidence = evidence
        self.judge = Judge(evidence, listing)
        self.findings = self.judge.findings()
        covers = {one.page for one in evidence.pages if one.cover}
        given = [one for one in self.findings if not one.is_mention and one.page not in covers]
        self.candidates = {one.value: one for one in candidates_of(given, self.judge)}
        shipments = (one.value for one in self.candidates.values() if one.standing is not CandidateRole.BYSTANDER)
        self.sound = {value for value in shipments if value in listing or self.judge.is_valid(value)}
        self._on_page: defaultdict[int | None, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            self._on_page[finding.page].append(finding)
        self._obscured: defaultdict[int | None, list[UnresolvedPlace]] = defaultdict(list)
        for place in obscured(evidence, self.findings, self.judge):
            self._obscured[place.finding.page].append(place)

    @property
    def in_names(self) -> list[Finding]:
        return self._on_page[None]

    def on(self, pages: Iterable[int]) -> "ShownNumbers":
        findings = [one for page in pages for one in self._on_page[page]]
        candidates = candidates_of([one for one in findings if not one.is_mention], self.judge, self.sound)
        own = [one for one in candidates if one.standing in _OWN]
        if ranking := self.evidence.survey.rules.ranking:
            rivals = [*own, *(one for one in self.candidates.values() if one.is_in_name and one.standing in _OWN)]
            own = [one for one in own if not any(other.outranks(one, ranking) for other in rivals)]
        half_shown = [place for page in pages for place in self._obscured[page]]
        return ShownNumbers(self.judge, findings, candidates, own, half_shown)

    def flaw(self, value: str) -> Reason | None:
        """Why nothing can be filed under this number, if there is a reason."""
        listing, is_valid = self.judge.listing, self.judge.is_valid(value)
        if value not in listing:
            return Reason.NOT_LISTED if is_valid else Reason.WRONG_CHECK_DIGIT
        if (shown := self.candidates.get(value)) is None:
            return None
        if self.judge.is_unchecked(value):  # each document that shows it needs a caption of its own
            return None
        if listing.is_in_grace(value) and needs_repair(value, self.evidence):
            return Reason.NOT_LISTED
        # A list can hold a stray phone number, so one that fails its check must be shown as a shipment's.
        needed = Tier.STANDARD if shown.is_in_name or is_valid else Tier.HIGH
        return Reason.DOUBTFUL_NUMBER if shown.tier < needed else None


@dataclass(frozen=True)
class ShownNumbers:
    """The numbers on one document."""

    judge: Judge
    findings: list[Finding]
    candidates: list[Candidate]
    own: list[Candidate]
    half_shown: list[UnresolvedPlace]
    masters: Set[str] = frozenset()
    """On a house's paper: the consolidation's numbers, which it may show without being in doubt."""
    is_masters: bool = False
    """It is a master's own paper, so it may list houses whether or not they can be read."""

    def values(self, role: CandidateRole) -> set[str]:
        return {one.value for one in self.candidates if one.standing is role}

    def mentioned(self, *captions: Caption) -> dict[str, int | None]:
        """The shipments' numbers that it gives in these ways, each with its page."""
        found = (one for one in self.findings if one.caption in captions)
        return {value: one.page for one in found for value in sorted(one.possible)}

    @property
    def corrected(self) -> list[Finding]:
        """The places where what may be a shipment's number has been corrected."""
        marked = (one for one in self.findings if not one.is_mention and any(seen.is_corrected for seen in one.seen))
        return [one for one in marked if one.is_announced or any(map(self.judge.is_known, one.possible))]

    @property
    def bare(self) -> set[str]:
        """Its valid, unlisted numbers of which nothing says what they are."""
        others = (one for one in self.candidates if one.standing is CandidateRole.BYSTANDER and one.tier > Tier.LOW)
        return {
            one.value for one in others if self.judge.is_valid(one.value) and not self.judge.is_unchecked(one.value)
        }

    def unresolved(self, numbers: Set[str]) -> list[UnresolvedPlace]:
        """The places that need more reading or a person, if it is to go under a shipment that has these numbers."""
        heard = [
            one for one in self.findings if not one.is_mention or (one.caption is Caption.SENTENCE and not self.own)
        ]
        if self.judge.has_patterns:
            heard = list(filter(self._could_matter, heard))
        masters = self.values(CandidateRole.MASTER)
        return unresolved_places(heard, self.judge, {*numbers, *self.masters}, masters) + self.half_shown

    def _could_matter(self, finding: Finding) -> bool:
        """False for what only looks like a house, and for all but the carriers' numbers on a master's paper."""
        values = [seen.value for seen in finding.seen if seen.is_whole]
        is_house = bool(values) and all(map(self.judge.is_unchecked, values))
        if self.is_masters and self.own:
            return any(self.judge.is_valid(one) and not self.judge.is_unchecked(one) for one in values)
        return not (is_house and finding.is_something_else)

    def objection(self, numbers: Set[str]) -> Reason | None:
        """What on it speaks against a shipment that has these numbers, or with none against any."""
        if self.corrected:
            return Reason.CORRECTED_NUMBER
        blocks = {place.blocks for place in self.unresolved(numbers)}
        if reason := next((reason for reason in _BLOCKS_IN_ORDER if reason in blocks), None):
            return reason
        for misprint in self.values(CandidateRole.MISPRINT):
            if not any(is_misprint_of(misprint, number) for number in numbers):
                return Reason.WRONG_CHECK_DIGIT
        if numbers and not self.is_masters and self.values(CandidateRole.UNCAPTIONED) - numbers:
            return Reason.SEVERAL_NUMBERS if self.own else Reason.DOUBTFUL_NUMBER
        if not self.own and numbers:
            in_sentences = self.mentioned(Caption.SENTENCE).keys()
            if in_sentences - numbers or self.mentioned(Caption.OTHER_SHIPMENT).keys() & numbers:
                return Reason.ONLY_MENTIONED
        return None
