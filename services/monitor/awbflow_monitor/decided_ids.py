"""Which submissions have a decision, in eight bytes each. A set of their ids would take fifteen times that."""

from array import array
from bisect import bisect_left
from hashlib import blake2b

from awbflow_monitor.windows import HOUR

_LATER = 1
"""The lowest bit of a mark, set for any decision but the first."""


class DecidedIds:
    def __init__(self) -> None:
        self._hours: dict[int, array[int]] = {}
        """Sorted marks, by the hour of the decision."""

    def add(self, submission_id: str, at: int, *, is_first: bool) -> bool:
        """Adds a decision. False if it was known. A resent event has the same time, so one hour is enough to search."""
        marks = self._hours.setdefault(at // HOUR, array("Q"))
        mark = _mark(submission_id) | (0 if is_first else _LATER)
        place = bisect_left(marks, mark)
        if is_new := place == len(marks) or marks[place] != mark:
            marks.insert(place, mark)
        return is_new

    def __contains__(self, submission_id: str) -> bool:
        mark = _mark(submission_id)
        for marks in self._hours.values():
            if (place := bisect_left(marks, mark)) < len(marks) and marks[place] <= mark | _LATER:
                return True
        return False

    def forget(self, before: int) -> None:
        self._hours = {hour: marks for hour, marks in self._hours.items() if hour >= before // HOUR}


def _mark(submission_id: str) -> int:
    return int.from_bytes(blake2b(submission_id.encode(), digest_size=8).digest()) & ~_LATER
