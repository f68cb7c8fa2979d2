"""Gives out MuPDF's own fonts for the scripts that a machine often has no font for."""

from collections.abc import Iterator

import pymupdf

_SCRIPTS = ("ARABIC", "BENGALI", "DEVANAGARI", "ETHIOPIC", "HEBREW", "KHMER", "MYANMAR", "SINHALA", "TAMIL", "THAI")


def spare_fonts() -> Iterator[bytes]:
    yield pymupdf.Font("cjk").buffer
    for script in _SCRIPTS:
        yield pymupdf.Font(script=getattr(pymupdf.mupdf, f"UCDN_SCRIPT_{script}")).buffer
