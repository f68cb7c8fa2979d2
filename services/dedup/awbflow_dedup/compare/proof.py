"""Proving that two pages are the same, or that they are not."""

import math

import cv2
import numpy as np

from awbflow.documents.compare import marks, scan_artifacts
from awbflow.documents.compare.diff_regions import DiffRegions, Place, diff_regions
from awbflow.documents.compare.dust import specks_of
from awbflow.documents.compare.faint_print import faint_print
from awbflow.documents.compare.fax_headers import header_box, read_header, say_the_same
from awbflow.documents.compare.filters import erode, inside_of, shrunk
from awbflow.documents.compare.layers import Pair, pair_of, without
from awbflow.documents.compare.marks import other_colours, plain_marks, stray_marks
from awbflow.documents.compare.normalize import PageInk
from awbflow.documents.compare.punctuation import doubtful_dots
from awbflow.documents.compare.reread import PlaceReader, Readers
from awbflow.documents.compare.residual import residual_of, unshaded
from awbflow.documents.compare.shading import is_unshaded
from awbflow.documents.compare.text_lines import lines_of, runs_across
from awbflow_dedup.compare.slight_changes import (
    is_only_rounding,
    is_too_coarse,
    may_be_a_point,
    may_be_other_punctuation,
    small_height,
)
from awbflow_dedup.compare.types import Verdict

_MOST_SUSPECTS, _MOST_READ = 100, 3
_SURE_OF_CHANGE = 0.9


def prove(new: PageInk, earlier: PageInk, readers: Readers) -> Verdict:
    if _is_blank(new) and _is_blank(earlier):
        return Verdict.BLANK
    boxes = header_box(new), header_box(earlier)
    verdict = _compare(without(new, boxes[0]), without(earlier, boxes[1]), readers)
    if verdict is Verdict.SAME and any(boxes):
        headers = [read_header(readers.recogniser, *each) for each in zip((new, earlier), boxes, strict=True)]
        if any(box and not header for box, header in zip(boxes, headers, strict=True)):
            return _compare(new, earlier, readers)
        if not say_the_same(*headers):
            return Verdict.OTHER_HEADER
    return verdict


def _compare(new: PageInk, earlier: PageInk, readers: Readers) -> Verdict:
    if (pair := pair_of(new, earlier)) is None:
        return Verdict.UNALIGNED
    if any(map(len, plain_marks(pair))):
        return Verdict.OTHER_MARKS

    if pair.is_obscured:
        doubt = Verdict.OBSCURED
    elif any(map(len, other_colours(pair))):
        doubt = Verdict.OTHER_MARKS
    elif any(map(len, stray_marks(pair))):
        doubt = Verdict.UNEXPLAINED
    elif pair.has_faint_print:
        doubt = Verdict.ILLEGIBLE
    else:
        doubt = None
    return _compare_print(pair, doubt, readers)


def _compare_print(pair: Pair, doubt: Verdict | None, readers: Readers) -> Verdict:
    one, other, specks = pair.fixed, pair.moved, pair.specks
    images = [one.print, other.print, one.ink, other.ink]
    if is_sideways := not runs_across(one.print):
        specks = [Place(len(one.print) - 1 - speck.y, speck.x, 0) for speck in specks]
        images = [cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) for image in images]
    lines = lines_of(images[0], images[1], max(one.grain, other.grain))
    residue = residual_of(images[0], images[1])
    found = diff_regions(residue, lines, small_height(other))
    reader = PlaceReader(readers.recogniser, (images[2], images[3]), lines)
    if doubt := doubt or _doubt_in(found, is_too_coarse(pair, images[2], images[3], lines)):
        return Verdict.OTHER_TEXT if _reads_otherwise(found, reader) else doubt
    if residue.differ_in_weight or any(may_be_a_point(speck, lines) for speck in specks):
        return Verdict.UNEXPLAINED
    dots = doubtful_dots(lines.strokes, residue, found.noise)
    is_rounding = is_only_rounding(pair, lines, found.slight, dots, is_sideways, reader)
    return Verdict.SAME if is_rounding and not may_be_other_punctuation(dots, reader) else Verdict.UNEXPLAINED


def _doubt_in(found: DiffRegions, is_coarse: bool) -> Verdict | None:
    if is_coarse or not found.is_legible:
        return Verdict.ILLEGIBLE
    if len(found.suspects) > _MOST_SUSPECTS:
        return Verdict.NOISY
    return Verdict.UNEXPLAINED if found.suspects and found.suspects[0].strength > found.tolerance else None


def _reads_otherwise(found: DiffRegions, reader: PlaceReader) -> bool:
    for place in found.suspects[:_MOST_READ]:
        readings = reader.read(place.x, place.y) if place.strength > found.tolerance else None
        if readings and readings.differ_plainly and readings.confidence >= _SURE_OF_CHANGE:
            return True
    return False


def _is_blank(plate: PageInk) -> bool:
    if plate.drawn is not None:
        return bool(plate.drawn.min() == 255)
    ink = plate.ink if plate.colour is None else plate.colour
    if np.count_nonzero(ink[::4, ::4] > 60) > 0.002 * ink.size / 16 or plate.dim.mean() > 0.05:
        return False
    print_, nothing = scan_artifacts.without_edges(unshaded(ink)), np.zeros_like(ink)
    for box in specks_of(print_, nothing, plate.grain, math.inf):
        print_[box] = 0
    if print_.max() >= 36 or len(marks.pale(print_, nothing, shrunk(nothing, 2))):
        return False
    picture, where = shrunk(plate.picture, 2), erode(inside_of(shrunk(nothing, 2)), 23)
    return is_unshaded(picture, where) and not len(faint_print(picture, where))
