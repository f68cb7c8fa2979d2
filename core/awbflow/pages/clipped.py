"""Numbers that are clipped away so wholly that MuPDF leaves them out of a display list."""

import math
import re
from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from awbflow.domain.reading import TEXT, Hidden, Line
from awbflow.pages.marks import Span
from awbflow.pages.rows import SHORTEST_NUMBER

_MAY_CLIP = re.compile(rb"\sW\*?\s|7\s+Tr|Do\b")  # a clipping path, text as one, or a form, which has its own
_NOT_DIGIT = re.compile(r"[^0-9]+")


def clipped_numbers(page: pymupdf.Page, listed: list[Span]) -> Iterator[Line]:
    if not _MAY_CLIP.search(page.read_contents()):
        return
    known = "".join([chr(code) for span in listed for code, _, _, _ in span.characters if 48 <= code <= 57])
    everything = mupdf.FzStextPage(mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE))
    device = mupdf.fz_new_stext_device(everything, mupdf.FzStextOptions(pymupdf.TEXT_IGNORE_ACTUALTEXT))
    mupdf.fz_run_page(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
    mupdf.fz_close_device(device)
    plain = mupdf.fz_new_buffer_from_stext_page(everything).fz_buffer_extract().decode("latin-1")
    if _NOT_DIGIT.sub("", plain) in known:  # nothing was left out
        return
    for block in pymupdf.TextPage(everything).extractDICT()["blocks"]:
        for line in block.get("lines", ()):
            text = " ".join("".join(span["text"] for span in line["spans"]).split())
            digits = _NOT_DIGIT.sub("", text)
            if len(digits) >= SHORTEST_NUMBER and digits not in known and math.isfinite(sum(line["bbox"])):
                left, top, right, bottom = (round(side, 2) for side in line["bbox"])
                text = "".join(filter(str.isprintable, text))
                yield Line(text, (left, top, right, bottom), TEXT, hidden=Hidden.NO_CONTRAST)
