"""The few earlier pages that a page might repeat. Looking or reading alike proves nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from awbflow_dedup.compare.types import Fingerprint

NEAR_BITS = 10
RECORDED, STRONG = 60, 85

_FROM_EACH_INDEX = 4
_RARE = 8  # pages; a word on more belongs to the template
_WORD = re.compile(r"\w[\w.,/-]*\w")


class PageRef(NamedTuple):
    """An earlier page."""

    paper: int
    page: int


@dataclass(frozen=True, slots=True)
class Candidate:
    spot: PageRef
    distance: int | None
    similarity: int | None
    stands_out: bool = False
    """It reads strongly alike, and shares far more rare words than any other page does."""


class Index:
    def __init__(self, pages: Mapping[PageRef, Fingerprint]) -> None:
        """Indexes pages by hash and by word. Of those that are exactly alike, the first stands for all."""
        self._pages = pages
        self.exact: dict[str, PageRef] = {}
        for spot, page in pages.items():
            if not page.is_blank:
                self.exact.setdefault(page.canonical, spot)
        self._spots = [spot for spot in self.exact.values() if pages[spot].hashes]
        self._hashes = np.array([pages[spot].hashes[0] for spot in self._spots], np.uint64)
        self._holders: defaultdict[str, list[PageRef]] = defaultdict(list)
        for spot in self.exact.values():
            for word in set(_words(pages[spot])):
                self._holders[word].append(spot)

    def shortlist(self, page: Fingerprint) -> list[Candidate]:
        """The pages that this one may repeat, likeliest first. Only a few ever have their texts compared."""
        votes: Counter[PageRef] = Counter()
        for word in set(_words(page)):
            if len(holders := self._holders.get(word, ())) <= _RARE:
                votes.update(holders)
        by_words = sorted(votes, key=lambda spot: (-votes[spot], spot))[:_FROM_EACH_INDEX]
        found = []
        for spot in {*by_words, *self._nearest(page)}:
            distance, similarity = measure(page, self._pages[spot])
            looks_alike, reads_alike = distance is not None and distance <= NEAR_BITS, similarity is not None
            if looks_alike or reads_alike:
                rival = max((votes[other] for other in by_words if other != spot), default=0)
                stands_out = (similarity or 0) >= STRONG and votes[spot] > 1.5 * rival
                found.append(Candidate(spot, distance, similarity, stands_out))
        return sorted(found, key=lambda one: (-votes[one.spot], -(one.similarity or 0), one.distance or 0, one.spot))

    def _nearest(self, page: Fingerprint) -> list[PageRef]:
        if not page.hashes:
            return []
        distances = np.bitwise_count(self._hashes ^ np.array(page.hashes, np.uint64)[:, None]).min(axis=0)
        return [self._spots[at] for at in np.argsort(distances, kind="stable")[:_FROM_EACH_INDEX]]


def measure(page: Fingerprint, other: Fingerprint) -> tuple[int | None, int | None]:
    """Bits between the perceptual hashes at the best turn, and the texts' similarity if it is worth recording."""
    distance = (
        min((turn ^ other.hashes[0]).bit_count() for turn in page.hashes) if page.hashes and other.hashes else None
    )
    mine, theirs = (" ".join(sorted(_words(each))) for each in (page, other))
    similarity = round(fuzz.ratio(mine, theirs)) if mine and theirs else 0
    return distance, similarity if similarity >= RECORDED else None


def is_reworded(page: Fingerprint, other: Fingerprint) -> bool:
    """Whether they have different notes, or are born-digital and have different characters. That needs no proof."""
    return page.notes != other.notes or bool(page.wording and other.wording and page.wording != other.wording)


def _words(page: Fingerprint) -> list[str]:
    return _WORD.findall(page.text.upper())
