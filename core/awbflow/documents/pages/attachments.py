"""Finds the files that are attached inside a PDF: to the whole file, or to one of its pages."""

from collections.abc import Iterator
from dataclasses import dataclass

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

SOURCE = "source document"
"""The name for one that has none, since only the PDF's trailer lists it."""


@dataclass(frozen=True, slots=True)
class Attached:
    name: str
    stream: int
    """The number of its bytes' object, or 0 if they are missing."""
    page: int | None = None
    relationship: str = ""
    """What its writer says that it is to the PDF, such as `Source` or `Data`."""


def attachments_of(document: Document) -> list[Attached]:
    """Each file once, or once for each page that it is attached to."""
    on_pages, general = list(_on_pages(document)), [*in_name_tree(document), *_associated(catalog(document))]
    general += [Attached(SOURCE, stream) for stream in _sources(document)]
    placed = {one.stream for one in on_pages if one.page and one.stream}
    every = (one for one in (*general, *on_pages) if one.page or one.stream not in placed)
    found: dict[tuple[int | str, int | None], Attached] = {}
    for one in every:
        found.setdefault((one.stream or one.name, one.page), one)
    return list(found.values())


def in_name_tree(document: Document) -> Iterator[Attached]:
    """Those in a viewer's list of attachments. PyMuPDF's own list would merge those of one name."""
    pending, seen = [catalog(document).pdf_dict_getp("Names/EmbeddedFiles")], set[int]()
    while pending:
        node = pending.pop()
        kids = node.pdf_dict_gets("Kids")
        numbers = {node.pdf_to_num(), kids.pdf_to_num()} - {0}
        if numbers & seen:  # a loop
            continue
        seen |= numbers
        pending += reversed(items(kids))
        yield from map(_attached, items(node.pdf_dict_gets("Names"))[1::2])


def content_of(document: Document, file: Attached, most_bytes: int) -> bytes:
    """Its bytes, which are measured first: a few kilobytes can unpack to fill the memory."""
    if not file.stream:
        raise BadDocument(Reason.DAMAGED_FILE)
    try:
        if mupdf.fz_skip(mupdf.pdf_open_stream_number(low_level(document), file.stream), most_bytes + 1) > most_bytes:
            raise BadDocument(Reason.FILE_TOO_LARGE)
        return bytes(document.xref_stream(file.stream))
    except (mupdf.FzErrorFormat, mupdf.FzErrorLibrary, mupdf.FzErrorSyntax, mupdf.FzErrorUnsupported) as error:
        raise BadDocument(Reason.DAMAGED_FILE) from error


def is_source_of(document: Document, file: Attached) -> bool:
    """Whether the PDF says that it was made from this file, as LibreOffice's hybrid PDF does."""
    is_believed = "TCPDF" not in str(
        (document.metadata or {}).get("producer")
    )  # which calls every attachment the source
    is_declared = file.relationship == "Source" and file.page is None and is_believed
    return is_declared or file.stream in _sources(document)


def catalog(document: Document) -> mupdf.PdfObj:
    return mupdf.pdf_trailer(low_level(document)).pdf_dict_gets("Root")


def _sources(document: Document) -> list[int]:
    named = items(mupdf.pdf_trailer(low_level(document)).pdf_dict_gets("AdditionalStreams"))
    return [one.pdf_to_num() for one in named if one.pdf_is_stream()]


def _on_pages(document: Document) -> Iterator[Attached]:
    pdf, shared = low_level(document), set[int]()
    for index in range(document.page_count):
        page = mupdf.pdf_lookup_page_obj(pdf, index)
        yield from _associated(page, index + 1)
        for annotation in items(page.pdf_dict_gets("Annots")):
            if annotation.pdf_dict_gets("Subtype").pdf_to_name() == "FileAttachment":
                yield _attached(annotation.pdf_dict_gets("FS"), index + 1)
            yield from _associated(annotation, index + 1)
        resources = page.pdf_dict_gets_inheritable("Resources")
        drawings = resources.pdf_dict_gets("XObject")
        if (number := drawings.pdf_to_num() or resources.pdf_to_num()) not in shared:
            shared |= {number} - {0}
            for at in range(drawings.pdf_dict_len()):  # many pages may list one, so it says nothing of the page
                yield from _associated(drawings.pdf_dict_get_val(at))


def _associated(owner: mupdf.PdfObj, page: int | None = None) -> Iterator[Attached]:
    listed = owner.pdf_dict_gets("AF")
    for one in [listed] if listed.pdf_is_dict() else items(listed):
        if one.pdf_dict_gets("EF").pdf_is_dict():  # or else it only points to a file elsewhere
            yield _attached(one, page)


def _attached(file: mupdf.PdfObj, page: int | None = None) -> Attached:
    name = (file if file.pdf_is_string() else file.pdf_dict_getsa("UF", "F")).pdf_to_text_string()
    stream = file.pdf_dict_gets("EF").pdf_dict_getsa("UF", "F")
    relationship = file.pdf_dict_gets("AFRelationship").pdf_to_name()
    return Attached(name, stream.pdf_to_num() if stream.pdf_is_stream() else 0, page, relationship)
