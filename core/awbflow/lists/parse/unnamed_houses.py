"""Notices a forwarder's list whose houses have no header that we know. Read as it is, it would list only masters."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import partial
from itertools import islice

from awbflow.domain.formats import IATA
from awbflow.lists.parse.cells import BLANKS, folded, house_in, number_in, text_of
from awbflow.lists.parse.columns import MOST_NAMED, SAMPLE_ROWS, Column
from awbflow.lists.parse.find_formats import CARRIERS
from awbflow.lists.parse.house_headers import Role, mentions_houses, names_a_party
from awbflow.lists.parse.houses import DITTO
from awbflow.lists.parse.reference_cells import holds_measures
from awbflow.lists.parse.report import AmbiguousColumn, Choice

_ROWS_LOOKED_AT = 5000


def could_hold_houses(column: Column, today: date) -> bool:
    """Whether most of its cells are codes, and no carrier's numbers, dates or amounts."""
    cells = [column.cell(row) for row, _ in islice(column.entries(), SAMPLE_ROWS)]
    if column.mostly_passes_check or column.role is Role.MASTER or names_a_party(column.header):
        return False
    return 2 * sum(bool(house_in(text_of(cell))) for cell in cells) > len(cells) and not holds_measures(cells, today)


def refuse_consolidations(awbs: Column, beside: Sequence[Column], today: date) -> None:
    """Raises `AmbiguousColumn` if a column of airlines' numbers seems to have masters of several shipments each."""
    if IATA not in awbs.formats:
        return
    codes = [one for one in beside if could_hold_houses(one, today)]
    likely = [one for one in codes if mentions_houses(one.header)]
    if _has_houses_among(awbs):
        cause = f"column {awbs} seems to have both masters and houses. Give each a column, headed MAWB and HAWB"
    elif likely or _has_shared_masters(awbs, beside, codes):
        likely = likely or list(filter(partial(_differs, _rows_by_master(awbs, fills_down=True)), codes))
        cause = f"column {awbs} seems to have masters, but none is headed as their houses. Head that one HAWB"
        cause += f", or name it as in --column '{likely[0].address}'" if likely else ""
    else:
        return
    choices = [Choice(one.address, f"Houses in {one}") for one in likely[:MOST_NAMED]]
    raise AmbiguousColumn(
        f"{cause}. To file all papers under the masters, give --column '{awbs.address}'",
        [*choices, Choice(awbs.address, f"Only the masters in {awbs}", awbs.numbers[:2])],
    )


def _has_houses_among(awbs: Column) -> bool:
    """Whether half of its cells are codes with letters, as when each master's houses are listed below it."""
    texts = [text for _, text in islice(awbs.entries(), SAMPLE_ROWS)]
    codes = [one for text in texts if not number_in(text, CARRIERS) and (one := house_in(text)) and not one.isdigit()]
    return len(codes) > 1 and 2 * len(codes) >= len(texts)


def _has_shared_masters(awbs: Column, beside: Sequence[Column], codes: Sequence[Column]) -> bool:
    """Whether rows with one number are several shipments'. One shipment may have a row for each of its invoices."""
    is_said = awbs.role is Role.MASTER or not awbs.header
    has_codes = is_said and any(map(partial(_differs, _rows_by_master(awbs, fills_down=True)), codes))
    # Without codes, a row with no number may be one of totals.
    groups = _rows_by_master(awbs, fills_down=has_codes)
    parties = [one for one in beside if names_a_party(one.header)] if awbs.header else beside
    return any(_differs(groups, one) for one in parties) if parties else has_codes


def _differs(groups: Sequence[Sequence[int]], column: Column) -> bool:
    return any(len({folded(text_of(column.cell(row))) for row in rows} - BLANKS) > 1 for rows in groups)


def _rows_by_master(awbs: Column, *, fills_down: bool) -> list[list[int]]:
    """The row numbers of each master that has several. If it `fills_down`, an empty cell means the master above."""
    rows, master = defaultdict(list), None
    for row in range(awbs.rows_above + 1, min(len(awbs.sheet.rows), _ROWS_LOOKED_AT) + 1):
        text = text_of(awbs.cell(row))
        if not (fills_down and (not text or text in DITTO)):
            master = number_in(text, [IATA])
        if master:
            rows[master].append(row)
    return [its for its in rows.values() if len(its) > 1]
