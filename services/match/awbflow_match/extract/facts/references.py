"""Finds a page's invoice, order and other numbers, beside or under their captions."""

import re
from itertools import accumulate

from awbflow.domain.reading import TEXT, Doubt
from awbflow.domain.references import reference_key
from awbflow_match.extract.facts.form import Form, Known
from awbflow_match.extract.facts.sheets import Row
from awbflow_match.extract.field_labels import ending_of, has_number_word
from awbflow_match.extract.sentences import speaks_of_another
from awbflow_match.page_facts import Reference, ReferenceKind
from awbflow_match.thresholds import CLEAR_CONFIDENCE, REACH_BESIDE, TITLE_REACH_BELOW, TITLE_REACH_BESIDE

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = (
    "(?:JAN|ENE|GEN|FE[BV]|M[AR][RZT]|A[PVB]R|M[AE][YIGJ]|JU[NLI]|GIU|LUG|A[UOG][GUO]|SE[PT]|O[CKTU]T|NOV|D[EI][CZS])"
)
_DATE = re.compile(
    rf"""(?<![\w/.-]) (?: (?:{_DAY}[-./][ ]?{_MONTH} | {_MONTH}[-./]{_DAY}) [-./][ ]? (?:{_YEAR}|\d\d)
        | {_YEAR} [-./年년][ ]? {_MONTH} [-./月월][ ]? {_DAY} [日일]?
        | {_DAY} (?:ST|ND|RD|TH)? [-./ ]{{0,2}} (?:DE[ ])? {_MONTH_NAME} [A-Z]* [-./, ]{{0,2}} (?:DE[ ])? \d\d(?:\d\d)?
        | {_DAY} \.?[ ] [A-Z]{{3,}} [ ] {_YEAR}
        | {_MONTH_NAME} [A-Z]* \.?[ ] {_DAY} ,?[ ] {_YEAR}
        ) (?![\w/-])""",
    re.VERBOSE,
)
_GROUP = r"[A-Z0-9]+(?:(?:[*._·]|[ ]?[-/][ ]?(?=[A-Z]{0,3}\d)|[-/])[A-Z0-9]+)*"
_SERIES = re.compile(r"[A-Z]{1,4}\.?[ ](?=\d)")
_VALUE = re.compile(
    rf"""(?:{_SERIES.pattern})?
        (?=[A-Z*._/-]* (?:(?:[ ][-/]|(?<=[-/]))[ ]?)? \d) {_GROUP}   # with a digit in it
        (?:[ ](?=\d) (?>{_GROUP}) (?![ ]?[A-Z,:%]))*                 # and any more groups that are no count
    """,
    re.VERBOSE,
)
_NO_VALUE = re.compile(
    r"(?:OF|FOR|TO|IN|ON|AT|BY|IS|AND|PER|DT|DD|DU|DES?|DEL|VOM|VAN|BOX|PAGE|NET|USD|EUR|GBP|CAD|CHF|AWB)\.? .*"
    rf"|[\d .]*\.\d\d|{_MONTH_NAME}[A-Z]*\.? {_YEAR}"
)
_GLUED_DATE = re.compile(r"(?<=\d)(?:DAT[EAO]|DATUM|FECHA)\b")
_LEAD = re.compile(r"(?:[\s.:#*°_=-]|\([^)]*\)|(?:NRO|CISLO|NUMARASI|NUMER)\b|COPY|号|號)*")
_SHORT_NUMBER_WORD = re.compile(r" (?:[A-Z6][.:°*]+(?= |$)|[A-Z]$|[HLM]O\.|N[.:°*]+|N(?= \d)|N[A-Z]{3,5}(?:[.:]|$))")
"""Such as the Italian "n." and the Czech "č.", or a misread "number"."""
_SECOND_CAPTION = re.compile(r" ?[/(*][^\d:]{3,40}(?::|$)")
_AND = re.compile(r" ?(?:[,;&+]|AND|UND|ET) ?")
_NUMBER_ALONE = re.compile(r"(?:DOCUMENT |DOC\.? |BELEG-?)?(?:N[O0R°*]|NUMBER|NUMMER|NUMERO|NUMER|CISLO|#)(?![A-Z])")
_FEWEST_DIGITS, _MOST_DIGITS = 3, 11
"""By a caption that has no "no." or colon. A longer number by a title is more likely the waybill's."""
_LONGEST, _MOST = 32, 200
_MORE_OF_TITLE = re.compile(r"(?: [A-Z]{2,3})? [A-Z]{5,}(?= )")
_SPECKS = re.compile(r"\W*[A-Z]?\W*")
_WORDS = re.compile(r"\W*[A-Z]{4}|\W*[A-Z]+ [A-Z]| T[O0]\b")  # "Bill to" is read as "B111 TO"
_STUCK = re.compile(r"[-/]?\d")
_LONGEST_PREFIX = 3
_TITLE_SIZE = 1.35
_SPECK = 0.7
"""What was read with less confidence is dust or shading."""
_TITLE_REACH, _INDENT = 12, 12
"""In heights of the title, and in characters."""


