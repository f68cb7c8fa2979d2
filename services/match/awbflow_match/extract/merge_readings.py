"""Brings together what different readers made of one printed number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq

from awbflow.domain.decisions import Caption
from awbflow.domain.layout import Frame, frame
from awbflow.domain.reading import SPOTTER, TEXT
from awbflow_match.extract import layout
from awbflow_match.extract.digit_runs import Run
from awbflow_match.extract.field_labels import Label
from awbflow_match.extract.layout import Rows
from awbflow_match.thresholds import NEAR_LENGTH, SAME_PLACE_OVERLAP

_WHOLE_LINE_READERS = (TEXT, SPOTTER)
_SLIPS_IN_LONGER = 2


@dataclass(eq=False)
class Place:
    runs: list[Run]
    caption: Caption | None = None
    distance: float = float("inf")
    """From its caption."""
    label: Label | None = None
    """What gave it its caption."""

    def is_whole(self, run: Run) -> bool:
        """Whether the run is a whole number. A second read sees only a crop, so the whole line's reading counts too."""
        if not run.fits or any(_shows_more(other, run) for other in self.runs if other is not run):
            return False
        if not _is_glued(run):
            return True
        is_crop_edge = run.line.reader not in _WHOLE_LINE_READERS and len(run.line.text) - (run.end - run.start) <= 4
        return is_crop_edge and any(
            other.line.reader in _WHOLE_LINE_READERS and other.value == run.value and not _is_glued(other)
            for other in self.runs
        )


def places_of(runs: Sequence[Run]) -> list[Place]:
    return [place for sideways in (0, 90) for place in _group([r for r in runs if r.line.turn % 180 == sideways])]


def _group(runs: list[Run]) -> Iterator[Place]:
    """Each run joins the place of the earlier run that it lies on most squarely."""
    frames = [
        run.frame if run.line.turn < 180 else frame(run.frame, 180)  # one reader may have it upside down
        for run in runs
    ]
    rows = Rows(zip(frames, range(len(runs)), strict=True))
    places: list[Place] = []
    for at, (run, here) in enumerate(zip(runs, frames, strict=True)):
        near = [
            (abs(there.middle - here.middle) + abs(there.left - here.left) / 10, other)
            for there, other in rows.between(here.top - here.height, here.bottom + here.height)
            if other < at and _overlap(here, there)
        ]
        nearest = dict.fromkeys(places[other] for _, other in sorted(near))
        place = next((one for one in nearest if not any(_are_two_numbers(run, other) for other in one.runs)), None)
        if place is None:
            yield (place := Place([]))
        place.runs.append(run)
        places.append(place)


def _overlap(one: Frame, other: Frame) -> bool:
    is_along = one.along(other) >= SAME_PLACE_OVERLAP * min(one.width, other.width)
    return is_along and one.across(other) >= SAME_PLACE_OVERLAP * min(one.height, other.height)


def _are_two_numbers(one: Run, other: Run) -> bool:
    """Whether overlapping runs are of two rows. Skewed rows' boxes overlap, but no pass reads a row twice."""
    first, second = one.line, other.line
    if one.value == other.value or first.reader not in _WHOLE_LINE_READERS:
        return False
    if (first.reader, first.look, first.hidden, first.turn) != (second.reader, second.look, second.hidden, second.turn):
        return False
    return first.reader == TEXT or abs(one.frame.middle - other.frame.middle) > layout.em(first) / 2


def _is_glued(run: Run) -> bool:
    """Whether characters stuck to a run make it a code. The spotter drops spaces, so there a whole word does not."""
    if run.line.reader == SPOTTER:
        return not all(
            not stuck or stuck in ("NO", "NR") or (stuck.isalpha() and len(stuck) > 2)
            for stuck in (run.lead, run.trail)
        )
    return bool(run.lead or run.trail)


def _shows_more(other: Run, run: Run) -> bool:
    """Whether `other` has the run as part of a longer number or code, of which the run's reader saw only some."""
    stuck = len(other.lead + other.trail) if _is_glued(other) else 0
    extra = len(other.value) - len(run.value) + stuck
    if other.line.hidden or extra <= 0 or LCSseq.similarity(other.value, run.value) < len(run.value) - _SLIPS_IN_LONGER:
        return False
    if run.line.reader == TEXT or other.line.reader == TEXT:
        return other.line.reader == TEXT != run.line.reader
    if extra < NEAR_LENGTH or (other.line.reader not in _WHOLE_LINE_READERS and extra == stuck):
        return False  # as likely a speck, or the edge of a crop
    all_of_it = layout.part(other.line, other.start - len(other.lead), other.end + len(other.trail))
    seen = frame(run.line.box, other.line.turn)
    return all_of_it.width - all_of_it.along(seen) > run.frame.width / len(run.value)
