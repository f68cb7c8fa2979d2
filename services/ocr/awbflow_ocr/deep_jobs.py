"""The deep read, inside the sandbox: more pixels, a second line finder, and several preprocessings of each run."""

from collections.abc import Sequence
from dataclasses import replace

import cv2

from awbflow.documents.pages import boxes
from awbflow.documents.pages.note_panel import hide_notes
from awbflow.documents.pages.pdf import Document, open_pdf
from awbflow.documents.pages.raster import page_size, rasterise_area
from awbflow.documents.readers.barcodes import read_barcodes
from awbflow.documents.readers.detector import Detector
from awbflow.documents.readers.model_spec import FRAMING
from awbflow.documents.readers.recogniser import ROWS, STEP
from awbflow.documents.readers.recognition import SURE, Recognition
from awbflow.documents.readers.regions import Framing, Region
from awbflow.domain.formats import NumberFormat, named, valid_ends
from awbflow.domain.layout import frame
from awbflow.domain.reading import PPOCR, SPOTTER, Box, Line, LooseEnd, PageReading, touch
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_ocr.barcodes import read_bars
from awbflow_ocr.corrections import is_corrected
from awbflow_ocr.digit_runs import Run, promising_runs
from awbflow_ocr.fast_jobs import finder, recogniser, spot, spotter
from awbflow_ocr.photos import CLOSE_UP, CloseUp, Photo, not_superseded, photos_on
from awbflow_ocr.preprocess import LAST_RESORTS, NARROW, TIDIED, Preprocessing, dark_on_light, without_rules
from awbflow_ocr.stamps import under_stamps
from awbflow_ocr.tesseract import LineCrop
from awbflow_ocr.view import View, whole_page

_ZOOM = 1.4
_DETECTOR_PIXELS = 1_100_000
_AREA_PIXELS = 3_000_000
_ENLARGED_LINE = 34  # pixels for the height of a loose end's box
_BARCODE_SCALE = 300 / 72
_MOST_RUNS, _MOST_UNSURE_LINES, _MOST_WORDED_LINES = 40, 12, 20
_LOW_CONFIDENCE, _NOISE = 0.8, 0.5
_SHORTEST_WORD = 4
_LONGEST_LINE = 40  # times its height
_LINE = Framing(ROWS, 29, stretch=0.9, margin=0.4)
_FOR_TESSERACT = Framing(ROWS, 30, margin=0.3)
_SPREAD = replace(FRAMING, letter_rows=12, stretch=1.4, margin=1)

_detector = Detector()


