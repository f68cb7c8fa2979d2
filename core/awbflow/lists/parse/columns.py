"""Which column of a list holds the AWBs, and which hold something else that is wanted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from awbflow.domain.errors import Refused
from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.lists.parse.cells import damage_of, folded, lengths, number_in, text_of
from awbflow.lists.parse.grid import Row, Sheet
from awbflow.lists.parse.report import AmbiguousColumn, Choice

SAMPLE_ROWS = 200
MOST_NAMED = 6

_AWB_WORD = r"(?:awb|(?:air\W?)?way\W?bill|tracking|trk|\blta\b|(?:luft)?frachtbrief|\bgu[ií]a\b|[运運][单單]号?)"
_MENTIONS_AWB = re.compile(_AWB_WORD, re.IGNORECASE)
_SAYS_ONLY_AWB = re.compile(rf"{_AWB_WORD}[\W_]*(?:no|nr|num|number|id)?s?\W*", re.IGNORECASE)
_REMARK = re.compile(r"\(.*\)|\[.*\]")
_FIGURE = re.compile(r"^[0-9]{2}|[0-9]{9}")


@dataclass(frozen=True, slots=True)
class Column:
    sheet: Sheet
    index: int
    header: str
    rows_above: int
    """The header and any title."""
    numbers: tuple[str, ...]
    """Those in a sample of its rows."""
    has_ruins: bool
    formats: Sequence[NumberFormat]

    @property
    def letter(self) -> str:
        letters, rest = "", self.index + 1
        while rest:
            rest, last = divmod(rest - 1, len(ascii_uppercase))
            letters = ascii_uppercase[last] + letters
        return letters

    @property
    def address(self) -> str:
        return f"{self.sheet.name}!{self.letter}" if self.sheet.name else self.letter

    def __str__(self) -> str:
        return f'{self.address} "{self.header[:40]}"' if self.header else self.address

    @property
    def mostly_passes_check(self) -> bool:
        # One in ten of any other kind of number passes by chance.
        return 2 * sum(is_valid(number, self.formats) for number in self.numbers) > len(self.numbers)

    def cell(self, row_number: int) -> object:
        row = self.sheet.rows[row_number - 1]
        return row[self.index] if self.index < len(row) else ""

    def entries(self) -> Iterator[tuple[int, str]]:
        """The row number and text of each filled cell. Joined exports repeat their header, which is left out."""
        index = self.index
        for row_number, row in enumerate(self.sheet.rows[self.rows_above :], self.rows_above + 1):
            if index < len(row) and (text := text_of(row[index])) and text != self.header:
                yield row_number, text


def columns_of(sheet: Sheet, formats: Sequence[NumberFormat]) -> list[Column]:
    headers, rows_above = _header(sheet.rows, formats)
    body = [row for row in sheet.rows[rows_above:] if any(row)]
    sample = body[:SAMPLE_ROWS] + body[SAMPLE_ROWS :: max(1, len(body) // SAMPLE_ROWS)]
    columns = []
    for index in range(max(map(len, sheet.rows), default=0)):
        texts = [text_of(row[index]) for row in sample if index < len(row) and row[index] != ""]
        header = headers[index] if index < len(headers) else ""
        numbers = tuple(number for text in texts if (number := number_in(text, formats)))
        has_ruins = any(damage_of(text, formats) for text in texts)
        columns.append(Column(sheet, index, header, rows_above, numbers, has_ruins, formats))
    return columns


def _header(rows: Sequence[Row], formats: Sequence[NumberFormat]) -> tuple[list[str], int]:
    """The last row of words above the first number, and its row number."""
    worded, certain = [], []
    past_ruin = False
    for row_number, row in enumerate(rows[:SAMPLE_ROWS], 1):
        texts = [" ".join(text_of(cell).split()) if cell != "" else "" for cell in row]
        filled = list(filter(None, texts))
        if any(number_in(text, formats) for text in filled):
            break
        past_ruin = past_ruin or any(damage_of(text, formats) for text in filled)
        # A shipment whose number is "to follow" is a row of words too, so a row that says AWB outranks it.
        if any(map(_SAYS_ONLY_AWB.fullmatch, filled)):
            certain.append((texts, row_number))
        elif filled and not past_ruin and not any(map(_FIGURE.search, filled)):
            worded.append((texts, row_number))
    return (certain or worded or [([], 0)])[-1]


def likeliest(columns: list[Column], formats: Sequence[NumberFormat]) -> Column:
    """The column that the headers and the check digit point to. If they disagree or cannot tell, the owner must say."""
    possible = [column for column in columns if column.numbers or column.has_ruins]
    if not possible:
        raise Refused(f"it holds no {lengths(formats)}-digit numbers")
    possible = [column for column in possible if not column.sheet.hidden] or possible
    named = [column for column in possible if _MENTIONS_AWB.search(column.header)]
    checked = [column for column in possible if column.mostly_passes_check]
    both = [column for column in named if column.mostly_passes_check]
    best = (
        [column for column in both if _SAYS_ONLY_AWB.fullmatch(column.header)]
        or both
        or named + checked
        or [column for column in possible if column.numbers]
        or possible
    )
    if len(best) > 1:
        advice = f"choose with --column, as in --column '{best[0].address}'"
        choices = [Choice(one.address, str(one), one.numbers[:2]) for one in best[:MOST_NAMED]]
        if best[0].header and len({_plain(column.header) for column in best}) == 1:
            advice += f", or take them all with --column '{best[0].header[:40]}'"
            choices.append(Choice(best[0].header, "All of them"))
        raise AmbiguousColumn(f"several columns could hold the AWBs ({describe(best)}); {advice}", choices)
    return best[0]


def by_name(name: str, columns: Sequence[Column], option: str) -> list[Column]:
    """The columns with this header or else this letter, on every sheet or on the one given as `Sheet!name`."""
    wanted = _plain(name)

    def answers_to(column: Column, label: str) -> bool:
        return bool(label) and wanted in (_plain(label), _plain(f"{column.sheet.name}!{label}"))

    by_header = [column for column in columns if answers_to(column, column.header)]
    found = by_header or [column for column in columns if answers_to(column, column.letter)]
    if not found:
        filled = [column for column in columns if column.header or column.numbers or column.has_ruins]
        raise Refused(f'it has no column "{name[:40]}" for {option} to choose; it has {describe(filled) or "none"}')
    return [column for column in found if not column.sheet.hidden] or found


def by_name_or_header(
    header: re.Pattern[str], name: str | None, columns: Sequence[Column], option: str
) -> list[Column]:
    """The columns that the owner names, or else those with such a header. A remark in brackets is no part of one."""
    if name is None:
        return [column for column in columns if header.fullmatch(folded(_REMARK.sub("", column.header[:100])))]
    return by_name(name, columns, option) if name else []


def describe(columns: Sequence[Column]) -> str:
    more = f" and {len(columns) - MOST_NAMED:,} more" if len(columns) > MOST_NAMED else ""
    return ", ".join(map(str, columns[:MOST_NAMED])) + more


def _plain(label: str) -> str:
    return " ".join(label.casefold().split())
