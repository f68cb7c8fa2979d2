"""Finds numbers that are clipped away so wholly that MuPDF leaves them out of a display list."""

import math
import re
from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from awbflow.documents.pages.boxes import rounded
from awbflow.documents.pages.display_list import Span
from awbflow.documents.pages.rows import SHORTEST_NUMBER
from awbflow.domain.reading import TEXT, Hidden, Line

# A clipping path, and text as one. Each starts with a plain character, which makes the search many times quicker.
_CLIPS = re.compile(rb"W(?<=\sW)\*?\s"), re.compile(rb"7\s+Tr")
_NOT_DIGIT = re.compile(r"[^0-9]+")


def clipped_numbers(page: pymupdf.Page, listed: list[Span]) -> Iterator[Line]:
    if not _may_clip(page):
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
                text = "".join(filter(str.isprintable, text))
                yield Line(text, rounded(line["bbox"]), TEXT, hidden=Hidden.NO_CONTRAST)


def _may_clip(page: pymupdf.Page) -> bool:
    """Whether the page has a clip or a form. A form is clipped to its box, and may hold clips of its own."""
    drawn = mupdf.pdf_page_from_fz_page(page.this).pdf_page_resources().pdf_dict_gets("XObject")
    kinds = (drawn.pdf_dict_get_val(at).pdf_dict_gets("Subtype").pdf_to_name() for at in range(drawn.pdf_dict_len()))
    contents = page.read_contents()
    return any(clip.search(contents) for clip in _CLIPS) or any(kind != "Image" for kind in kinds)
