"""Reading the barcodes in a painted place. The decoder scans every row and column, so repeats are left out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from awbflow.documents.pages.drawing import Pixels
from awbflow.documents.readers.barcodes import Barcodes, read_barcodes
from awbflow.domain.reading import Box

_LONGEST_RUN = 12  # points: more than any bar or space is wide, so only their length is cut


def read_bars(pixels: Pixels, scale: float, origin: tuple[float, float], *, bars_first: bool) -> Barcodes:
    """Decodes the barcodes in these pixels. `scale` is pixels a point, and `origin` their corner in page points."""
    reach = max(1, round(_LONGEST_RUN * scale / 2))
    rows = _kept((pixels[1:] != pixels[:-1]).any(axis=1), reach)
    pixels = pixels[rows]
    columns = _kept((pixels[:, 1:] != pixels[:, :-1]).any(axis=0), reach)
    found = read_barcodes(pixels.take(columns, axis=1), 1, bars_first=bars_first)

    def on_page(box: Box) -> Box:
        left, right = (round(origin[0] + _restored(x, columns) / scale, 2) for x in box[0::2])
        top, bottom = (round(origin[1] + _restored(y, rows) / scale, 2) for y in box[1::2])
        return left, top, right, bottom

    return Barcodes([replace(line, box=on_page(line.box)) for line in found.lines], list(map(on_page, found.decoded)))


def _kept(changes: NDArray[np.bool_] | np.bool_, reach: int) -> NDArray[np.intp]:
    """The indices of the lines that are within reach of a change or of an edge."""
    near = np.convolve(np.r_[True, changes, True], np.ones(2 * reach))
    return np.flatnonzero(near[reach:-reach])


def _restored(at: float, kept: NDArray[np.intp]) -> float:
    index = min(max(0, int(at)), len(kept) - 1)
    return at + int(kept[index]) - index
