"""The clean copy of a PDF."""

import mmap
from dataclasses import dataclass, field
from typing import BinaryIO

from pymupdf import mupdf

from awbflow.documents.pages.annotations import Annotations, annotations_of, flatten
from awbflow.documents.pages.attachments import attachments_of
from awbflow.documents.pages.copy_pages import copy_pages
from awbflow.documents.pages.damage import check_ending, checked_pages
from awbflow.documents.pages.note_panel import add_panels
from awbflow.documents.pages.pdf import Document, low_level, new_pdf, open_original, save_pdf
from awbflow.documents.pages.placeholders import shortfall_of
from awbflow.documents.pages.portfolio import is_portfolio
from awbflow.documents.pages.sizes import check_image_size
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

# What a drawing or picture may carry besides its look: attachments, pointers to other files, private data.
_STREAM_EXTRAS = ("AF", "F", "Metadata", "OPI", "PieceInfo", "Ref")


@dataclass(frozen=True, slots=True)
class LeftBehind:
    """What a file holds that its clean copy does not."""

    shortfall: Reason | None = None
    """Why the pages are not the whole document."""
    annotations: dict[int, Annotations] = field(default_factory=dict)
    """By page, counted from 1."""
    has_attachments: bool = False
    """Files are attached to it, or it has notes that need sheets of their own."""


def clean_pdf(data: mmap.mmap, output: BinaryIO, limits: Limits) -> LeftBehind:
    """Copies only what draws the pages to a new file, so active content need not be recognised to be dropped."""
    check_ending(data)
    with open_original(data) as source, new_pdf() as clean:
        if is_portfolio(source):  # a container, like a ZIP file
            raise BadDocument(Reason.NOT_A_DOCUMENT)
        pages = checked_pages(source, limits.pages)
        shortfall = shortfall_of(source, pages)
        annotations = annotations_of(source)
        has_attachments = bool(attachments_of(source)) or any(one.runs_over for one in annotations.values())
        if any(page.pdf_dict_gets("Annots").pdf_array_len() for page in pages):
            flatten(source)
        copy_pages(source, range(1, len(pages) + 1), clean)
        _vet_streams(clean, limits)
        add_panels(clean, {number: one.notes for number, one in annotations.items() if one.notes})
        save_pdf(clean, output)
    return LeftBehind(shortfall, annotations, has_attachments)


def _vet_streams(document: Document, limits: Limits) -> None:
    """Empties PostScript and embedded files, refuses huge images, and drops streams' extra keys."""
    pdf = low_level(document)
    for number in range(1, document.xref_length()):
        if not mupdf.pdf_obj_num_is_stream(pdf, number):
            continue
        stream = mupdf.pdf_load_object(pdf, number)
        subtype = stream.pdf_dict_gets("Subtype").pdf_to_name()
        if subtype == "PS" or stream.pdf_dict_gets("Type").pdf_to_name() == "EmbeddedFile":
            document.update_stream(number, b"")  # PostScript is a program, and printers run it
        elif subtype == "Image":
            width, height, bits = (
                stream.pdf_dict_gets(key).pdf_to_int() for key in ("Width", "Height", "BitsPerComponent")
            )
            bilevel = bits == 1 or stream.pdf_dict_gets("ImageMask").pdf_to_bool()
            check_image_size(width * height // (8 if bilevel else 1), limits)  # MuPDF keeps those packed
        for key in _STREAM_EXTRAS:
            stream.pdf_dict_dels(key)
