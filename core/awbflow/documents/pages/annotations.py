"""What people have added to a PDF's pages in a viewer: comments, strikes and the values of fields."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pymupdf
from pymupdf import mupdf

from awbflow.documents.pages import note_text
from awbflow.documents.pages.note_panel import Note, runs_over
from awbflow.documents.pages.page_forms import to_display
from awbflow.documents.pages.pdf import Document, items, low_level
from awbflow.domain.reading import Box, Comment

MOST_NOTES, MOST_CHARACTERS = 1000, 100_000
"""In the notes of one page."""

_UNSEEN = mupdf.PDF_ANNOT_IS_HIDDEN
_MOST_STRIKES = 200
_MAY_SHOW_TEXT = ("FreeText", "Stamp", "Line")
_ON_TEXT = {"Highlight": "Highlight", "Underline": "Underline", "Squiggly": "Underline", "StrikeOut": "Struck out"}
_KINDS = _ON_TEXT | {
    **dict.fromkeys(("Line", "Square", "Circle", "Polygon", "PolyLine", "Ink"), "Drawing"),
    "Caret": "Insertion",
    "Stamp": "Stamp",
    "FreeText": "Text box",
    "FileAttachment": "Attachment",
}
_DRAWN_ALREADY = "AutoCAD SHX Text"  # the "author" of a comment for each word that a drawing shows as strokes


@dataclass(frozen=True, slots=True)
class Annotations:
    comments: tuple[Comment, ...]
    struck: tuple[Box, ...]
    notes: tuple[Note, ...]
    """All that was written and that the page itself does not show."""
    runs_over: bool
    """Not all the notes fit below the page."""

    @property
    def is_too_much(self) -> bool:
        return len(self.notes) > MOST_NOTES or sum(len(note.text) for note in self.notes) > MOST_CHARACTERS


def annotations_of(document: Document) -> dict[int, Annotations]:
    """By page, counted from 1, for each to which something was added, whether or not it would show.

    Call it before `flatten`, for which it draws the values that a form leaves for the viewer to draw.
    """
    pdf, found = low_level(document), {}
    for index in range(document.page_count):
        if added := list(filter(_is_added, items(mupdf.pdf_lookup_page_obj(pdf, index).pdf_dict_gets("Annots")))):
            found[index + 1] = _on_page(document[index], added)
    return found


def flatten(document: Document) -> None:
    """Draws annotations and form fields into the pages themselves, but for notes' icons, which would cover print."""
    pdf = low_level(document)
    for index in range(document.page_count):
        listed = mupdf.pdf_lookup_page_obj(pdf, index).pdf_dict_gets("Annots")
        for one in items(listed):
            if _kind(one) in ("Popup", "FileAttachment") or (_kind(one) == "Text" and _text(one)):
                one.pdf_dict_puts("F", mupdf.pdf_new_int(_UNSEEN))
    document.bake()


def _is_added(annotation: mupdf.PdfObj) -> bool:
    if _kind(annotation) == "Popup":
        return bool(_text(annotation))
    return bool(annotation.pdf_is_dict()) and _kind(annotation) != "Link"


def _on_page(page: pymupdf.Page, added: list[mupdf.PdfObj]) -> Annotations:
    placement = to_display(page)
    shown = [one for one in added if _kind(one) != "Widget" and not _is_hidden(one)]
    written = list(_written(shown))
    comments = (
        Comment(text[:MOST_CHARACTERS], _box(one, placement), _kind(one) == "FreeText") for one, text in written
    )
    struck = (box for one in shown if _kind(one) == "StrikeOut" for box in _marked(one, placement))
    notes = (*_notes(page, written, placement), *_cut_off_fields(page, placement))
    is_long = runs_over(page.rect, notes)
    return Annotations(tuple(islice(comments, MOST_NOTES)), tuple(islice(struck, _MOST_STRIKES)), notes, is_long)


def _written(shown: list[mupdf.PdfObj]) -> Iterator[tuple[mupdf.PdfObj, str]]:
    """Those that have text. A popup, or one of a group, only counts if it says something that no other does."""
    texts = [(one, text) for one in shown if (text := _text(one))]
    said = {text for one, text in texts if not _is_subordinate(one)}
    return ((one, text) for one, text in texts if not (_is_subordinate(one) and text in said))


def _is_subordinate(annotation: mupdf.PdfObj) -> bool:
    return _kind(annotation) == "Popup" or annotation.pdf_dict_gets("RT").pdf_to_name() == "Group"


