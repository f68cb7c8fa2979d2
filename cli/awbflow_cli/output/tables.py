"""Prints tables, lists of fields and JSON."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

Rows = Iterable[Sequence[object]]


def print_listing(items: Iterable[object], header: Sequence[str], rows: Rows, *, as_json: bool) -> None:
    """Prints the items as JSON Lines, or else the table of their rows."""
    if as_json:
        print_json_lines(items)
    else:
        print_table(header, rows)


def print_table(header: Sequence[str], rows: Rows) -> None:
    print(*table_lines(header, rows), sep="\n")


def table_lines(header: Sequence[str], rows: Rows) -> list[str]:
    """Plain columns that are never wrapped or cut, so that grep and awk can read them. None is shown as a dash."""
    cells = [["-" if cell is None else str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def print_fields(fields: Mapping[str, object]) -> None:
    """Prints one thing's settings, a line each."""
    width = max(map(len, fields)) + 2
    for label, value in fields.items():
        print(f"{label:{width}}{('yes' if value else 'no') if isinstance(value, bool) else value}")


def print_json_lines(items: Iterable[object]) -> None:
    """Prints JSON Lines, which --json gives in place of a table."""
    for item in items:
        print(json_of(item))


def json_of(value: object) -> str:
    """Encodes JSON for output. A yes-or-no key loses the is_ of its field, whose name may be stored."""
    return msgspec.json.encode(_public(msgspec.to_builtins(value, str_keys=True))).decode()


def _public(value: object) -> object:
    if isinstance(value, dict):
        return {key.removeprefix("is_") if isinstance(one, bool) else key: _public(one) for key, one in value.items()}
    return [_public(one) for one in value] if isinstance(value, list | tuple) else value
