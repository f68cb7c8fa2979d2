"""A page, parsed once, of which any part can be painted with or without chosen glyphs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from awbflow.documents.pages.display_list import Recorder, Span
from awbflow.domain.reading import Box

Pixels = NDArray[np.uint8]
Matrix = tuple[float, float, float, float, float, float]
Glyph = tuple[Span, int]
"""A span and an index into its characters."""

_NO_GLYPH = -1
_GREY, _PLAIN_COLOUR, _IDENTITY = mupdf.ll_fz_device_gray(), mupdf.fz_default_color_params, mupdf.FzMatrix()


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
        """Paints what `matrix` brings into an image of this size. Only pictures that reach into it are decoded."""
        items = [span.source.items(index) for span, index in without]
        numbers = [item.gid for item in items]
        pixels = np.full((height, width), 255, np.uint8)
        try:
            for item in items:  # the list is ours alone, and MuPDF has no other way to leave one glyph out
                item.gid = _NO_GLYPH
            with _painting(pixels) as device:
                ctm, scissor = mupdf.ll_fz_make_matrix(*matrix), mupdf.ll_fz_make_rect(0, 0, width, height)
                mupdf.ll_fz_run_display_list(self._list.m_internal, device, ctm, scissor, None)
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
    pixels = np.zeros((height, width), np.uint8)
    with _painting(pixels) as device:
        mupdf.ll_fz_fill_text(device, raw, mupdf.ll_fz_make_matrix(*matrix), _GREY, (1,), 1, _PLAIN_COLOUR)
    return pixels


@contextmanager
def _painting(pixels: Pixels) -> Iterator[Any]:
    """A device that paints straight onto these pixels. MuPDF's low-level calls save much of the time."""
    height, width = pixels.shape
    samples = mupdf.python_mutable_buffer_data(pixels)
    pixmap = mupdf.FzPixmap(mupdf.ll_fz_new_pixmap_with_data(_GREY, width, height, None, 0, width, samples))
    device = mupdf.fz_new_draw_device(_IDENTITY, pixmap)
    yield device.m_internal
    mupdf.ll_fz_close_device(device.m_internal)
