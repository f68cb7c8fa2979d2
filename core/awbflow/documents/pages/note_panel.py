"""Prints a page's notes below it, on a sheet that is enlarged for them, and hides them from the readers of numbers.

The page keeps its number, its size and its place at the sheet's top left corner, so every box on it still holds.
"""

import html
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import pymupdf
from pymupdf import mupdf

from awbflow.documents.pages.copy_pages import NOTED_PAGE
from awbflow.documents.pages.fit_to_paper import scan_dpi
from awbflow.documents.pages.page_forms import DRAW_PAGE, entries_of, redraw, to_display
from awbflow.documents.pages.pdf import Document, low_level, new_pdf
from awbflow.domain.printing import Paper
from awbflow.domain.reading import Box
from awbflow.domain.sheet_layout import lay_out

_WIDTH, _HEIGHT = 612, 792  # of the paper that the notes are laid out for
_MARGIN, _GUTTER, _TYPE, _LEADING = 24, 26, 11, 13.5
_MOST_ROOM = 280  # below a full page, which then prints at about 70%, with the notes at 8 points
_COLUMNS = 88
_STRIP = 1.8  # times as long as it is wide. The batch cuts such a page into parts, where it would shrink another.
_NARROWEST = 200
_HEADING_HEIGHT = 60
_STYLE = f"""
body {{font-family: sans-serif; font-size: {_TYPE}pt; line-height: {_LEADING}pt; overflow-wrap: break-word; margin: 0}}
p {{margin: 0}}
"""
_JOINS_NEXT = re.compile("f(?=[fil])")
_CONTINUED = "Notes, continued"


@dataclass(frozen=True, slots=True)
class Note:
    heading: str
    """What it is, by whom and of when, as far as that is known."""
    text: str
    box: Box | None = None


def add_panels(document: Document, notes: Mapping[int, Sequence[Note]]) -> None:
    """Adds as much of each page's notes as stays legible. `continuation` has the rest."""
    if not notes:
        return
    written = io.BytesIO()
    writer = pymupdf.DocumentWriter(written)
    for number, its in notes.items():
        _draw_sheet(writer, document[number - 1].rect, _drawing_scale(document[number - 1]), its)
    writer.close()
    with pymupdf.open(stream=written.getvalue()) as sheets:
        mupdf.pdf_subset_fonts2(low_level(sheets), list(range(sheets.page_count)))  # a Chinese font is megabytes
        grafts = mupdf.pdf_new_graft_map(low_level(document))
        for sheet, number in zip(sheets, notes, strict=True):
            _lay_under(document[number - 1], sheet, grafts)


def runs_over(page: pymupdf.Rect, notes: Sequence[Note]) -> bool:
    return bool(_cut(_numbered(notes), page)[1])


def continuation(page: pymupdf.Rect, notes: Sequence[Note]) -> bytes:
    """A PDF of the notes that do not fit below their page. They are notes there too, and so file nothing."""
    _, rest = _cut(_numbered(notes), page)
    with new_pdf() as sheets:
        while rest:
            sheet = sheets.new_page(width=_WIDTH, height=_HEADING_HEIGHT)
            sheet.insert_text((_MARGIN, _HEADING_HEIGHT - _TYPE), _CONTINUED, fontsize=1.5 * _TYPE)
            fitting, rest = _cut(rest, sheet.rect)
            listed = entries_of(sheet).pdf_dict_put_array(mupdf.pdf_new_name("Annots"), len(fitting))
            for note in fitting:
                added = mupdf.pdf_add_new_dict(low_level(sheets), 3)
                added.pdf_dict_puts("Subtype", mupdf.pdf_new_name("Text"))
                added.pdf_dict_puts("Contents", mupdf.pdf_new_text_string(f"{note.heading}\n{note.text}"))
                listed.pdf_array_push(added)
        return bytes(sheets.tobytes(no_new_id=True, deflate=True))


