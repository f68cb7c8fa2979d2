"""The fast read, inside the sandbox: find lines and barcodes, spot every line, confirm the promising runs."""

from collections.abc import Sequence

import cv2
import numpy as np

from awbflow.documents.pages.pdf import open_pdf
from awbflow.documents.readers.recogniser import Recogniser
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Region
from awbflow.documents.readers.spotter import Spotter
from awbflow.domain.formats import NumberFormat, named
from awbflow.domain.reading import PPOCR, SPOTTER, Box, Line, PageReading
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_ocr.barcodes import read_bars
from awbflow_ocr.digit_runs import promising_runs
from awbflow_ocr.join_fragments import joined_regions
from awbflow_ocr.line_finder import LineFinder
from awbflow_ocr.preprocess import NARROW
from awbflow_ocr.stamps import under_stamps
from awbflow_ocr.view import View, parts_of_page, whole_page

_LEGIBLE, _CLEAR = 0.4, 0.9
_FEW_CHARACTERS = 12
_EDGE, _FEW_EDGES = 30, 25  # at an eighth of the size; about as many as one small number has
_MOST_LINES, _MOST_RUNS = 3000, 150  # a page; runs left unconfirmed are match's to ask about

finder, spotter, recogniser = LineFinder(), Spotter(), Recogniser()


def read(job: Job, pages: list[tuple[int, list[Box]]], formats: list[str]) -> list[PageReading]:
    """Reads pages. Each comes with the parts of it to read, or with none for all of it."""
    readings = []
    confirmed: set[str] = set()
    with mapped(job.source) as data, open_pdf(data) as clean:
        for number, parts in pages:
            job.step()
            if parts:
                view = parts_of_page(clean, number, parts, job.limits.page_pixels)
            else:
                view = whole_page(clean, number, job.limits.page_pixels)
            lines = tuple(_read_page(view, named(formats), confirmed))
            width, height = round(view.raster.width, 2), round(view.raster.height, 2)
            readings.append(PageReading(number, width, height, lines, not parts and _is_illegible(view, lines)))
    return readings


def spot(view: View, regions: Sequence[Region]) -> list[Recognition]:
    """Reads lines with the spotter, and then the numbers that were found in pieces as one line each."""
    longest = sorted(regions, key=lambda region: region.height / region.length)[:_MOST_LINES]
    spotted = [seen for seen in spotter.read_either_way_up(view.sheet, longest) if seen.text]
    return spotted + spotter.read(view.sheet, list(joined_regions(spotted)))


def _read_page(view: View, formats: Sequence[NumberFormat], confirmed: set[str]) -> list[Line]:
    """Reads barcodes and lines. Numbers in `confirmed` were shown beyond doubt, and need no second reader."""
    found = finder.find(view.sheet)
    lines = read_bars(view, found.barcodes)
    confirmed.update(line.text for line in lines)
    lines += _read_lines(view, found.lines, formats, confirmed)
    return lines + _read_lines(*under_stamps(view, finder), formats, confirmed, "unstamped")


def _read_lines(
    view: View, regions: Sequence[Region], formats: Sequence[NumberFormat], confirmed: set[str], look: str = ""
) -> list[Line]:
    spotted = [seen for seen in spot(view, regions) if seen.confidence >= _LEGIBLE]
    lines = [view.line(seen, SPOTTER, look) for seen in spotted]
    for run in [run for seen in spotted for run in promising_runs(seen, formats)][:_MOST_RUNS]:
        if run.value not in confirmed:
            seen = NARROW.read(run, view.sheet, recogniser)
            lines.append(view.line(seen, PPOCR, look))
            if run.value and run.value in "".join(filter(str.isalnum, seen.text)):
                confirmed.add(run.value)
    return lines


def _is_illegible(view: View, lines: Sequence[Line]) -> bool:
    """Whether the page shows something, of which next to nothing could be read."""
    if sum(len(line.text) for line in lines if line.confidence >= _CLEAR) >= _FEW_CHARACTERS:
        return False
    edges = cv2.morphologyEx(view.sheet.halved(3), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return bool(np.count_nonzero(edges > _EDGE) >= _FEW_EDGES)
