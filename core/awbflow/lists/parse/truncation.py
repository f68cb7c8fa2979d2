"""Tells a text file whose writer has stalled from a list that has shrunk. Both parse, so it goes by the last file."""

from collections.abc import Sequence, Set

from awbflow.domain.shipment_list import FileOutline

_ROWS_OF_AN_EDIT = 1
USUAL_SHARE = 0.9
"""A list often shrinks to this share of the one before, or more."""


def seems_cut_short(
    numbers: Sequence[str], file: FileOutline, listed: Set[str], whole: FileOutline | None, short: FileOutline | None
) -> bool:
    """Whether a file with these `numbers`, in its order, may lack some of the `listed` only because it is unfinished.

    `whole` is the last file that was taken whole, and `short` the last since then that seemed cut short.
    """
    if file.has_line_end is None or listed <= set(numbers):  # a workbook that is cut short does not open
        return False
    if whole:
        if whole.last == next((one for one in reversed(numbers) if one in listed or one == whole.last), None):
            return False
        if whole.has_line_end and not file.has_line_end:
            return True
    rows_before = whole.rows if whole else len(listed)
    if file.rows + _ROWS_OF_AN_EDIT >= rows_before:
        return False
    if short and file.rows < short.rows:  # two small steps down are a list that runs out, as it does each evening
        return file.rows < USUAL_SHARE * short.rows or short.rows < USUAL_SHARE * rows_before
    # Another export that is no shorter confirms that the list has shrunk. More of the same export does not.
    return short is None or numbers[short.rows - 1] == short.last
