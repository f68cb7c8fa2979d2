"""Finds a page's own count, as in "page 2 of 3"."""

# ruff: noqa: RUF001

import re

from awbflow.domain.reading import TEXT
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.page_facts import Paging
from awbflow_match.thresholds import CLEAR_CONFIDENCE

_PAGE = (
    "(?:PAGE|PAGINA|PAG|PG|SHEET|FEUILLE|FOLIO|SEITE|BLATT|HOJA|FOLHA|FOGLIO|BLAD|BLADZIJDE|BLZ|STRONA|SAYFA|SIDA|SIDE"
    "|SIVU|STRANA|STRANKA|OLDAL|TRANG|СТРАНИЦА|СТР|页码|頁次|ページ|페이지)"
    r"(?:[ .]?(?:NO|NR|NUMBER)\b)?"
)
_OF = r"(?:[O0]F|V[O0]N|DE|SUR|DI|VAN|ZE?|AV|AF|DIN|ИЗ|[/(*|])"
_COUNT = r"(\d{1,3}?|[ILZ])"
_MISREAD = {"I": "1", "L": "1", "Z": "2"}
_WITH_TOTAL = rf"{_COUNT} ?{_OF} ?(\d{{1,3}}|[ILZ]\b)[)*]?(?![-/.,]?\d)"
_CAPTIONED = re.compile(rf"(?<![A-Z]){_PAGE}[ .:#]*(?:{_WITH_TOTAL}|(\d{{1,3}})[ .)*-]*$)")
_CAPTION = re.compile(rf"{_PAGE}[ .:#]*")
_EAST_ASIAN = re.compile(
    r"第 ?(\d{1,3}) ?[页頁]\W*(?:共 ?(\d{1,3}))?|^(\d{1,3})(?: ?/ ?(\d{1,3}))? ?(?:[页頁]|ページ|페이지|쪽)$"
)
_TOTAL_FIRST = re.compile(r"共 ?(\d{1,3}) ?[页頁]")
_BARE = re.compile(rf"[-+#(\[* ]*(?:{_WITH_TOTAL}|(\d{{1,3}}))[-+)\]* ]*")
_OTHER_WORD = re.compile(r"([^\W\d]+)[ .:]*(\d{1,2}|(?<= )[IL](?= )) ?(?:/|[^\W\d]{1,4}) ?(\d{1,2})")
_AT_END = re.compile(r"(?:[-|·•*,] |^S\. ?|^P\. ?)(\d{1,2}) ?/ ?(\d{1,2})$")
_ANOTHER_PAGE = re.compile(
    r"\b(?:SEE|ON|FROM|TO|AT|VOIR|EN|LA|SIEHE|AUF|VON|VER|VEDI|A|NA|ZIE|OP|PA|SE|VIZ|CONTINUED|SUITE)\W{1,2}$"
)
_PIECES = re.compile(
    r"\b(?:PIECE|PCS|PCE|PACKAGE|PKG|PARCEL|BOX|CARTON|CTN|CASE|PALLET|COLI|COLL|PAKET|KARTON|PACKST|BULTO|CAJA|VOLUME"
    r"|KOLL?I|PACZK|COPY|ORIGINAL|ITEM|LINE|LOT|REV|VERSION|SIZE|DAT|QTY|PART|SECTION|NO\b|NR\b)"
)
_TOP, _BOTTOM = 0.14, 0.87
"""The margins, as shares of the page's height."""
_SHORT = 16
_SPECK = 0.7
"""A lone figure that was read with less confidence is dust."""


def paging_of(sheet: Sheet, *, is_label: bool) -> Paging | None:
    """A count with the word "page" may stand anywhere. Any other must be in a margin, and not on a label."""
    counts = [count for row in sheet.rows if (count := _captioned(sheet, row))]
    if not counts and not is_label:
        margins = sheet.between(_BOTTOM * sheet.height, 2 * sheet.height)[::-1] + sheet.between(0, _TOP * sheet.height)
        counts = [count for row in margins if (count := _bare(sheet, row))]
    return max(counts, key=lambda count: count.total is not None, default=None)


def _captioned(sheet: Sheet, row: Row) -> Paging | None:
    plain = _filled_in(sheet, row) if "__" in row.plain else row.plain
    if not plain.isascii() and (found := _EAST_ASIAN.search(plain)):
        total = _TOTAL_FIRST.search(plain)
        return _count(found[1] or found[3], total[1] if total else found[2] or found[4])
    if found := _CAPTIONED.search(plain):
        before = plain[: found.start()]
        is_in_sentence = _ANOTHER_PAGE.search(before) or (found[3] and re.search(r"(?:[A-Z]+ ){3}$", before))
        return (
            None if is_in_sentence or _may_have_lost_stroke(row, found[3]) else _count(found[1] or found[3], found[2])
        )
    if len(plain) < _SHORT and _CAPTION.fullmatch(plain):
        for near in (sheet.after(row, 12), sheet.under(row.frame, 1.5)):
            if near and (found := _BARE.fullmatch(near.plain.lstrip(": "))):
                return _count(found[1] or found[3], found[2])
    return None


def _filled_in(sheet: Sheet, row: Row) -> str:
    """A form's line, with what is typed on its blanks."""
    typed = (one.plain for one in sheet.level_with(row) if row.frame.along(one.frame) > 0)
    return re.sub("__+", lambda _: next(typed, ""), row.plain)


def _bare(sheet: Sheet, row: Row) -> Paging | None:
    plain = row.plain
    if row.line.confidence < _SPECK and not plain[0] == plain[-1] == "-":
        return None
    if found := _BARE.fullmatch(plain):
        number, total = found[1] or found[3], found[2]
    elif (found := _OTHER_WORD.fullmatch(plain)) and not _PIECES.match(plain):
        number, total = found[2], found[3]
    elif found := _AT_END.search(plain):
        number, total = found[1], found[2]
    else:
        return None
    captions = (sheet.before(row, 4), sheet.above(row.frame, 1))
    if sheet.is_in_table(row) or any(one and len(one.plain) < _SHORT and _PIECES.match(one.plain) for one in captions):
        return None
    if total is None and _may_have_lost_stroke(row, number):
        return None
    is_last = row.line.confidence >= CLEAR_CONFIDENCE and row is sheet.rows[-1] and not sheet.level_with(row)
    if total is None and not (is_last or plain[0] == "-" or plain[-1] == "-" or plain[0] == plain[-1] == "+"):
        return None
    return _count(number, total)


def _may_have_lost_stroke(row: Row, lone_number: str | None) -> bool:
    """Whether it could be "2/3", read as "23"."""
    return row.line.reader != TEXT and len(lone_number or "") > 1


def _count(number: str, total: str | None) -> Paging | None:
    first, last = (int(_MISREAD.get(one, one)) for one in (number, total or number))
    return Paging(first, last if total else None) if 1 <= first <= last else None
