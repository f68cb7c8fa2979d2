"""Captions and terms in tiny type. Office scans blur their letters, so only their figures get the full test."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.comparing.imaging import Image
from awbflow.comparing.lines import Lines
from awbflow.readers.regions import Region, Sheet
from awbflow.readers.spotter import Spotter

_TALLEST = 13  # 7-point type is taller
_SHORTEST = 70
_MOST_LINES = 150
_SURE = 0.8
_REACH = 1.5  # line heights around a figure


@dataclass(frozen=True)
class SmallPrint:
    figures: dict[int, list[tuple[float, float]]]
    """For each line of it, by its label, the columns between which figures stand."""

    def is_prose(self, label: int, x: int) -> bool:
        return label in self.figures and not any(start <= x <= end for start, end in self.figures[label])


def small_print_of(spotter: Spotter, inks: tuple[Image, Image], lines: Lines) -> SmallPrint:
    """A figure on either page counts, and a line that neither shows plainly is no prose."""
    is_small = np.isfinite(lines.clarities) & (lines.heights <= _TALLEST) & (lines.boxes[:, 2] >= _SHORTEST)
    labels = (np.flatnonzero(is_small)[:_MOST_LINES] + 1).tolist()
    regions = [_region(lines, label) for label in labels]
    readings = zip(*(spotter.read_either_way_up(Sheet(~ink), regions) for ink in inks), strict=True)
    figures = {}
    for label, both in zip(labels, readings, strict=True):
        if max(reading.confidence for reading in both) >= _SURE:
            reach = _REACH * both[0].region.height
            middles = [
                reading.region.x + offset * reading.region.direction[0]
                for reading in both
                for character, offset in zip(reading.text, reading.offsets, strict=True)
                if character.isdigit()
            ]
            figures[label] = [(middle - reach, middle + reach) for middle in middles]
    return SmallPrint(figures)


def _region(lines: Lines, label: int) -> Region:
    left, top, width, rows, _ = lines.boxes[label - 1].tolist()
    moments = cv2.moments((lines.labels[top : top + rows, left : left + width] == label).view(np.uint8))
    slope = moments["mu11"] / moments["mu20"]
    y = top + 0.5 + moments["m01"] / moments["m00"] + slope * (width / 2 - moments["m10"] / moments["m00"])
    return Region(left + width / 2, y, width - 20, float(lines.heights[label - 1]), math.degrees(math.atan(slope)))
