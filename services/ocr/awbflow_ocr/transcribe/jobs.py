"""Transcribing, inside the sandbox: the page's visible text, and the strong reader on every other line."""

from collections.abc import Iterator
from dataclasses import replace

from awbflow.documents.pages.pdf import Document, open_pdf
from awbflow.documents.pages.text import read_text
from awbflow.documents.readers.detector import Detector
from awbflow.documents.readers.recogniser import ROWS, STEP
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Framing, Region
from awbflow.domain.reading import PPOCR, TEXT, Box, Line, PageReading
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_ocr.fast_jobs import finder, recogniser, spotter
from awbflow_ocr.preprocess import dark_on_light
from awbflow_ocr.transcribe.reading_order import text_of
from awbflow_ocr.view import View, parts_of_page, whole_page

_MOST_LINES = 1500
_ZOOM = 1.2
_DETECTOR_PIXELS = 2_000_000
_LEGIBLE = 0.6
_LINES_A_STEP = 50
_LINE = Framing(ROWS, 29, stretch=1.0, margin=0.4)

_detector = Detector()


def transcribe(job: Job, page: int) -> str:
    with mapped(job.source) as data, open_pdf(data) as clean:
        reading = read_text(clean, page)
        lines = [line for line in reading.lines if line.reader == TEXT and not line.hidden and line.text.isprintable()]
        if reading.needs_ocr:
            lines += _read(job, _view(job, clean, reading), [line.box for line in lines])
    return text_of(lines)


def _view(job: Job, clean: Document, reading: PageReading) -> View:
    if reading.unread:
        return parts_of_page(clean, reading.page, reading.unread, job.limits.page_pixels)
    return whole_page(clean, reading.page, job.limits.page_pixels, _ZOOM)


def _read(job: Job, view: View, known: list[Box]) -> Iterator[Line]:
    found = _detector.find(view.sheet.pixels, _DETECTOR_PIXELS)
    regions = [one for one in found if not any(_is_within(view.box_of(one), box) for box in known)][:_MOST_LINES]
    for number, region in enumerate(_the_right_way_up(view, regions)):
        if number % _LINES_A_STEP == 0:
            job.step()
        seen = recogniser.read(dark_on_light(view.sheet.cut(region, _LINE, STEP)), region, _LINE)
        if seen.text and seen.confidence >= _LEGIBLE:
            yield view.line(seen, PPOCR)


def _the_right_way_up(view: View, regions: list[Region]) -> list[Region]:
    """Turns lines upright, by the vote of all that run the same way: a short one reads as well upside down."""
    spotted: list[Recognition] = spotter.read_either_way_up(view.sheet, finder.find(view.sheet).lines[:_MOST_LINES])
    votes = dict.fromkeys((0, 90, 180, 270), 0.0)
    for seen in spotted:
        votes[seen.region.turn] += seen.confidence * len(seen.text)
    main = max(votes, key=lambda turn: votes[turn])

    def upright(region: Region) -> Region:
        if region.length < 2.5 * region.height and region.turn % 180 != main % 180:  # a letter or two has no long side
            return replace(region, angle=main)
        return region if votes[region.turn] >= votes[(region.turn + 180) % 360] else region.flipped()

    return list(map(upright, regions))


def _is_within(inner: Box, outer: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]
