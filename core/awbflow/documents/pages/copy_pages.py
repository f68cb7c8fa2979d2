"""Copying pages from one PDF to another, with all that their look depends on and nothing else."""

import re
from collections.abc import Iterable

from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document, items, low_level, new_pdf, open_pdf, save_pdf
from awbflow.infra.sandbox.job import Job

NOTED_PAGE = "AwbflowNotes"
"""The key of a sheet with notes below its page: the page's box, and the sheet's."""
_INHERITED_KEYS = ("Resources", "MediaBox", "CropBox", "Rotate")
_OWN_KEYS = ("Contents", "Group", "UserUnit", NOTED_PAGE)
_DRAWN = re.compile(rb"/([^\s/]+)\s+Do\b")


def merge(job: Job, parts: list[tuple[int, list[int] | None]]) -> int:
    """A sandbox job: makes one PDF of those that lie end to end in the source, and returns its page count.

    `parts` gives the size of each and the pages to take, or None for all.
    """
    with new_pdf() as whole:
        for size, pages in parts:
            job.step()
            with open_pdf(job.source.read(size)) as part:
                copy_pages(part, range(1, part.page_count + 1) if pages is None else pages, whole)
        save_pdf(whole, job.output)
        return int(whole.page_count)


def copy_pages(source: Document, pages: Iterable[int], target: Document) -> None:
    """Append pages, counted from 1. Streams are copied as they are; annotations and actions stay behind."""
    old, new = low_level(source), low_level(target)
    grafts, first = mupdf.pdf_new_graft_map(new), target.page_count + 1
    for number in pages:
        page = mupdf.pdf_lookup_page_obj(old, number - 1)
        values = {key: page.pdf_dict_gets_inheritable(key) for key in _INHERITED_KEYS}
        values |= {key: page.pdf_dict_gets(key) for key in _OWN_KEYS}
        copy = mupdf.pdf_add_new_dict(new, len(values) + 2)
        copy.pdf_dict_puts("Type", mupdf.pdf_new_name("Page"))
        for key, value in values.items():
            if not value.pdf_is_null():
                copy.pdf_dict_puts(key, grafts.pdf_graft_mapped_object(value))
        mupdf.pdf_insert_page(new, -1, copy)
    _copy_layer_states(old, new, grafts)
    copied = range(first, target.page_count + 1)
    for number in copied if len(copied) < source.page_count else ():
        if _lists_unused_drawings(target, number):
            drop_unused_resources(target, number)


def drop_unused_resources(document: Document, number: int) -> None:
    """Leaves a page only what it draws. Some programs give every page one list of all the file's pictures."""
    document[number - 1].clean_contents()


def _lists_unused_drawings(document: Document, number: int) -> bool:
    """Whether the page, or a form in it, lists more pictures and forms than it draws."""
    page = mupdf.pdf_lookup_page_obj(low_level(document), number - 1)
    waiting, seen = [page], set[int]()
    while waiting:
        owner = waiting.pop()
        listed = owner.pdf_dict_getp("Resources/XObject")
        if count := listed.pdf_dict_len():
            form = 0 if owner is page else owner.pdf_to_num()
            content = document.xref_stream(form) if form else document[number - 1].read_contents()
            if count > len(set(_DRAWN.findall(content or b""))):
                return True
        inner = {one.pdf_to_num(): one for one in map(listed.pdf_dict_get_val, range(count)) if one.pdf_is_stream()}
        waiting += (one for key, one in inner.items() if key not in seen)
        seen.update(inner)
    return False


def _copy_layer_states(old: mupdf.PdfDocument, new: mupdf.PdfDocument, grafts: mupdf.PdfGraftMap) -> None:
    """Copies which layers are off, which is kept in the catalog. Without it, they would all show."""
    for layer in items(mupdf.pdf_trailer(old).pdf_dict_getp("Root/OCProperties/OCGs")):
        if layer.pdf_is_dict():
            hidden = mupdf.pdf_is_ocg_hidden(old, mupdf.PdfResourceStack(), "View", layer)
            copy = grafts.pdf_graft_mapped_object(layer)
            _array(new, "Root/OCProperties/OCGs").pdf_array_push(copy)
            _array(new, f"Root/OCProperties/D/{'OFF' if hidden else 'ON'}").pdf_array_push(copy)


def _array(pdf: mupdf.PdfDocument, path: str) -> mupdf.PdfObj:
    trailer = mupdf.pdf_trailer(pdf)
    if not trailer.pdf_dict_getp(path).pdf_is_array():
        trailer.pdf_dict_putp(path, mupdf.pdf_new_array(pdf, 1))
    return trailer.pdf_dict_getp(path)
