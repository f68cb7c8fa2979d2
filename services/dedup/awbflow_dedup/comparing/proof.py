"""Proving that two pages are the same, or that they are not."""

import cv2
import numpy as np

from awbflow.comparing import blemishes, marks
from awbflow.comparing.dots import Dot, doubtful_dots
from awbflow.comparing.dust import specks_of
from awbflow.comparing.imaging import inside_of, shrunk
from awbflow.comparing.layers import Layer, pair_of, without
from awbflow.comparing.lines import lines_of, runs_across
from awbflow.comparing.marks import other_colours, plain_marks, stray_marks
from awbflow.comparing.places import Place, Survey, survey
from awbflow.comparing.plates import Plate
from awbflow.comparing.reading import PlaceReader, Readers
from awbflow.comparing.residue import residue_of, unshaded
from awbflow.comparing.small_print import SmallPrint, small_print_of
from awbflow_dedup.comparing.verdicts import Verdict

_MOST_READ, _MOST_READ_FOR_A_CHANGE = 20, 3
_SURE_OF_AGREEMENT, _SURE_OF_CHANGE = 0.7, 0.9


def prove(new: Plate, earlier: Plate, readers: Readers) -> Verdict:
    if _is_blank(new) and _is_blank(earlier):
        return Verdict.BLANK
    headers = [blemishes.header_of(plate) for plate in (new, earlier)]
    verdict = _compare(without(new, headers[0]), without(earlier, headers[1]), readers)
    for plate, header in zip((new, earlier), headers, strict=True):
        if verdict is Verdict.SAME and header and not blemishes.is_fax_header(readers.recogniser, plate, header):
            return _compare(new, earlier, readers)
    return verdict


def _compare(new: Plate, earlier: Plate, readers: Readers) -> Verdict:
    if (pair := pair_of(new, earlier)) is None:
        return Verdict.UNALIGNED
    one, other, clear = pair.fixed, pair.moved, pair.clear
    if any(map(len, plain_marks(pair))):
        return Verdict.OTHER_MARKS

    if pair.is_obscured:
        doubt = Verdict.OBSCURED
    elif any(map(len, stray_marks(*((one, other) if one.plate is new else (other, one)), clear))):
        doubt = Verdict.UNEXPLAINED
    elif any(map(len, other_colours(pair))):
        doubt = Verdict.OTHER_MARKS
    else:
        doubt = None
    return _compare_print(one, other, pair.specks, doubt, readers)


def _compare_print(one: Layer, other: Layer, specks: list[Place], doubt: Verdict | None, readers: Readers) -> Verdict:
    images = [one.print, other.print, one.ink, other.ink]
    if not runs_across(one.print):
        specks = [Place(len(one.print) - 1 - speck.y, speck.x, 0) for speck in specks]
        images = [cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) for image in images]
    lines = lines_of(images[0], images[1], max(one.grain, other.grain))
    inks = images[2], images[3]
    small_print = SmallPrint({}) if doubt else small_print_of(readers.spotter, inks, lines)
    residue = residue_of(images[0], images[1])
    found = survey(residue, lines, small_print)
    reader = PlaceReader(readers.recogniser, inks, lines)
    if doubt := doubt or _doubt_in(found):
        return Verdict.OTHER_TEXT if _reads_otherwise(found, reader) else doubt
    dots = doubtful_dots(lines.strokes, residue, found.noise)
    specks = [speck for speck in specks if lines.labels[speck.y, speck.x]]
    if len(dots) + len(specks) > _MOST_READ:
        return Verdict.NOISY
    return Verdict.SAME if _reads_alike(found, dots, specks, reader) else Verdict.UNEXPLAINED


def _reads_alike(found: Survey, dots: list[Dot], specks: list[Place], reader: PlaceReader) -> bool:
    """A place in no line of type, such as a logo, holds no character and is within the tolerance."""
    for place in found.suspects:
        readings = reader.read(place.x, place.y)
        if readings and not (readings.agree and readings.confidence >= _SURE_OF_AGREEMENT):
            return False
        if readings and readings.has_digits and place.strength > found.figure_tolerance:
            return False
    for place in found.runners_up:
        readings = reader.read(place.x, place.y)
        if readings and not readings.agree and (readings.confidence >= _SURE_OF_AGREEMENT or readings.dispute_a_figure):
            return False
    if any((readings := reader.read(place.x, place.y)) and readings.dispute_a_figure for place in found.in_prose):
        return False
    for dot in dots:
        readings = reader.read(dot.x, dot.y)
        if readings and ((dot.has_tail and readings.is_in_figure) or readings.dispute_a_figure):
            return False
    # Beside a figure, a speck may be a decimal point.
    return not any((readings := reader.read(speck.x, speck.y)) and readings.has_digits for speck in specks)


def _doubt_in(found: Survey) -> Verdict | None:
    if not found.is_legible:
        return Verdict.ILLEGIBLE
    if len(found.suspects) > _MOST_READ:
        return Verdict.NOISY
    return Verdict.UNEXPLAINED if found.suspects and found.suspects[0].strength > found.tolerance else None


def _reads_otherwise(found: Survey, reader: PlaceReader) -> bool:
    for place in found.suspects[:_MOST_READ_FOR_A_CHANGE]:
        readings = reader.read(place.x, place.y) if place.strength > found.tolerance else None
        if readings and readings.differ_plainly and readings.confidence >= _SURE_OF_CHANGE:
            return True
    return False


def _is_blank(plate: Plate) -> bool:
    if plate.drawn is not None:
        return bool(plate.drawn.min() == 255)
    ink = plate.ink if plate.colour is None else plate.colour
    if np.count_nonzero(ink[::4, ::4] > 60) > 0.002 * ink.size / 16 or plate.dim.mean() > 0.05:
        return False
    print_, nothing = blemishes.without_edges(unshaded(ink)), np.zeros_like(ink)
    for box in specks_of(print_, nothing, plate.grain):
        print_[box] = 0
    return print_.max() < 36 and not (
        len(marks.pale(print_, nothing, shrunk(nothing, 2))) or len(marks.tints(ink, nothing, inside_of(ink)))
    )
