"""What our two small networks and the script that trains them must agree on."""

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Framing, Grey

PAGE_DPI = 192
"""The finder sees the page at half of this."""
CELL = 4
"""Page pixels to each side of one of the finder's answers."""
MAPS = ACROSS, DOWN, SLANTED, BARS, LOG_HEIGHT = range(5)
"""The finder's maps: the cores of lines that run across, down and aslant; barcodes; and the letters' height."""
USUAL_HEIGHT = 18

UNKNOWN = "*"
ALPHABET = "_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ #+-./:," + UNKNOWN
"""The spotter's outputs, starting with CTC's blank. One more says that the line is upside down."""
FRAMING = Framing(rows=24, letter_rows=14, stretch=1.15)
STEP = 4
"""Columns to each of the spotter's answers."""
GAP = 16
"""Empty columns between lines, which the spotter takes end to end."""


def page_input(pixels: Grey) -> NDArray[np.float32]:
    return np.asarray((pixels.astype(np.float32) - 200) / 80, np.float32)


def line_input(cutting: Grey) -> NDArray[np.float32]:
    """Normalises a line, so faded and crisp print come out alike. The floor keeps bare paper from becoming noise."""
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(cutting))
    return (cutting.astype(np.float32) - mean) / (deviation + 4)
