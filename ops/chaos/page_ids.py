"""Tells one page from every other, before it is sent and after it is printed."""

import hashlib
import re

import pymupdf


def mark_of(page: pymupdf.Page) -> str:
    """The sheet number in its text, or a hash of a scan's picture, which awbflow copies as it is."""
    if sheet := re.search(r"Sheet (\d+-\d+)", page.get_text()):
        return sheet[1]
    pictures = b"".join(page.parent.extract_image(xref)["image"] for xref, *_ in page.get_images())
    return f"scan-{hashlib.sha256(pictures).hexdigest()[:12]}"


def marks_of(pdf: bytes) -> tuple[str, ...]:
    with pymupdf.open(stream=pdf) as document:
        return tuple(map(mark_of, document.pages()))
