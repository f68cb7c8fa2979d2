"""Ties the documents of a rescanned batch to our covers before them."""

from collections.abc import Sequence
from itertools import takewhile

from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.rules import links
from awbflow_match.rules.family import Family
from awbflow_match.rules.papers import Paper
from awbflow_match.rules.placements import Placement


def behind_covers(papers: Sequence[Paper], family: Family) -> dict[Paper, Placement]:
    """Places as many pages as each cover counts, up to the first document that speaks against it."""
    found: dict[Paper, Placement] = {}
    is_last_page_first = bool(papers and papers[-1].cover and not papers[0].cover)
    for at, first in enumerate(papers):
        if not (cover := first.cover):
            continue
        tie, taken, pages = Tie(TieKind.COVER, first.pages[0]), [first], 0
        behind = [] if is_last_page_first else list(takewhile(lambda one: not one.cover, papers[at + 1 :]))
        is_whole = sum(len(one.pages) for one in behind) == cover.pages  # and so is as someone filed it
        for paper in behind:
            if cover.pages is not None and pages >= cover.pages:
                break
            own = {one.value for one in family.shown[paper].own} or set(paper.other_numbers)
            if own and own.isdisjoint(family.numbers_of(cover.awb)):
                found[paper] = Placement(paper, doubt=Reason.NAME_CONTRADICTED)
                break
            if not (own or is_whole) and links.speaks_against(paper, taken):
                break
            taken.append(paper)
            pages += len(paper.pages)
        found |= dict.fromkeys(taken, Placement(cover.awb, tie))
    return found
