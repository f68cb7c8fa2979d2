"""The fast read, inside the sandbox: find lines and barcodes, spot every line, confirm the promising runs."""

import cmath
import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

import cv2
import numpy as np

from awbflow.documents.marks.blank import is_blank
from awbflow.documents.marks.covers import is_bare
from awbflow.documents.pages.note_panel import hide_notes
from awbflow.documents.pages.pdf import Document, complaints, open_pdf
from awbflow.documents.readers.recogniser import Recogniser
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Region
from awbflow.documents.readers.spotter import Spotter
from awbflow.domain.cover_layout import ROWS, VALUES_AT, CoverLayout, find_cover
from awbflow.domain.formats import NumberFormat, named
from awbflow.domain.reading import PPOCR, SPOTTER, Box, Line, PageReading
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_ocr.barcodes import read_bars
from awbflow_ocr.corrections import is_corrected, struck_and_misread
from awbflow_ocr.digit_runs import Run, promising_runs
from awbflow_ocr.join_fragments import joined_regions
from awbflow_ocr.line_finder import LineFinder
from awbflow_ocr.photos import CLOSE_UP, Photo, not_superseded, photos_on
from awbflow_ocr.preprocess import NARROW
from awbflow_ocr.stamps import under_stamps
from awbflow_ocr.view import View, corners, darkest_colour, parts_of_page, whole_page

_LEGIBLE, _CLEAR = 0.4, 0.9
_FEW_CHARACTERS = 12
_EDGE, _FEW_EDGES = 30, 25  # at an eighth of the size; about as many as one small number has
_MOST_LINES, _MOST_RUNS = 3000, 150  # a page; runs left unconfirmed are match's to ask about
_COUNT_LENGTH, _COUNT_HEIGHT = 25, 11  # points, for three digits on a cover

finder, spotter, recogniser = LineFinder(), Spotter(), Recogniser()


def read(job: Job, pages: list[tuple[int, list[Box]]], formats: list[str]) -> list[PageReading]:
    """Reads pages. Each comes with the parts of it to read, or with none for all of it."""
    readings = []
    confirmed: set[str] = set()
    with mapped(job.source) as data, open_pdf(data) as clean:
        for number, parts in pages:
            job.step()
            hide_notes(clean, number)
            complained = complaints()
            if parts:
                view = parts_of_page(clean, number, parts, job.limits.page_pixels)
            else:
                view = whole_page(clean, number, job.limits.page_pixels)
            reading = PageReading(number, round(view.raster.width, 2), round(view.raster.height, 2), ())
            if not parts and _is_blank(clean, number, view) and complaints() == complained:
                readings.append(replace(reading, is_blank=True))
            else:
                photos = photos_on(clean, number, view, job.limits.page_pixels)
                readings.append(_read_page(reading, view, photos, named(formats), confirmed, is_whole=not parts))
    return readings


def spot(view: View, regions: Sequence[Region]) -> list[Recognition]:
    """Reads lines with the spotter, and then the numbers that were found in pieces as one line each."""
    longest = sorted(regions, key=lambda region: region.height / region.length)[:_MOST_LINES]
    spotted = [seen for seen in spotter.read_either_way_up(view.sheet, longest) if seen.text]
    return spotted + spotter.read(view.sheet, list(joined_regions(spotted)))


def _is_blank(clean: Document, number: int, view: View) -> bool:
    """A scan in colour is tried again, since yellow is next to white in grey."""
    if not is_blank(view.sheet, view.raster.scale):
        return False
    darkest = darkest_colour(clean, number, view)
    return darkest is None or is_blank(darkest.sheet, darkest.raster.scale)