def hide_notes(document: Document, number: int) -> bool:
    """Crops a sheet, in memory, to the sender's page. Returns whether it has notes."""
    sheet = mupdf.pdf_lookup_page_obj(low_level(document), number - 1)
    if (own := _senders_part(sheet)) is not None:
        sheet.pdf_dict_puts("CropBox", own)
    return own is not None


def printed_notes(page: pymupdf.Page) -> str:
    """The text of the notes below a page."""
    if (part := _senders_part(entries_of(page))) is None:
        return ""
    own = pymupdf.Rect(part.pdf_to_rect()) * to_display(page)
    below = pymupdf.Rect(0, own.y1, *page.rect.br) * page.derotation_matrix
    return " ".join(page.get_text(clip=below).split())


def _senders_part(sheet: mupdf.PdfObj) -> mupdf.PdfObj | None:
    """Its box, unless some program has changed the sheet's size since."""
    if not (boxes := sheet.pdf_dict_gets(NOTED_PAGE)).pdf_is_array():
        return None
    then, now = (pymupdf.Rect(one.pdf_to_rect()) for one in (boxes.pdf_array_get(1), sheet.pdf_dict_gets("MediaBox")))
    return boxes.pdf_array_get(0) if then == now else None


def _numbered(notes: Sequence[Note]) -> list[Note]:
    """With a number before each heading. One without a heading is continued from a page, and has its number."""
    return [replace(one, heading=f"{at}. {one.heading}") if one.heading else one for at, one in enumerate(notes, 1)]


def _scale(page: pymupdf.Rect) -> float:
    """By how much the page is larger than paper. Its notes are enlarged as much."""
    short, long = sorted((page.width, page.height))
    return float(max(1, short / _WIDTH, 0 if _is_strip(page) else long / _HEIGHT))


def _is_strip(page: pymupdf.Rect) -> bool:
    short, long = sorted((page.width, page.height))
    return bool(long > max(_STRIP * short, _HEIGHT))


def _drawing_scale(page: pymupdf.Page) -> float:
    """As `_scale`, but less for a scan that claims to be tiny. With its notes, the batch could not tell that."""
    (sheet,) = lay_out((page.rect.width, page.rect.height), Paper.LETTER, scan_dpi(page))
    return 1 / sheet.scale if sheet.scale > 1 else _scale(page.rect)


def _cut(notes: Sequence[Note], page: pymupdf.Rect) -> tuple[list[Note], list[Note]]:
    """Parts the notes into those that fit below a page and the rest, within a note if need be."""
    room = int((max(_MOST_ROOM, _HEIGHT - page.height / _scale(page)) - 2 * _MARGIN) / _LEADING)
    for at, note in enumerate(notes):
        room -= len(list(_line_ends(note.heading)))
        ends = list(islice(_line_ends(note.text), max(room, 0) + 1))
        if len(ends) > room:
            if room < 1:
                return list(notes[:at]), list(notes[at:])
            end = ends[room - 1]
            first, rest = replace(note, text=note.text[:end].strip()), note.text[end:].strip()
            return [*notes[:at], first], [Note(f"{note.heading} (continued)".strip(), rest), *notes[at + 1 :]]
        room -= len(ends)
    return list(notes), []


def _line_ends(text: str) -> Iterator[int]:
    """About where the text's lines will end. Only the room that they take rests on it: no note is cut by its box."""
    used, space, used_at_space = 0.0, 0, 0.0
    for at, character in enumerate(text):
        width = 2 if unicodedata.east_asian_width(character) in "WF" else 1.25 if character.isupper() else 1
        if character == "\n":
            yield at + 1
            used, space = 0, 0
            continue
        if used + width > _COLUMNS:
            yield space or at
            used, space = used - used_at_space if space else 0, 0
        used += width
        if character == " ":
            space, used_at_space = at + 1, used
    if text:
        yield len(text)