class References:
    def __init__(self, form: Form) -> None:
        self._form, self._sheet = form, form.sheet
        self.found: list[Reference] = []
        self.captions: set[tuple[Row, Known]] = set()
        """Those that have a value."""
        self.rows: set[Row] = set()
        """Those that hold one."""
        for row, some in form.known.items():
            done = 0
            for known in some:
                if known.meaning.reference and known.start >= done:
                    done = self._read(row, known, known.meaning.reference, since=done)

    def add_own_number(self, title: Row, kind: ReferenceKind) -> None:
        """Takes a plain "No." near a title for that document's number."""
        if any(one.kind is kind for one in self.found):
            return
        for row in self._sheet.between(
            title.frame.top - 3 * title.size, title.frame.bottom + _TITLE_REACH * title.size
        ):
            if caption := _NUMBER_ALONE.match(row.plain):
                start = _skip_lead(row.plain, ending_of(row.text, caption.end())[0])
                holder = row if start < len(row.plain) else self._sheet.after(row, TITLE_REACH_BESIDE)
                if holder and self._take(kind, holder, start if holder is row else 0, is_firm=False, is_alone=True):
                    return

    def _read(self, row: Row, known: Known, kind: ReferenceKind, since: int) -> int:
        """Reads one caption's values, and returns where in its row they end."""
        plain, count = row.plain, len(self.found)
        end, has_word, has_mark = ending_of(row.text, self._title_end(row, known))
        is_firm = has_word or has_mark or has_number_word(row.text, known.start, known.end)
        if not has_word and (word := _SHORT_NUMBER_WORD.match(plain, end)):
            end, is_firm = word.end(), True
        start = _skip_lead(plain, end)
        if second := _SECOND_CAPTION.match(plain, end):
            start = _skip_lead(plain, second.end())
        if not is_firm and known.end - known.start <= _LONGEST_PREFIX and _STUCK.match(plain, known.end):
            start = known.start  # as in INV-17, the caption is part of the number
        is_firm = is_firm or ":" in plain[end:start]
        if is_firm and any(one.start == start and not _is_prefix(plain, one) for one in self._form.known[row]):
            # OCR runs the headers of a shaded table together.
            here = row.frame._replace(left=row.x_of(known.start), right=row.x_of(end))
            self._take_below(kind, self._sheet.under(here, TITLE_REACH_BELOW), is_firm=False)
        elif not _SPECKS.fullmatch(plain, start):
            end = self._take(kind, row, start, is_firm=is_firm) or end
        elif is_firm or self._form.is_short_caption(row, known, 2):
            self._take_nearby(kind, row, known, is_firm=is_firm)
        if len(self.found) > count:
            self.captions.add((row, known))
            if speaks_of_another(row.text[since : known.start], is_exact=row.line.reader == TEXT):
                del self.found[count:]
        return end

    def _title_end(self, row: Row, known: Known) -> int:
        """Takes in a title's further words, as in "Facture de vente n° 17"."""
        more = _MORE_OF_TITLE.match(row.plain, known.end)
        if not (more and known.meaning.kind and known == self._form.opening(row)) or ending_of(row.text, known.end)[1]:
            return known.end
        is_other_caption = any(known.end <= one.start < more.end() for one in self._form.known[row])
        return more.end() if not is_other_caption and row.size > self._sheet.usual_size else known.end

    def _take_nearby(self, kind: ReferenceKind, row: Row, known: Known, *, is_firm: bool) -> None:
        sheet = self._sheet
        beside = sheet.after(row, REACH_BESIDE)
        if beside and not beside.plain.strip(" :#."):
            beside = sheet.after(beside, REACH_BESIDE)
        here = row.frame._replace(left=row.x_of(known.start) if known.start > _INDENT else row.frame.left)
        below = sheet.under(here, TITLE_REACH_BELOW + is_firm)
        if beside and (over := sheet.above(beside.frame, 1)) and self._is_empty_caption(over) and below:
            beside = None  # it is the value of the next box
        if beside and self._take(kind, beside, _skip_lead(beside.plain, 0), is_firm=is_firm, is_alone=True):
            return
        self._take_below(kind, below, is_firm=is_firm)

    def _take_below(self, kind: ReferenceKind, below: Row | None, *, is_firm: bool) -> None:
        sheet = self._sheet
        if below and kind is ReferenceKind.OTHER and sheet.is_beside_amount(below):
            return  # the column of the goods' own codes
        while below and self._take(kind, below, _skip_lead(below.plain, 0), is_firm=is_firm, is_alone=True):
            last, below = below, sheet.under(below.frame, TITLE_REACH_BELOW)
            if kind is ReferenceKind.OTHER or (below and _shape(below.plain) != _shape(last.plain)):
                return

    def _is_empty_caption(self, row: Row) -> bool:
        is_title = row.size > _TITLE_SIZE * self._sheet.usual_size
        return row in self._form.known and not is_title and not any(map(str.isdigit, row.plain))

    def _take(self, kind: ReferenceKind, row: Row, start: int, *, is_firm: bool, is_alone: bool = False) -> int:
        """Takes the values that start here, and returns where they end, or 0. `is_alone`: no words may follow."""
        plain = row.plain
        later = (one for one in self._form.known.get(row, ()) if plain[one.start - 1 : one.start] in ("", " "))
        stops = [one.start for one in later if one.start > start or (one.start == start and not _is_prefix(plain, one))]
        series = _SERIES.match(plain, start)  # "FV 12/03/2026" is a number, though it looks like a date
        dates = _DATE.search(plain, series.end() + 1 if series else start), _GLUED_DATE.search(plain, start)
        stops += [found.start() for found in dates if found]
        if _DATE.match(plain, start) or row.line.confidence < _SPECK:
            return 0
        stop, end, shape = min(stops, default=len(plain)), 0, ""
        while (found := _VALUE.match(plain, start, stop)) and len(self.found) < _MOST:
            value, rest = found[0], plain[found.end() : stop]
            is_amount = re.match(r",\d\d\b|,\d{3}\.| ?(?:%|KGS?\b|PCS\b|DAYS\b)", rest)
            digits = sum(map(str.isdigit, value))
            is_unlikely = not is_firm and (digits < _FEWEST_DIGITS or (is_alone and digits > _MOST_DIGITS))
            if is_amount or is_unlikely or len(value) > _LONGEST or _NO_VALUE.fullmatch(value):
                break
            if (is_alone and _WORDS.match(rest)) or shape not in (
                "",
                _shape(value),
            ):
                break
            self.found.append(Reference(kind, row.text[start : found.end()], _is_sure(row, *found.span())))
            self.rows.add(row)
            end, shape = found.end(), _shape(value)
            if not (more := _AND.match(plain, end)):
                break
            start = more.end()
        return end


