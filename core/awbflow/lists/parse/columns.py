"""Which column of a list holds the AWBs, and which hold something else that is wanted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from string import ascii_uppercase

from awbflow.domain.errors import Refused
from awbflow.domain.formats import FEDEX, IATA, NumberFormat, is_valid
from awbflow.domain.long_forms import is_piece_id
from awbflow.lists.parse.cells import damage_of, folded, house_in, number_in, text_of
from awbflow.lists.parse.find_formats import carriers_in, likeliest_carrier
from awbflow.lists.parse.grid import Row, Sheet
from awbflow.lists.parse.house_headers import Role, role_of
from awbflow.lists.parse.report import AmbiguousColumn, Choice

SAMPLE_ROWS = 200
MOST_NAMED = 6
_FEWEST_TO_PROVE = 3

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
    """Those that it was sampled for."""

    @property
    def role(self) -> Role | None:
        return role_of(self.header)

    @property
    def says_only_awb(self) -> bool:
        return bool(_SAYS_ONLY_AWB.fullmatch(self.header))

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


def columns_of(sheet: Sheet, declared: Sequence[NumberFormat], *, finds: bool) -> list[Column]:
    """A sheet's columns, sampled for the declared formats and, if it `finds` them, for the carriers' that each has."""

    def formats_of(texts: Sequence[str]) -> Sequence[NumberFormat]:
        return (carriers_in(texts, declared) or [likeliest_carrier(texts)]) if finds else declared

    def valid_in(texts: Sequence[str]) -> int:
        formats = formats_of(texts)
        return sum(is_valid(number_in(text, formats) or "", formats) for text in texts)

    width = max(map(len, sheet.rows), default=0)
    likeliest_texts = max(_samples(sheet.rows, width), key=valid_in, default=[]) if finds else []
    headers, rows_above = _header(sheet.rows, formats_of(likeliest_texts))
    samples = list(_samples(sheet.rows[rows_above:], width))

    def sampled(index: int, formats: Sequence[NumberFormat]) -> Column:
        numbers = tuple(number for text in samples[index] if (number := number_in(text, formats)))
        has_ruins = any(damage_of(text, formats) for text in samples[index])
        header = headers[index] if index < len(headers) else ""
        return Column(sheet, index, header, rows_above, numbers, has_ruins, formats)

    columns = [sampled(index, formats_of(texts)) for index, texts in enumerate(samples)]
    if finds and any(one.mostly_passes_check and not _may_pass_by_chance(one) for one in columns):
        return [sampled(one.index, declared or [FEDEX]) if _may_pass_by_chance(one) else one for one in columns]
    return columns


def _may_pass_by_chance(column: Column) -> bool:
    """Whether nothing but a check digit or two says that it holds AWBs, as with a short list's order numbers."""
    is_said = column.role or _MENTIONS_AWB.search(column.header) or FEDEX in column.formats
    return not is_said and len(set(column.numbers)) < _FEWEST_TO_PROVE


def _samples(rows: Sequence[Row], width: int) -> Iterator[list[str]]:
    """Each column's filled cells, from the first rows and from some throughout."""
    body = [row for row in rows if any(row)]
    sample = body[:SAMPLE_ROWS] + body[SAMPLE_ROWS :: max(1, len(body) // SAMPLE_ROWS)]
    for index in range(width):
        yield [text_of(row[index]) for row in sample if index < len(row) and row[index] != ""]


def _header(rows: Sequence[Row], formats: Sequence[NumberFormat]) -> tuple[list[str], int]:
    """The last row of words above the first number, and its row number."""
    worded, certain = [], []
    past_ruin, houses_at = False, list[int]()
    for row_number, row in enumerate(rows[:SAMPLE_ROWS], 1):
        texts = [" ".join(text_of(cell).split()) if cell != "" else "" for cell in row]
        filled = list(filter(None, texts))
        is_house = any(at < len(texts) and any(map(str.isdigit, texts[at])) for at in houses_at)
        roles = [role_of(text) if text else None for text in texts]
        is_forwarders = Role.HOUSE in roles or {Role.PERHAPS_HOUSE, Role.MASTER} <= set(roles)
        if any(number_in(text, formats) for text in filled) or (is_house and not is_forwarders):
            break
        if is_forwarders:
            houses_at = [at for at, role in enumerate(roles) if role in (Role.HOUSE, Role.PERHAPS_HOUSE)]
        past_ruin = past_ruin or any(damage_of(text, formats) for text in filled)
        # A shipment whose number is "to follow" is a row of words too, so a row that says AWB outranks it.
        if is_forwarders or any(map(_SAYS_ONLY_AWB.fullmatch, filled)):
            certain.append((texts, row_number))
        elif filled and not past_ruin and not any(map(_FIGURE.search, filled)):
            worded.append((texts, row_number))
    return (certain or worded or [([], 0)])[-1]


def likeliest(columns: list[Column]) -> Column:
    """The column that the headers and the check digit point to. If they disagree or cannot tell, the owner must say."""
    possible = [column for column in columns if column.numbers or column.has_ruins]
    possible = [column for column in possible if not column.sheet.hidden] or possible
    named = [column for column in possible if _MENTIONS_AWB.search(column.header)]
    checked = [column for column in possible if column.mostly_passes_check]
    both = [column for column in named if column.mostly_passes_check]
    best = (
        [column for column in both if column.says_only_awb]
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


def house_column(columns: Sequence[Column]) -> Column | None:
    """The column of one sheet that evidently holds houses: by its header, or as the waybills beside a master's."""
    found = [one for one in columns if one.role is Role.HOUSE]
    if not found and (masters := [one for one in columns if one.role is Role.MASTER]):
        found = [one for one in columns if one.role is Role.PERHAPS_HOUSE]
        if not found and all(IATA in one.formats and one.mostly_passes_check for one in masters):
            found = [one for one in columns if _is_waybill_of_a_house(one)]
    if len(found) > 1:
        advice = f"choose with --column, as in --column '{found[0].address}'"
        choices = [Choice(one.address, str(one)) for one in found[:MOST_NAMED]]
        raise AmbiguousColumn(f"several columns could hold the houses ({describe(found)}); {advice}", choices)
    return found[0] if found else None


def _is_waybill_of_a_house(column: Column) -> bool:
    """Whether a column that is headed only AWB has neither a carrier's numbers nor DHL's piece ids."""
    if not column.says_only_awb or column.mostly_passes_check:
        return False
    return not any(is_piece_id(house_in(text) or "") for _, text in islice(column.entries(), SAMPLE_ROWS))


def master_column(columns: Sequence[Column]) -> Column | None:
    """The column beside a sheet's houses that holds their masters: by its header, or as the only AWBs there."""
    checked = [one for one in columns if one.mostly_passes_check]
    headed = [one for one in columns if one.role is Role.MASTER]
    mentioning = [one for one in checked if _MENTIONS_AWB.search(one.header)]
    of_airlines = [one for one in checked if IATA in one.formats and len(checked) == 1]
    return next(iter([one for one in headed if one.mostly_passes_check] or headed or mentioning or of_airlines), None)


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