def _read_page(
    page: PageReading,
    view: View,
    photos: Iterable[Photo],
    formats: Sequence[NumberFormat],
    confirmed: set[str],
    *,
    is_whole: bool,
) -> PageReading:
    """Reads barcodes and lines. Numbers in `confirmed` were shown beyond doubt, and need no second reader."""
    found = finder.find(view.sheet)
    bars, spotted = read_bars(view, found.barcodes), _legible(view, found.lines)
    lines: list[Line] = []
    corrected: list[Box] = []

    def read_view(view: View, bars: Sequence[Line], spotted: Sequence[Recognition], look: str = "") -> None:
        confirmed.update(in_barcodes := {line.text for line in bars if line.text})
        runs = _promising(spotted, formats)
        lines.extend([*bars, *_confirm(view, spotted, runs, confirmed, look)])
        corrected.extend(view.box_of(run.region) for run in corrected_runs(view, spotted, runs, formats, in_barcodes))

    for photo in photos:
        for close_up in photo.close_ups(view, spotted, bars):
            near = finder.find(close_up.sheet)
            read_view(
                close_up, read_bars(close_up, near.barcodes), _legible(close_up, close_up.whole(near.lines)), CLOSE_UP
            )
            spotted = not_superseded(view, spotted, close_up, formats)
            bars = [line for line in bars if line.text or not close_up.shows(corners(line.box))]
        bars = [line for line in bars if line.text or not photo.is_bare_at(line.box)]
        spotted = photo.without_noise(view, spotted)
    read_view(view, bars, spotted)
    lifted, regions = under_stamps(view, finder)
    stamped = _legible(lifted, regions)
    lines += _confirm(lifted, stamped, _promising(stamped, formats), confirmed, "unstamped")
    page = replace(page, corrected=tuple(corrected), needs_ocr=is_whole and _is_illegible(view, lines))
    if is_whole and (layout := find_cover(lines)):
        lines += _page_count(view, layout)
        page = replace(page, is_bare_cover=is_bare(view.sheet, view.raster.scale, layout, lines))
    return replace(page, lines=tuple(lines))


def _legible(view: View, regions: Sequence[Region]) -> list[Recognition]:
    return [seen for seen in spot(view, regions) if seen.confidence >= _LEGIBLE]


def _promising(spotted: Sequence[Recognition], formats: Sequence[NumberFormat]) -> list[Run]:
    return [run for seen in spotted for run in promising_runs(seen, formats)][:_MOST_RUNS]


def _confirm(
    view: View, spotted: Sequence[Recognition], runs: Sequence[Run], confirmed: set[str], look: str = ""
) -> list[Line]:
    """The spotted lines, and the strong reader's readings of their runs."""
    lines = [view.line(seen, SPOTTER, look) for seen in spotted]
    for run in runs:
        if run.value not in confirmed:
            seen = NARROW.read(run, view.sheet, recogniser)
            lines.append(view.line(seen, PPOCR, look))
            if run.value and run.value in "".join(filter(str.isalnum, seen.text)):
                confirmed.add(run.value)
    return lines


def corrected_runs(
    view: View, spotted: Sequence[Recognition], runs: Sequence[Run], formats: Sequence[NumberFormat], barcodes: Set[str]
) -> list[Run]:
    promising, on_page = {run.line for run in runs}, {*barcodes, *(run.value for run in runs if run.value)}
    others = [seen for seen in spotted if seen.region not in promising]
    corrected = [run for run in runs if is_corrected(view.sheet, run, spotter)]
    return corrected + list(struck_and_misread(view.sheet, others, formats, on_page))


def _page_count(view: View, layout: CoverLayout) -> list[Line]:
    """Both readers' readings of a cover's count of pages, which is too short for the finder."""
    scale, turn = view.raster.scale, layout.turn
    at = layout.on_page(VALUES_AT + _COUNT_LENGTH / 2, ROWS["PAGES"]) * scale
    length, height = (side * abs(turn) * scale for side in (_COUNT_LENGTH, _COUNT_HEIGHT))
    cell = Region(at.real, at.imag, length, height, math.degrees(cmath.phase(turn)) % 360)
    strong = NARROW.read(Run(cell, cell, 3, None), view.sheet, recogniser)
    return [view.line(spotter.read(view.sheet, [cell])[0], SPOTTER, "count"), view.line(strong, PPOCR, "count")]


def _is_illegible(view: View, lines: Sequence[Line]) -> bool:
    """Whether the page shows something, of which next to nothing could be read."""
    if sum(len(line.text) for line in lines if line.confidence >= _CLEAR) >= _FEW_CHARACTERS:
        return False
    edges = cv2.morphologyEx(view.sheet.halved(3), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return bool(np.count_nonzero(edges > _EDGE) >= _FEW_EDGES)