def _is_prefix(plain: str, known: Known) -> bool:
    """Whether a word that could be a caption starts a value, as in "Invoice no. INV 17"."""
    is_short = known.meaning.reference and known.end - known.start <= _LONGEST_PREFIX
    return bool(is_short or _STUCK.match(plain, known.end))


def _skip_lead(plain: str, start: int) -> int:
    lead = _LEAD.match(plain, start)
    return lead.end() if lead else start


def _shape(value: str) -> str:
    return re.sub(r"\d", "9", value)


def _is_sure(row: Row, start: int, end: int) -> bool:
    line, value = row.line, row.plain[start:end]
    if line.reader == TEXT:
        return True
    key = reference_key(value)
    second = [one for one in row.other_readings if one.reader != line.reader]
    if "*" not in value and any(_has_key(one.text, key) for one in second):
        return True
    if any(one.confidence >= CLEAR_CONFIDENCE and not one.doubts and _differs(one.text, value) for one in second):
        return False
    has_doubts_listed = sum(map(str.isdigit, line.text)) > 3  # readers list none for a line with fewer
    is_doubted = any(start <= doubt.index < end and _is_of_digit(row, doubt) for doubt in line.doubts)
    is_clear = line.confidence >= CLEAR_CONFIDENCE or (has_doubts_listed and bool(line.doubts))
    return is_clear and not is_doubted and "*" not in value


def _has_key(text: str, key: str) -> bool:
    """Whether some of its words are that reference, and not only a part of a longer one."""
    words = [reference_key(word) for word in re.split(r"[\s:#.]", text)]
    return any(key in accumulate(words[first:]) for first in range(len(words)))


def _differs(text: str, value: str) -> bool:
    """Whether it has a number, and that lacks some of the value's digits."""
    return any(map(str.isdigit, text)) and any(one not in reference_key(text) for one in re.findall(r"\d+", value))


def _is_of_digit(row: Row, doubt: Doubt) -> bool:
    """Whether it is over a digit. A wrong letter or stroke does not make the shipper's next number."""
    guesses = row.plain[doubt.index] + doubt.others
    return any(map(str.isdigit, guesses)) and (not doubt.others or len(set(map(reference_key, guesses))) > 1)
