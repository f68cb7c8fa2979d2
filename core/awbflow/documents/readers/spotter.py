"""The cheap reader of every line on a page: our own small network."""

from collections.abc import Iterator, Sequence

import numpy as np

from awbflow.documents.readers.model_spec import ALPHABET, FRAMING, GAP, STEP, line_input
from awbflow.documents.readers.networks import Floats, own_network
from awbflow.documents.readers.recognition import Recognition, decode
from awbflow.documents.readers.regions import Framing, PageImage, Region

_STRIP_COLUMNS = 4000  # small enough for the network's layers to stay in the processor's cache
_PROBES, _PROBE_HEIGHTS = 4, 14


class Spotter:
    def __init__(self) -> None:
        self._network = own_network("spotter")

    def read_either_way_up(self, sheet: PageImage, regions: Sequence[Region]) -> list[Recognition]:
        """Reads lines. A few long ones show how the page lies, and any that look upside down are read twice."""
        likely = []
        for turn in (0, 90):
            alike = [region for region in regions if region.turn == turn]
            longest = sorted(alike, key=lambda region: region.height / region.length)[:_PROBES]
            halves = [min(region.length, _PROBE_HEIGHTS * region.height) / 2 for region in longest]
            probes = [region.part(-half, half) for region, half in zip(longest, halves, strict=True)]
            is_flipped = len(alike) > _PROBES and sum(lean for _, lean in self._read(sheet, probes, FRAMING)) > 0
            likely += [region.flipped() for region in alike] if is_flipped else alike

        read = list(self._read(sheet, likely, FRAMING))
        suspect = [index for index, (_, lean) in enumerate(read) if lean > 0]
        for index, other in zip(
            suspect, self._read(sheet, [likely[n].flipped() for n in suspect], FRAMING), strict=True
        ):
            read[index] = min(read[index], other, key=lambda one: one[1])
        return [seen for seen, _ in read]

    def read(self, sheet: PageImage, regions: Sequence[Region], framing: Framing = FRAMING) -> list[Recognition]:
        return [seen for seen, _ in self._read(sheet, regions, framing)]

    def _read(
        self, sheet: PageImage, regions: Sequence[Region], framing: Framing
    ) -> Iterator[tuple[Recognition, float]]:
        """Each line's reading, and a number that is positive if the line looks upside down."""
        gap = np.zeros((framing.rows, GAP), np.float32)
        pieces: list[Floats] = []
        placed: list[tuple[Region, slice]] = []
        columns = 0
        for number, region in enumerate(regions, 1):
            line = line_input(sheet.cut(region, framing, STEP))
            pieces += gap, line
            placed.append((region, slice((columns + GAP) // STEP, (columns + GAP + line.shape[1]) // STEP)))
            columns += GAP + line.shape[1]
            if columns >= _STRIP_COLUMNS or number == len(regions):
                scores = self._network.run(np.hstack([*pieces, gap])[np.newaxis])[:, 0]
                chances = np.exp(scores[:-1] - scores[:-1].max(axis=0))
                chances = np.ascontiguousarray((chances / chances.sum(axis=0)).T)
                for one, steps in placed:
                    yield (
                        decode(one, chances[steps], ALPHABET, STEP / framing.scale(one)),
                        float(scores[-1, steps].mean()),
                    )
                pieces, placed, columns = [], [], 0