def _notes(page: pymupdf.Page, written: list[tuple[mupdf.PdfObj, str]], placement: pymupdf.Matrix) -> Iterator[Note]:
    boxes = {one.pdf_annot_obj().pdf_to_num(): one for one in _loaded(page, fields=False)} if written else {}
    words = _words(page) if any(_kind(one) in _ON_TEXT for one, _ in written) else []
    numbers: dict[int, int] = {}
    for one, text in written:
        kind, author = _kind(one), note_text.name_in(one.pdf_dict_gets("T"))
        typed = boxes.get(one.pdf_to_num()) if kind in _MAY_SHOW_TEXT and one.pdf_is_indirect() else None
        if author == _DRAWN_ALREADY or (typed and not note_text.is_cut_off(typed, text, page.rect)):
            continue
        is_placed = one.pdf_dict_gets("Rect").pdf_is_array()  # on a sheet of continued notes, none is
        what, box = _KINDS.get(kind, "Note" if is_placed else ""), _box(one, placement)
        if kind in _ON_TEXT and len(numbers) < MOST_NOTES and (quoted := _words_under(one, words, placement)):
            what = f"{what} “{quoted}”"
        if (answered := one.pdf_dict_gets("IRT")).pdf_is_indirect() and not _is_subordinate(one):
            number = numbers.get(answered.pdf_to_num())
            what, box = f"Reply to {number}" if number else "Reply", _box(answered, placement)
        numbers[one.pdf_to_num() or -len(numbers) - 1] = len(numbers) + 1
        yield Note(", ".join(filter(None, (what, author, note_text.date_of(one)))), text, box)


def _cut_off_fields(page: pymupdf.Page, placement: pymupdf.Matrix) -> Iterator[Note]:
    """The values that do not fit their fields."""
    form = mupdf.pdf_trailer(low_level(page.parent)).pdf_dict_getp("Root/AcroForm")
    for field in _loaded(page, fields=True):
        one = field.pdf_annot_obj()
        kind = one.pdf_dict_gets_inheritable("FT").pdf_to_name()
        if kind in ("Tx", "Ch") and form.pdf_dict_gets("NeedAppearances").pdf_to_bool():
            field.pdf_annot_request_resynthesis()  # baking alone would keep the stale, empty drawing
            field.pdf_update_annot()
        if not (value := note_text.value_of(one)):
            continue
        box, flags = _box(one, placement), one.pdf_dict_gets("F").pdf_to_int()
        is_seen = not flags & (_UNSEEN | mupdf.PDF_ANNOT_IS_NO_VIEW) and page.rect.intersects(box)
        if is_seen and note_text.is_cut_off(field, value, page.rect):
            name = note_text.name_in(one.pdf_dict_gets_inheritable("TU"))
            name = name or note_text.name_in(one.pdf_dict_gets_inheritable("T"))
            yield Note(f"Field “{name}”" if name else "Field", value, box)


def _loaded(page: pymupdf.Page, *, fields: bool) -> Iterator[mupdf.PdfAnnot]:
    loaded = mupdf.pdf_page_from_fz_page(page.this)
    one = mupdf.pdf_first_widget(loaded) if fields else mupdf.pdf_first_annot(loaded)
    while one.m_internal:
        yield one
        one = one.pdf_next_widget() if fields else one.pdf_next_annot()


def _words(page: pymupdf.Page) -> list[tuple[float, float, str]]:
    """The page's words, each after the place of its middle."""
    turned = page.rotation_matrix
    words = page.get_text("words", flags=pymupdf.TEXT_MEDIABOX_CLIP)
    return [(*pymupdf.Point((one[0] + one[2]) / 2, (one[1] + one[3]) / 2) * turned, one[4]) for one in words]


def _words_under(annotation: mupdf.PdfObj, words: list[tuple[float, float, str]], placement: pymupdf.Matrix) -> str:
    lines = islice(_marked(annotation, placement), 2)
    under = (word for x0, y0, x1, y1 in lines for x, y, word in words if x0 <= x <= x1 and y0 <= y <= y1)
    return note_text.shortened(" ".join(under))


def _kind(annotation: mupdf.PdfObj) -> str:
    return str(annotation.pdf_dict_gets("Subtype").pdf_to_name())


def _text(annotation: mupdf.PdfObj) -> str:
    if _kind(annotation) != "Popup":
        return note_text.comment_of(annotation)
    owner = annotation.pdf_dict_gets("Parent")
    return "" if _is_hidden(owner) else note_text.comment_of(owner) or note_text.comment_of(annotation)


def _is_hidden(annotation: mupdf.PdfObj) -> bool:
    return bool(annotation.pdf_dict_gets("F").pdf_to_int() & _UNSEEN)


def _marked(annotation: mupdf.PdfObj, placement: pymupdf.Matrix) -> Iterator[Box]:
    """A box for each line of the text that it marks."""
    corners = annotation.pdf_dict_gets("QuadPoints")
    if not corners.pdf_array_len():
        yield _box(annotation, placement)
    for first in range(0, min(corners.pdf_array_len(), 8 * _MOST_STRIKES), 8):
        yield _shown(mupdf.fz_rect_from_quad(mupdf.pdf_to_quad(corners, first)), placement)


def _box(annotation: mupdf.PdfObj, placement: pymupdf.Matrix) -> Box:
    return _shown(annotation.pdf_dict_gets("Rect").pdf_to_rect(), placement)


def _shown(rect: mupdf.FzRect, placement: pymupdf.Matrix) -> Box:
    shown = pymupdf.Rect(rect) * placement
    edges = shown.x0, shown.y0, shown.x1, shown.y1
    left, top, right, bottom = (round(edge, 2) if math.isfinite(edge) else 0 for edge in edges)  # JSON lacks infinity
    return left, top, right, bottom