def _draw_sheet(writer: pymupdf.DocumentWriter, page: pymupdf.Rect, scale: float, notes: Sequence[Note]) -> None:
    """Draws all of a sheet but the page: the notes below it, and their numbers beside it."""
    fitting, rest = _cut(_numbered(notes), page)
    width, height = page.width / scale, page.height / scale
    paragraphs = [f"<p><b>{_escaped(one.heading)}</b></p>" * bool(one.heading) + _paragraphs(one) for one in fitting]
    paragraphs += ["<p><i>The notes continue on a further sheet.</i></p>"] if rest else []
    body = f'<div style="border-top: 1pt solid black; padding-top: 4pt">{"".join(paragraphs)}</div>'
    panel = pymupdf.Story(body, _STYLE)
    # Below a strip, a line of notes must fit on one of its parts.
    right = min(max(width, _NARROWEST), _WIDTH) if _is_strip(page) else max(width, _WIDTH)
    _, filled = panel.place((_MARGIN, height + 2, right - _MARGIN, math.inf))
    marks = list(_marks(notes, page, scale))
    # A small page gets a whole upright sheet, which the batch would otherwise turn.
    size = max(width + _GUTTER * bool(marks), right), max(filled[3] + _MARGIN, _HEIGHT * (width <= _WIDTH))
    device, enlarged = writer.begin_page(pymupdf.Rect(0, 0, *size) * scale), pymupdf.Matrix(scale, scale)
    panel.draw(device, enlarged)
    for top, number in marks:
        mark = pymupdf.Story(f'<p style="font-size: 9pt"><b>&lt;{number}</b></p>', _STYLE)
        mark.place((width + 2, top, width + 2 * _GUTTER, top + 2 * _LEADING))
        mark.draw(device, enlarged)
    writer.end_page()


def _marks(notes: Sequence[Note], page: pymupdf.Rect, scale: float) -> Iterator[tuple[float, int]]:
    """The top and the number of the mark beside each note's place. Those at one height are set below one another."""
    places = sorted((note.box[1], at) for at, note in enumerate(notes, 1) if note.box and page.intersects(note.box))
    free = 0.0
    for top, number in places:
        if (top := max(top / scale, free)) + _TYPE <= page.height / scale:
            yield top, number
            free = top + _TYPE


def _paragraphs(note: Note) -> str:
    return "".join(f'<p dir="auto">{_escaped(line)}</p>' for line in note.text.splitlines())


def _escaped(text: str) -> str:
    return _JOINS_NEXT.sub("<span>f</span>", html.escape(text))  # a ligature would keep a search from finding the word


def _lay_under(page: pymupdf.Page, sheet: pymupdf.Page, grafts: mupdf.PdfGraftMap) -> None:
    """Enlarges the page to the sheet, and draws that around what it showed."""
    pdf, entries, back = low_level(page.parent), entries_of(page), ~to_display(page)
    own, whole = (mupdf.FzRect(*one.rect * back) for one in (page, sheet))
    drawing = mupdf.pdf_new_xobject(
        pdf,
        mupdf.FzRect(*sheet.rect),
        mupdf.FzMatrix(*to_display(sheet) * back),
        grafts.pdf_graft_mapped_object(entries_of(sheet).pdf_dict_gets("Resources")),
        mupdf.fz_new_buffer_from_copied_data(sheet.read_contents()),
    )
    earlier = _senders_part(entries)  # one of our own copies has come back, with a further note
    redraw(page, f"{DRAW_PAGE} /Notes Do")
    entries.pdf_dict_putp("Resources/XObject/Notes", drawing)
    boxes = mupdf.pdf_new_array(pdf, 2)
    boxes.pdf_array_push(mupdf.pdf_new_rect(pdf, own) if earlier is None else earlier)
    boxes.pdf_array_push(mupdf.pdf_new_rect(pdf, whole))
    entries.pdf_dict_puts(NOTED_PAGE, boxes)
    for key in "MediaBox", "CropBox":
        entries.pdf_dict_puts(key, mupdf.pdf_new_rect(pdf, whole))
