"""A page, parsed once, of which any part can be painted with or without chosen glyphs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from awbflow.domain.reading import Box
from awbflow.pages.marks import Recorder, Span

Pixels = NDArray[np.uint8]
Matrix = tuple[float, float, float, float, float, float]
Glyph = tuple[Span, int]
"""A span and an index into its characters."""

_NO_GLYPH = -1
_GREY, _NO_SEPARATIONS, _IDENTITY = mupdf.fz_device_gray(), mupdf.FzSeparations(), mupdf.FzMatrix()


class Drawing:
    def __init__(self, page: pymupdf.Page) -> None:
        # Unlike the page's own methods, a display list works in displayed coordinates.
        self._list = mupdf.fz_new_display_list_from_page(page.this)
        bounds = mupdf.fz_bound_display_list(self._list)
        self.box: Box = (0, 0, bounds.x1, bounds.y1)
        recorder = Recorder()
        everywhere = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE)
        mupdf.fz_run_display_list(self._list, recorder, _IDENTITY, everywhere, mupdf.FzCookie())
        mupdf.fz_close_device(recorder)
        self.spans, self.marks = recorder.spans, recorder.marks

    def paint(self, matrix: Matrix, width: int, height: int, without: Iterable[Glyph] = ()) -> Pixels:
        """What `matrix` brings into an image of this size. Only the pictures that reach into it are decoded."""
        items = [span.source.items(index) for span, index in without]
        numbers = [item.gid for item in items]
        pixels = np.empty((height, width), np.uint8)
        try:
            for item in items:  # the list is ours alone, and MuPDF has no other way to leave one glyph out
                item.gid = _NO_GLYPH
            with _painting(pixels) as device:
                scissor = mupdf.FzRect(0, 0, width, height)
                mupdf.fz_run_display_list(self._list, device, mupdf.FzMatrix(*matrix), scissor, mupdf.FzCookie())
        finally:
            for item, number in zip(items, numbers, strict=True):
                item.gid = number
        return pixels


def ink(glyphs: Iterable[tuple[mupdf.FzFont, int, Matrix]], matrix: Matrix, width: int, height: int) -> Pixels:
    """How much of each pixel these glyphs cover by themselves. Each is a font, a number in it and a placement."""
    text = mupdf.FzText()
    raw = text.m_internal
    for font, some in groupby(glyphs, itemgetter(0)):
        face = font.m_internal
        for _, number, placement in some:
            mupdf.ll_fz_show_glyph(raw, face, mupdf.ll_fz_make_matrix(*placement), number, 0, 0, 0, 0, 0)
    pixels = np.empty((height, width), np.uint8)
    with _painting(pixels) as device:
        mupdf.fz_fill_text(device, text, mupdf.FzMatrix(*matrix), _GREY, (0,), 1, mupdf.FzColorParams())
    return ~pixels


@contextmanager
def _painting(pixels: Pixels) -> Iterator[mupdf.FzDevice]:
    """A device that paints on white paper, which is copied to `pixels` at the end."""
    height, width = pixels.shape
    pixmap = mupdf.fz_new_pixmap(_GREY, width, height, _NO_SEPARATIONS, 0)
    mupdf.fz_clear_pixmap_with_value(pixmap, 255)
    device = mupdf.fz_new_draw_device(_IDENTITY, pixmap)
    yield device
    mupdf.fz_close_device(device)
    pixels[:] = np.frombuffer(mupdf.fz_pixmap_samples_memoryview(pixmap), np.uint8).reshape(height, width)
