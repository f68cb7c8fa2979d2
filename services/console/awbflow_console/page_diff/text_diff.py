"""Diffs the words of two born-digital pages. Unlike a pixel diff, it is not misled by a line that has only moved."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel

from awbflow.domain.reading import Box

_MOVED, _COLUMN, _FAR = 0.4, 20, 200  # points
_ALONG_A_LINE = 50  # a point down counts for this many across
_MOST = 300

Words = Sequence[tuple[str, Box]]
BoxPair = tuple[Box, Box]
"""On the new page, and on the earlier."""


def changed(new: Words, earlier: Words) -> tuple[list[BoxPair], list[BoxPair]]:
    """The words that were added, removed or put elsewhere, and those that were only pushed along."""
    added, removed, shared = [], [], list[BoxPair]()
    for step in Indel.opcodes([text for text, _ in new], [text for text, _ in earlier]):
        ours = [box for _, box in new[step.src_start : step.src_end]]
        theirs = [box for _, box in earlier[step.dest_start : step.dest_end]]
        if step.tag == "equal":
            shared += zip(ours, theirs, strict=True)
        else:
            added += ours
            removed += theirs
    if not (shared and (added or removed)):
        return [], []
    boxes = np.array(shared)
    shifts = boxes[:, 1, :2] - boxes[:, 0, :2]

    def opposite(box: Box, side: int) -> Box:
        """The box on the other page. It moves as the nearest shared word did, if possible one before it."""
        offsets = boxes[:, side, :2] - box[:2]
        nearest = (np.abs(offsets) @ (1, _ALONG_A_LINE) + _FAR * (offsets[:, 0] > 0)).argmin()
        across, down = (shifts[nearest] * (-1 if side else 1)).tolist()
        return box[0] + across, box[1] + down, box[2] + across, box[3] + down

    found = [(box, opposite(box, 0)) for box in _runs(added)[:_MOST]]
    found += [(opposite(box, 1), box) for box in _runs(removed)[:_MOST]]
    # A figure that alone has gone to another column says something else.
    jumps = np.abs(np.diff(shifts[:, 0], prepend=shifts[0, 0], append=shifts[-1, 0])) > _COLUMN
    alone = [shared[at] for at in np.flatnonzero(jumps[:-1] & jumps[1:])]
    found += [both for both in alone if all(max(gaps(both[0], box)) > _COLUMN / 2 for box, _ in found)]
    return found, [both for both, shift in zip(shared, shifts, strict=True) if np.abs(shift).max() > _MOVED]


def union(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


def gaps(one: Box, other: Box) -> tuple[float, float]:
    """The gaps between two boxes, across and down. Each is negative where they overlap that way."""
    return max(one[0], other[0]) - min(one[2], other[2]), max(one[1], other[1]) - min(one[3], other[3])


def _runs(words: Sequence[Box]) -> list[Box]:
    """Joins neighbouring words in a line into one box."""
    runs: list[Box] = []
    for word in words:
        height = word[3] - word[1]
        is_next = runs and (apart := gaps(runs[-1], word))[0] < height and apart[1] < -height / 2
        runs.append(union(runs.pop(), word) if is_next else word)
    return runs
