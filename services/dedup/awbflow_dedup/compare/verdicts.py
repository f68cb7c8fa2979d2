"""What comparing two pages can show."""

from enum import StrEnum


class Verdict(StrEnum):
    SAME = "same"
    BLANK = "blank"
    """Neither page has a mark on it."""

    OTHER_TEXT = "other_text"
    OTHER_MARKS = "other_marks"

    UNALIGNED = "unaligned"
    OBSCURED = "obscured"
    """Some print is cut off or in shadow."""
    ILLEGIBLE = "illegible"
    NOISY = "noisy"
    OTHER_HEADER = "other_header"
    """They are the same, but for a fax header that may say something else."""
    UNEXPLAINED = "unexplained"
    """Something differs that may be a change or a blemish."""

    @property
    def is_change(self) -> bool:
        return self in (Verdict.OTHER_TEXT, Verdict.OTHER_MARKS)
