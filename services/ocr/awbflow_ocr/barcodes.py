"""Decodes the places that look like barcodes."""

from collections.abc import Iterable
from dataclasses import replace

from awbflow.documents.readers.barcodes import read_barcodes
from awbflow.domain.reading import BARCODE, Line
from awbflow_ocr.view import View

_MARGIN = 40  # pixels, for the quiet zone and for ends that the finder missed


def read_bars(view: View, places: Iterable[tuple[int, int, int, int]], *, thorough: bool = False) -> list[Line]:
    """Decodes each place. One that fails gives a line without text, which match asks to have read again."""
    lines = []
    for place in places:
        left, top = (max(0, edge - _MARGIN) for edge in place[:2])
        pixels = view.sheet.pixels[top : place[3] + _MARGIN, left : place[2] + _MARGIN]
        found = read_barcodes(pixels, 1, (left, top), thorough=thorough)
        seen = [line for line in found.lines if line.text] if found.decoded else [Line("", place, BARCODE)]
        lines += [replace(line, box=view.box(line.box)) for line in seen]
    return lines
