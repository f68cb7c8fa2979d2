"""Draws HTML of our own making as PDF pages, in any script. Nothing is fetched: its pictures are handed over."""

from collections.abc import Callable, Mapping
from io import BytesIO

import pymupdf

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

_UPRIGHT, _ON_ITS_SIDE = pymupdf.paper_rect("letter"), pymupdf.paper_rect("letter-l")
_MARGIN, _SLACK = 50, 2
# MuPDF cuts a wide table or a tall row off at the margin, so these are tried until nothing crosses it.
_LAYOUTS = [(_UPRIGHT, 1), (_UPRIGHT, 0.8), (_ON_ITS_SIDE, 0.9), (_ON_ITS_SIDE, 0.65), (_ON_ITS_SIDE, 0.5)]
_LAYOUTS += [(_UPRIGHT, 0.38), (_ON_ITS_SIDE, 0.38)]


def pdf_of(
    html: str,
    css: str,
    pictures: Mapping[str, bytes],
    most_pages: int,
    step: Callable[[], None],
    *,
    is_wide: bool = False,
) -> bytes | None:
    """None if it fits the page at no size. The same HTML gives the same bytes. What `is_wide` goes on its side."""
    archive = pymupdf.Archive()
    for name, content in pictures.items():
        archive.add(content, name)
    for paper, scale in [(_ON_ITS_SIDE, 1), *_LAYOUTS[2:]] if is_wide else _LAYOUTS:
        step()
        drawn = _drawn(pymupdf.Story(html, css, archive=archive), paper, scale, most_pages)
        with pymupdf.open(stream=drawn, filetype="pdf") as document:
            if all(map(_fits, document)):
                document.subset_fonts()
                return bytes(document.tobytes(garbage=3, deflate=True, no_new_id=True))
    return None


def _drawn(story: pymupdf.Story, paper: pymupdf.Rect, scale: float, most_pages: int) -> bytes:
    writer = pymupdf.DocumentWriter(output := BytesIO())
    within = (paper + pymupdf.Rect(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)) / scale
    for _ in range(most_pages):
        has_more, _ = story.place(within)
        story.draw(writer.begin_page(paper), pymupdf.Matrix(scale, scale))
        writer.end_page()
        if not has_more:
            writer.close()
            return output.getvalue()
    raise BadDocument(Reason.TOO_MANY_PAGES)


def _fits(page: pymupdf.Page) -> bool:
    right, bottom = page.rect.x1 - _MARGIN + _SLACK, page.rect.y1 - _MARGIN + _SLACK
    return all(box[0] >= 0 and box[2] <= right and box[3] <= bottom for _, box in page.get_bboxlog())
