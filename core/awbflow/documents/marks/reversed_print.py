"""Tells whether a dark line runs through light digits on a dark band, where it shows only as a gap in each."""

import numpy as np

from awbflow.documents.marks.surroundings import HEIGHT
from awbflow.documents.readers.regions import Framing, PageImage, Region

_LIGHTER = 1.5  # how much further from the band's tone the print's lightest pixels are than its darkest
_RISES = np.linspace(-0.5, 0.5, 17)  # from one end of the number to the other, in its heights
_OFFSETS = np.arange(-4, 5)  # pixels from the middle
_LEAST_CONTRAST = 20  # grey levels
_DIMMED = 0.65  # unstruck digits keep over 0.85 of their light along every line


def is_struck_in_reverse(sheet: PageImage, number: Region) -> bool:
    cutting = sheet.cut(number, Framing(2 * HEIGHT, HEIGHT, margin=0)).astype(np.float32)
    top, bottom = HEIGHT // 2, HEIGHT // 2 + HEIGHT
    darkest, band, lightest = np.percentile(cutting[top:bottom], (3, 40, 97))
    beside = max(np.median(cutting[top - 1]), np.median(cutting[bottom]))  # bold black print has paper there
    if lightest - max(band, beside) < _LIGHTER * (band - darkest) + _LEAST_CONTRAST:
        return False
    columns = np.arange(cutting.shape[1])
    slanted = _RISES[:, None, None] * HEIGHT * (columns / len(columns) - 0.5)
    rows = np.rint(HEIGHT + _OFFSETS[:, None] + slanted).astype(int)
    peaks = np.percentile(cutting[rows, columns], 92, axis=-1) - band
    return bool(peaks.min() < _DIMMED * np.median(peaks))
