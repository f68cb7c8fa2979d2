"""A locked PDF, without its lock."""

import mmap
from typing import BinaryIO

from awbflow.domain.limits import Limits
from awbflow.pages.damage import check_ending, checked_pages
from awbflow.pages.pdf import open_pdf, stream_pdf


def unlock_pdf(data: mmap.mmap, password: str, output: BinaryIO, limits: Limits) -> None:
    """Damage is looked for first, since saving would make a file that has lost pages look whole."""
    check_ending(data)
    with open_pdf(data, password) as document:
        checked_pages(document, limits.pages)
        stream_pdf(document, output)
