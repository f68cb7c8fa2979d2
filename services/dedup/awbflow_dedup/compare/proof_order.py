"""Which pairs of pages are worth a proof, and in what order."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from awbflow_dedup.compare.shortlist import Candidate, PageRef
from awbflow_dedup.compare.types import Verdict

PROBES = 6
SHORTLISTED_PROOFS = 3
"""For each page. It may get two more, by following its neighbours."""


@dataclass(frozen=True)
class Plan:
    shortlists: dict[int, list[Candidate]]
    """For each new page that has no exact original."""
    exact: dict[int, PageRef]
    earlier: list[list[int]]
    """The pages of each paper that may be opened."""


@dataclass
class ProofResults:
    proved: dict[int, PageRef] = field(default_factory=dict)
    doubted: dict[int, PageRef] = field(default_factory=dict)
    """Each other page's likeliest candidate, leaving out those that were proved to differ."""
    changed: list[tuple[int, PageRef]] = field(default_factory=list)
    """The pairs that were."""
    is_complete: bool = True


class OutOfTime(Exception):
    pass


def search(plan: Plan, prove: Callable[[int, PageRef], Verdict]) -> ProofResults:
    """Probe a few pages, and try the rest only if something repeats. `prove` may raise `OutOfTime`."""
    state = _Search(plan, prove)
    try:
        state.run()
    except OutOfTime:
        state.findings.is_complete = False
    for page, candidates in plan.shortlists.items():
        possible = [one.spot for one in candidates if not state.verdicts.get((page, one.spot), Verdict.NOISY).is_change]
        if possible and page not in state.findings.proved:
            state.findings.doubted[page] = possible[0]
    state.findings.changed = [pair for pair, verdict in state.verdicts.items() if verdict.is_change]
    return state.findings


class _Search:
    def __init__(self, plan: Plan, prove: Callable[[int, PageRef], Verdict]) -> None:
        self._plan, self._prove = plan, prove
        self._earlier = {PageRef(paper, page) for paper, pages in enumerate(plan.earlier) for page in pages}
        self.verdicts: dict[tuple[int, PageRef], Verdict] = {}
        self.findings = ProofResults()

    def run(self) -> None:
        for page, spot in self._plan.exact.items():
            self._follow(page, spot)
        listed = {page: candidates for page, candidates in sorted(self._plan.shortlists.items()) if candidates}
        spread = list(listed)[:: max(1, -(-len(listed) // PROBES))]
        for page in [*(page for page in listed if listed[page][0].stands_out), *spread]:
            self._try(page, listed[page][0].spot)
        for rank in range(SHORTLISTED_PROOFS):
            for page in listed if self.findings.proved or self._plan.exact else spread:
                if rank < len(listed[page]):
                    self._try(page, listed[page][rank].spot)

    def _try(self, page: int, spot: PageRef) -> None:
        if self._is_open(page, spot) and self._verdict(page, spot) is Verdict.SAME:
            self.findings.proved[page] = spot
            self._follow(page, spot)

    def _follow(self, page: int, spot: PageRef) -> None:
        """Tries a repeat's neighbours, which likely repeat its original's. Only here is a blank page a repeat."""
        hits = deque([(page, spot)])
        while hits:
            page, spot = hits.popleft()
            for step in 1, -1:
                pair = page + step, PageRef(spot.paper, spot.page + step)
                if self._is_open(*pair) and self._verdict(*pair) in (Verdict.SAME, Verdict.BLANK):
                    self.findings.proved[pair[0]] = pair[1]
                    hits.append(pair)

    def _is_open(self, page: int, spot: PageRef) -> bool:
        return page in self._plan.shortlists and page not in self.findings.proved and spot in self._earlier

    def _verdict(self, page: int, spot: PageRef) -> Verdict:
        if (page, spot) not in self.verdicts:
            self.verdicts[page, spot] = self._prove(page, spot)
        return self.verdicts[page, spot]
