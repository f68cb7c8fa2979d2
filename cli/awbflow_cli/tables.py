from collections.abc import Iterable, Sequence

import msgspec


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns that are never wrapped or cut, so that grep and awk can read them."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_json_lines(items: Iterable[object]) -> None:
    """What --json gives in place of a table."""
    for item in items:
        print(msgspec.json.encode(item).decode())
