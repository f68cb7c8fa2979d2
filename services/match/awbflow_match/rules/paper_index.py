"""Finds the documents that one may share something with, so that a long stack is not compared pair by pair."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, extract

from awbflow.domain.references import reference_key
from awbflow_match.page_facts import Party
from awbflow_match.rules.papers import Paper
from awbflow_match.rules.parties import principals
from awbflow_match.thresholds import ALIKE_NAMES

_HEAD = 6
"""Letters with which an abbreviated name still starts."""


class PaperIndex:
    """Each answer is a shortlist, in the order of the file."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self._papers = papers
        self._by_reference: defaultdict[str, set[int]] = defaultdict(set)
        self._by_line: defaultdict[str, set[int]] = defaultdict(set)
        for at, paper in enumerate(papers):
            for key in paper.reference_keys:
                self._by_reference[key].add(at)
            for line in (line for party in principals(paper.parties) for line in _lines(party)):
                self._by_line[line].add(at)
        self._keys = list(self._by_reference)
        self._one_sided = {at for at, paper in enumerate(papers) if not paper.has_both_sides}

    def with_references(self, keys: Iterable[str]) -> list[Paper]:
        return self._in_order(at for key in keys for at in self._by_reference.get(key, ()))

    def with_references_near(self, keys: Iterable[str]) -> list[Paper]:
        near = (extract(key, self._keys, scorer=Levenshtein.distance, score_cutoff=1, limit=None) for key in keys)
        return self.with_references(key for found in near for key, _, _ in found)

    def with_parties(self, paper: Paper) -> list[Paper]:
        """Those that may share two of its parties, or one if they name only one side."""
        each = [set().union(*map(self._with_line, _lines(party))) for party in principals(paper.parties)]
        twice = (one & other for at, one in enumerate(each) for other in each[:at])
        return self._in_order(set().union(*twice, *(one & self._one_sided for one in each)))

    def _with_line(self, line: str) -> set[int]:
        return set().union(*(self._by_line[other] for other in self._alike_lines[line]))

    @cached_property
    def _alike_lines(self) -> dict[str, set[str]]:
        lines, by_head = list(self._by_line), defaultdict(set)
        for line in lines:
            by_head[line[:_HEAD]].add(line)
        alike = cdist(lines, lines, scorer=Levenshtein.normalized_similarity, score_cutoff=ALIKE_NAMES)
        return {
            line: by_head[line[:_HEAD]] | {lines[at] for at in row.nonzero()[0]}
            for line, row in zip(lines, alike, strict=True)
        }

    def _in_order(self, places: Iterable[int]) -> list[Paper]:
        return [self._papers[at] for at in sorted(set(places))]


def _lines(party: Party) -> list[str]:
    """Its name and the start of its address. The town is everyone's."""
    return list(filter(None, map(reference_key, (party.name, *party.address[:-1][:2]))))
