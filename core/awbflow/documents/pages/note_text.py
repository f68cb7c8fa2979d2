"""Reads the words, author and date of a PDF annotation or form field, and tells whether the page shows those words."""

import html
import re
import unicodedata
from collections import Counter

import pymupdf
from pymupdf import mupdf

_BREAK = re.compile(r"<(?:br|/p|/div|/li|/tr)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[^<>]*>")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:\d\d)?(?:(Z)|([+-]\d\d)'?(\d\d)?)?)?")
_LONGEST_NAME = 60
_SMALLEST_TYPE = 4  # points. A field shrinks its type without limit to make its value fit.
_PASSWORD = mupdf.PDF_TX_FIELD_IS_PASSWORD


def comment_of(annotation: mupdf.PdfObj) -> str:
    """Its plain text, or else its rich text without the markup."""
    return _plain_or_rich(annotation.pdf_dict_gets("Contents"), annotation.pdf_dict_gets("RC"))


def value_of(field: mupdf.PdfObj) -> str:
    """What was typed into a text field. A password is not for print, and a barcode's field draws its value as bars."""
    kind, flags, plain, rich = map(field.pdf_dict_gets_inheritable, ("FT", "Ff", "V", "RV"))
    is_text = kind.pdf_to_name() == "Tx" and not flags.pdf_to_int() & _PASSWORD
    return _plain_or_rich(plain, rich) if is_text and field.pdf_dict_gets("PMD").pdf_is_null() else ""


def name_in(name: mupdf.PdfObj) -> str:
    return shortened(_printable(name.pdf_to_text_string()))


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"


def date_of(annotation: mupdf.PdfObj) -> str:
    """When it was last changed, by its writer's clock. A date in some other form is given as it is."""
    given = name_in(annotation.pdf_dict_getsa("M", "CreationDate"))
    if not (found := _DATE.match(given)):
        return given
    year, month, day, hour, minute, is_utc, hours, minutes = found.groups()
    if year == "0000":  # LibreOffice's way to give none
        return ""
    zone = " UTC" if is_utc else f" {hours}:{minutes or '00'}" if hours else ""
    return f"{year}-{month}-{day}" + (f" {hour}:{minute}{zone}" if hour else "")


def is_cut_off(annotation: mupdf.PdfAnnot, text: str, page: pymupdf.Rect) -> bool:
    """Whether a text box or a field shows less than its text."""
    mupdf.pdf_update_annot(annotation)
    frame = pymupdf.Rect(mupdf.pdf_bound_annot(annotation)) & page
    drawing = mupdf.pdf_new_display_list_from_annot(annotation)
    read = pymupdf.TextPage(mupdf.FzStextPage(drawing, mupdf.FzStextOptions(0)))
    lines = (line for block in read.extractRAWDICT()["blocks"] for line in block.get("lines", ()))
    drawn = [(one, span["size"]) for line in lines for span in line["spans"] for one in span["chars"]]
    shown = "".join(one["c"] for one, size in drawn if size >= _SMALLEST_TYPE and _lies_in(one["bbox"], frame, size))
    if not annotation.pdf_annot_obj().pdf_dict_gets_inheritable("AA").pdf_dict_gets("F").pdf_is_null() and drawn:
        text = "".join(one["c"] for one, _ in drawn)  # a script formats it, so that 0.15 may show as 15%
    return bool(_letters(text) - _letters(shown))


def _lies_in(box: tuple[float, float, float, float], frame: pymupdf.Rect, size: float) -> bool:
    slack = size / 3  # a character's box is taller than its ink
    left, top, right, bottom = box
    return bool(max(frame.x0 - left, frame.y0 - top, right - frame.x1, bottom - frame.y1) <= slack)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _plain_or_rich(plain: mupdf.PdfObj, rich: mupdf.PdfObj) -> str:
    if text := _printable(_string(plain)).strip():
        return text
    return _printable(html.unescape(_TAG.sub("", _BREAK.sub("\n", _string(rich))))).strip()


def _string(value: mupdf.PdfObj) -> str:
    return str(mupdf.pdf_load_stream_or_string_as_utf8(value) if value.pdf_is_stream() else value.pdf_to_text_string())


def _printable(text: str) -> str:
    """The text with single spaces and line breaks for all its controls, and without empty lines."""
    kept = (" " if unicodedata.category(one) in ("Cc", "Cs") else one for one in "\u2028".join(text.splitlines()))
    lines = (" ".join(line.split()) for line in "".join(kept).splitlines())
    return "\n".join(filter(None, lines))
