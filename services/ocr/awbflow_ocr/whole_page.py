"""Whole-page OCR: find every line, settle which way up it is, and read it."""

from collections import Counter

from awbflow.readers.detector import Detector
from awbflow.readers.models import Grey
from awbflow.readers.recogniser import Recogniser, Recognition
from awbflow.readers.regions import Region

_DETECTOR_PIXELS = 1_400_000
_VOTERS = 4  # lines in each direction that are always read both ways up
_SURE, _LEGIBLE = 0.9, 0.5
_SQUAT = 1.5  # so short a region is a character or two, and its shape doesn't show which way it runs


class WholePage:
    def __init__(self) -> None:
        self._detector = Detector()
        self._recogniser = Recogniser()

    def read(self, page: Grey) -> list[tuple[Region, Recognition]]:
        if page.min() == page.max():
            return []
        lines = []
        votes: Counter[int] = Counter()
        voters: Counter[int] = Counter()
        # The longest lines go first and show how the page lies. Digits can look sound upside down, so one
        # confident reading proves little, and the page's other lines break the tie.
        for region in sorted(self._detector.find(page, _DETECTOR_PIXELS), key=lambda r: r.height / r.length):
            turns = (0, 90, 180, 270) if region.length < _SQUAT * region.height else (0, 180)
            ways = sorted(map(region.turned, turns), key=lambda way: -votes[way.turn])
            best = ways[0], self._recogniser.read(ways[0].cut_from(page))
            voters[region.turn] += 1
            if len(turns) == 2 and (voters[region.turn] <= _VOTERS or best[1].confidence < _SURE):
                other = ways[1], self._recogniser.read(ways[1].cut_from(page))
                votes[ways[0].turn] += _evidence(best[1]) > _evidence(other[1])
                votes[ways[1].turn] += _evidence(other[1]) > _evidence(best[1])
                best = max(best, other, key=lambda line: _evidence(line[1]))
            if best[1].confidence >= _LEGIBLE:
                lines.append(best)
        return sorted(lines, key=lambda line: (line[0].y, line[0].x))


def _evidence(recognition: Recognition) -> float:
    """Sure characters count for a reading and unsure ones against it. A mean would favour one that skips the hard."""
    return sum(2 * character.confidence**2 - 1 for character in recognition.characters if character.text != " ")
