"""OCR's work inside the sandbox."""

import numpy as np

from awbflow.domain.reading import Line, PageReading
from awbflow.pages.pdf import open_pdf
from awbflow.pages.raster import Raster, rasterise
from awbflow.sandbox.job import Job, mapped
from awbflow_ocr.reader import READER
from awbflow_ocr.whole_page import WholePage

_DPI = 300
_ENOUGH_PIXELS = 5_000_000  # a Letter page at 230 dpi

_whole_page = WholePage()


def read(job: Job, pages: list[int]) -> list[PageReading]:
    readings = []
    with mapped(job.source) as data, open_pdf(data) as clean:
        for number in pages:
            job.step()
            raster = rasterise(clean, number, _DPI, min(_ENOUGH_PIXELS, job.limits.page_pixels))
            readings.append(PageReading(number, round(raster.width, 2), round(raster.height, 2), _lines(raster)))
    return readings


def _lines(raster: Raster) -> tuple[Line, ...]:
    lines = []
    for region, seen in _whole_page.read(np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns)):
        left, top, right, bottom = (
            round(min(max(edge / raster.scale, 0), side), 2)
            for edge, side in zip(region.bounds, (raster.width, raster.height) * 2, strict=True)
        )
        lines.append(Line(seen.text, (left, top, right, bottom), READER, region.turn, round(seen.confidence, 3)))
    return tuple(lines)
