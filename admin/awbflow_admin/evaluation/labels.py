"""Reads a labelled folder: the documents in identify/, their answers in identify.csv, and the list in awbs.csv."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.formats import NumberFormat
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.manual_decisions import pages_in
from awbflow.domain.outcomes import HELD
from awbflow.lists.parse.cells import damage_of, described, folded, looks_rounded, number_in, text_of
from awbflow.lists.parse.grid import Row, Sheet
from awbflow.lists.parse.sheets import read_sheets
from awbflow_admin import inputs

UNSLICED, BLANK = "other", "blank"
_MOST_PAGES = 100_000
_MOST_BYTES = 50 * MEGABYTE
_HEADER_WITHIN = 50
_NEEDED = {"file", "slice", "accepted"}
_STATUSES = {folded(status): status for status in (*HELD, BLANK)}


@dataclass(frozen=True)
class Label:
    file: str
    slice: str
    accepted: tuple[str, ...]
    """Numbers and statuses, any of which is right."""
    pages: tuple[int, ...] = ()
    """Those of one document. With none, it is for all of the file that has no label of its own."""


def table_in(folder: Path, stem: str) -> Path:
    for suffix in ("csv", "xlsx"):
        if (path := folder / f"{stem}.{suffix}").is_file():
            return path
    raise Refused(f"{folder} has no {stem}.csv. A labelled folder holds identify/, identify.csv and awbs.csv.")


def read_folder(folder: Path, formats: Sequence[NumberFormat]) -> dict[Path, list[Label]]:
    """Each file's labels. Labels and files must pair off, or half a table would pass for all of it."""
    table, top = table_in(folder, "identify"), (folder / "identify").resolve()
    if not top.is_dir():
        raise Refused(f"{folder} has no folder identify/, for the documents.")
    paths: dict[str, Path] = {}
    for path in inputs.files([top]):
        if paths.setdefault(name := _name(path.relative_to(top).as_posix()), path) != path:
            raise Refused(f"Two files in {top} read as {name!r}: rename one.")
    try:
        labels = read(bytes_of(table), formats)
    except Refused as cause:
        raise Refused(f"Cannot use {table}: {cause}.") from None
    if absent := [name for name in labels if name not in paths]:
        raise Refused(f"{table} names files that are not in identify/: {_some(absent)}.")
    if unlabelled := [name for name in paths if name not in labels]:
        raise Refused(f"{table} has no row for {_some(unlabelled)}.")
    return {paths[name]: its for name, its in labels.items()}


def bytes_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise Refused(f"it cannot be read ({error.strerror})") from None
    if len(content) > _MOST_BYTES:
        raise Refused(f"it is over the limit of {_MOST_BYTES // MEGABYTE} MB")
    return content


def read(content: bytes, formats: Sequence[NumberFormat]) -> dict[str, list[Label]]:
    labels: dict[str, list[Label]] = {}
    by_page: dict[tuple[str, int | None], Label] = {}
    slices: dict[str, str] = {}
    for number, cells in _records(read_sheets(content, _delimiter)):
        name, slice_ = _name(cells["file"]), " ".join(as_text(cells["slice"]).split()) or UNSLICED
        try:
            if not name:
                raise Refused("names no file")
            accepted, pages = _accepted(cells["accepted"], formats), _pages(cells.get("page", ""))
            label = Label(name, slices.setdefault(slice_.casefold(), slice_), accepted, pages)
            for page in pages or [None]:
                if by_page.setdefault((name, page), label) != label:
                    raise Refused(f"labels {f'page {page} of ' if page else ''}{name!r} again, differently")
            if label not in labels.setdefault(name, []):
                labels[name].append(label)
        except Refused as cause:
            raise Refused(f"row {number} {cause}") from None
    if not labels:
        raise Refused("it has no rows under its header")
    return labels


def _records(sheets: Sequence[Sheet]) -> Iterator[tuple[int, dict[str, str]]]:
    for sheet in (sheet for sheet in sheets if not sheet.hidden):
        for start, first in enumerate(sheet.rows[:_HEADER_WITHIN], 1):
            if _is_header(first):
                header = _headings(first)
                for heading in sorted({*_NEEDED, "page"}):
                    if header.count(heading) > 1:
                        raise Refused(f"it has two columns called {heading}")
                for number, row in enumerate(sheet.rows[start:], start + 1):
                    if any(cells := [text_of(cell) for cell in row]) and not _is_header(row):
                        yield number, dict.fromkeys(_NEEDED, "") | dict(zip(header, cells, strict=False))
                return
    raise Refused("it has no header with the columns file, slice and accepted")


def _headings(row: Row) -> list[str]:
    return [folded(text_of(cell)) for cell in row]


def _is_header(row: Row) -> bool:
    return set(_headings(row)) >= _NEEDED


def _delimiter(text: str) -> str:
    """The delimiter of the header row. The other rows would mislead, since | stands between answers."""
    lines = [line[:1000] for line in text.splitlines()[:_HEADER_WITHIN]]
    splits = ((one, next(csv.reader([line], delimiter=one), [])) for line in lines for one in ",;\t|")
    return next((one for one, row in splits if _is_header(row)), ",")


def _accepted(cell: str, formats: Sequence[NumberFormat]) -> tuple[str, ...]:
    answers = []
    for text in map(str.strip, cell.split("|")):
        answer = _STATUSES.get(folded(text)) or number_in(text, formats)
        if answer.isdigit() and looks_rounded(answer) if answer else damage_of(text, formats):
            raise Refused(f"has {text[:60]!r}, which has lost digits: format the column as text and enter it again")
        if not answer:
            wanted = f"a {described(formats)}, {' or '.join(HELD)}"
            raise Refused(f"accepts {text[:60]!r}: write {wanted}, with | between several")
        answers.append(str(answer))
    return tuple(answers)


def _pages(cell: str) -> tuple[int, ...]:
    try:
        return pages_in(cell, _MOST_PAGES)
    except Refused:
        advice = "write such as 1-3, 7, in a column that is formatted as text"
        raise Refused(f"has {cell[:60]!r} for its pages: {advice}") from None


def _name(text: str) -> str:
    """Normalises a file's name, as any system writes it. It is only ever looked up, never opened."""
    return unicodedata.normalize("NFC", " ".join(as_text(text_of(text)).split()).replace("\\", "/"))


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + f" and {len(names) - 3} more" * (len(names) > 3)