class _DeepRead:
    """Gathers lines, and writes to the job's output the crops that Tesseract is to read."""

    def __init__(self, job: Job, formats: Sequence[NumberFormat]) -> None:
        self.lines: list[Line] = []
        self.corrected: list[Box] = []
        self.cuttings: list[LineCrop] = []
        self._job = job
        self._formats = formats

    def whole_page(self, clean: Document, page: int) -> None:
        view = whole_page(clean, page, self._job.limits.page_pixels, _ZOOM)
        if view.sheet.pixels.min() == view.sheet.pixels.max():
            return
        found = finder.find(view.sheet)
        self.lines += [line for line in read_barcodes(view.sheet.pixels, view.raster.scale).lines if line.text]
        bars, spotted = found.barcodes, _spot(view, found.lines)
        for photo in photos_on(clean, page, view, self._job.limits.page_pixels, in_doubt=True):
            for close_up in photo.close_ups(view, spotted, (), _ZOOM):
                self._close_up(close_up)
                spotted = not_superseded(view, spotted, close_up, self._formats)
            spotted = photo.without_noise(view, spotted)
            bars = [place for place in bars if not photo.is_bare_at(view.box(place))]
        self.lines += read_bars(view, bars, thorough=True)
        self.lines += [view.line(seen, SPOTTER, "page") for seen in spotted]
        self._reread_runs(view, spotted + self._detect(view, spotted, _DETECTOR_PIXELS), "page", all_of_them=False)
        self._reread_words(view, spotted)
        lifted, regions = under_stamps(view, finder)
        self._reread_runs(lifted, self._spot(lifted, regions, "page, unstamped"), "page, unstamped", all_of_them=True)

    def loose_ends(self, clean: Document, page: int, ends: Sequence[LooseEnd]) -> None:
        most_pixels = min(_AREA_PIXELS, self._job.limits.page_pixels)
        for photo in photos_on(clean, page, None, self._job.limits.page_pixels):
            for end in ends:
                if photo.holds(end.box):
                    self._loose_end(_in_photo(photo, end, most_pixels), end)
            ends = [end for end in ends if not photo.holds(end.box)]
        for end in ends:
            line_height = max(_thickness(end), 5)
            scale = _BARCODE_SCALE if end.kind is LooseEnd.Kind.BARCODE else min(_ENLARGED_LINE / line_height, 5)
            if raster := rasterise_area(clean, page, _surroundings(end, line_height), scale, most_pixels):
                self._loose_end(View(raster), end)

    def _close_up(self, view: CloseUp) -> None:
        found = finder.find(view.sheet)
        self.lines += read_bars(view, found.barcodes, thorough=True)
        name = f"page, {CLOSE_UP}"
        self._reread_runs(view, self._spot(view, view.whole(found.lines), name), name, all_of_them=False)

    def _loose_end(self, view: View, end: LooseEnd) -> None:
        if end.kind is LooseEnd.Kind.BARCODE:
            found = read_barcodes(view.sheet.pixels, 1, thorough=True)
            self.lines += [replace(line, box=view.box(line.box)) for line in found.lines]
            return
        is_run = end.kind is LooseEnd.Kind.RUN
        regions = [one for one in finder.find(view.sheet).lines if not is_run or touch(view.box_of(one), end.box)]
        spotted = self._spot(view, regions, "enlarged")
        if not any(any(promising_runs(seen, self._formats, all_of_them=True)) for seen in spotted):
            spotted += self._detect(view, [], view.sheet.pixels.size // 2)
        self._reread_runs(view, spotted, "enlarged", all_of_them=True, is_wanted=is_run)

    def _spot(self, view: View, regions: Sequence[Region], name: str) -> list[Recognition]:
        spotted = _spot(view, regions)
        self.lines += [view.line(seen, SPOTTER, name) for seen in spotted]
        return spotted

    def _detect(self, view: View, known: Sequence[Recognition], most_pixels: int) -> list[Recognition]:
        """Reads lines that our finder missed or cut up, and print that the spotter cannot, such as handwriting."""
        read = [seen.region.bounds for seen in known if seen.confidence >= _LOW_CONFIDENCE]
        missed = [one for one in _detector.find(view.sheet.pixels, most_pixels) if one.length > 4 * one.height]
        missed = [one for one in missed if not any(_covers(box, one) for box in read)]
        spotted = self._spot(view, missed, "detected")
        murky = [
            seen
            for seen in spotted
            if seen.confidence < _LOW_CONFIDENCE and seen.region.length < _LONGEST_LINE * seen.region.height
        ]
        murky.sort(key=lambda seen: -sum(map(str.isdigit, seen.text)))
        return spotted + self._read_strongly(view, murky[:_MOST_UNSURE_LINES])

    def _reread_words(self, view: View, spotted: Sequence[Recognition]) -> None:
        """Reads the first lines that the spotter was unsure of, since a page starts with its parties and references."""
        unsure = [
            seen
            for seen in spotted
            if len(seen.text) >= _SHORTEST_WORD and seen.confidence >= _NOISE and min(seen.confidences) < SURE
            if seen.region.length < _LONGEST_LINE * seen.region.height
            if not any(promising_runs(seen, self._formats, all_of_them=False))
        ]
        unsure.sort(key=lambda seen: frame(seen.region.bounds, seen.region.turn).top)
        self._read_strongly(view, unsure[:_MOST_WORDED_LINES])

    def _read_strongly(self, view: View, lines: Sequence[Recognition]) -> list[Recognition]:
        cuttings = ((dark_on_light(view.sheet.cut(seen.region, _LINE, STEP)), seen.region) for seen in lines)
        strong = [recogniser.read(cutting, region, _LINE) for cutting, region in cuttings]
        self.lines += [view.line(seen, PPOCR, "line") for seen in strong if seen.text]
        return strong

    def _reread_runs(
        self, view: View, spotted: Sequence[Recognition], name: str, *, all_of_them: bool, is_wanted: bool = False
    ) -> None:
        """Reads each promising run with the strong readers. A run `is_wanted` if match asked for it in particular."""
        studied: list[Run] = []
        for seen in spotted:
            for run in promising_runs(seen, self._formats, all_of_them=all_of_them):
                if len(studied) < _MOST_RUNS and not any(_covers(other.region.bounds, run.region) for other in studied):
                    studied.append(run)
                    if is_corrected(view.sheet, run, spotter):
                        self.corrected.append(view.box_of(run.region))
                    self._reread(view, run, self._numbers(seen), name, is_wanted=is_wanted)

    def _reread(self, view: View, run: Run, spotted: set[str], name: str, *, is_wanted: bool) -> None:
        """Reads a run in more ways the less the readers agree. `spotted` has the valid numbers in its line."""

        def numbers_in(*looks: Preprocessing) -> set[str]:
            read = {look.name: look.read(run, view.sheet, recogniser) for look in looks}
            self.lines += [view.line(seen, PPOCR, f"{name}, {way}") for way, seen in read.items()]
            return {number for seen in read.values() for number in self._numbers(seen)}

        if run.value in (strong := numbers_in(NARROW)):
            return
        strong |= numbers_in(TIDIED)
        cutting = without_rules(dark_on_light(view.sheet.cut(run.region, _FOR_TESSERACT)))
        columns = min(cutting.shape[1], LineCrop.WIDEST)
        self._job.output.write(cv2.resize(cutting, (columns, ROWS)).tobytes())
        self.cuttings.append(LineCrop(columns, ROWS, view.box_of(run.region), run.region.turn, name))
        if not spotted & strong and (spotted or strong or is_wanted):
            numbers_in(*LAST_RESORTS)
            self.lines.append(view.line(spotter.read(view.sheet, [run.region], _SPREAD)[0], SPOTTER, f"{name}, wide"))

    def _numbers(self, seen: Recognition) -> set[str]:
        return set(valid_ends("".join(filter(str.isalnum, seen.text)), self._formats))


def read(job: Job, page: int, loose_ends: list[LooseEnd], formats: list[str]) -> tuple[PageReading, list[LineCrop]]:
    """Reads these loose ends of one page or, if there are none, all of it."""
    deep = _DeepRead(job, named(formats))
    with mapped(job.source) as data, open_pdf(data) as clean:
        hide_notes(clean, page)
        if loose_ends:
            deep.loose_ends(clean, page, loose_ends)
        else:
            deep.whole_page(clean, page)
        width, height = page_size(clean, page)
    reading = PageReading(page, round(width, 2), round(height, 2), tuple(deep.lines), corrected=tuple(deep.corrected))
    return reading, deep.cuttings


def _spot(view: View, regions: Sequence[Region]) -> list[Recognition]:
    return [seen for seen in spot(view, regions) if _is_whole(view, seen.region)]


def _in_photo(photo: Photo, end: LooseEnd, most_pixels: int) -> CloseUp:
    """A close-up of a loose end. It may lie at any angle, so its box says little of its height or its direction."""
    short, long = sorted(boxes.sides(end.box))
    if end.kind is LooseEnd.Kind.BARCODE:
        return photo.around(boxes.grown(end.box, short / 4), photo.view.raster.scale, most_pixels)
    is_run = end.kind is LooseEnd.Kind.RUN
    line_height = max(min(short, long / (5 if is_run else 2)), 0.1)
    area = boxes.grown(end.box, line_height * (5 if is_run else 20))
    return photo.around(area, _ENLARGED_LINE / line_height, most_pixels)


def _thickness(end: LooseEnd) -> float:
    left, top, right, bottom = end.box
    return right - left if end.turn % 180 else bottom - top


def _surroundings(end: LooseEnd, line_height: float) -> Box:
    """The area to enlarge, in lines before, above, after and below. A caption's number is after or under it."""
    if end.kind is LooseEnd.Kind.BARCODE:
        reach = [20.0] * 4
    else:
        reach = [
            lines * line_height for lines in ((14, 2.5, 32, 6) if end.kind is LooseEnd.Kind.CAPTION else (5, 2, 5, 2))
        ]
    left, top, right, bottom = (reach[(side - end.turn // 90) % 4] for side in range(4))
    return end.box[0] - left, end.box[1] - top, end.box[2] + right, end.box[3] + bottom


def _is_whole(view: View, region: Region) -> bool:
    """Whether a line is clear of the enlargement's edge. One that is cut along its length would be misread."""
    left, top, right, bottom = region.bounds
    near, far, side = (left, right, view.raster.columns) if region.turn % 180 else (top, bottom, view.raster.rows)
    return near > 0 and far < side


def _covers(box: Box, region: Region) -> bool:
    """Whether all but the ends of the region's middle line lie in the box."""
    reach = max(region.length / 2 - region.height, 0)
    ends = (region.part(at, at) for at in (-reach, reach))
    slack = region.height / 3
    return all(box[0] - slack <= end.x <= box[2] + slack and box[1] - slack <= end.y <= box[3] + slack for end in ends)
