"""Proving that two pages are the same, or that they are not."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from awbflow_dedup.comparing import blemishes, marks
from awbflow_dedup.comparing.aligning import Overlay, align
from awbflow_dedup.comparing.dots import Dot, doubtful_dots
from awbflow_dedup.comparing.dust import specks_of
from awbflow_dedup.comparing.imaging import Image, highest, inside_of, lowest, shrunk
from awbflow_dedup.comparing.lines import lines_of, runs_across
from awbflow_dedup.comparing.places import Place, Survey, survey
from awbflow_dedup.comparing.plates import Plate
from awbflow_dedup.comparing.reading import PlaceReader, Readers
from awbflow_dedup.comparing.residue import residue_of, unshaded
from awbflow_dedup.comparing.small_print import SmallPrint, small_print_of
from awbflow_dedup.comparing.verdicts import Verdict

_MOST_READ, _MOST_READ_FOR_A_CHANGE = 20, 3
_SURE_OF_AGREEMENT, _SURE_OF_CHANGE = 0.7, 0.9
_SHRINKING = 1.2  # the moving page may lose this much of its size


@dataclass(frozen=True)
class _Layer:
    """One page in the frame that both share."""

    plate: Plate
    ink: Image
    print: Image
    """Softened, and without shading or blemishes."""
    colour: Image
    colour_print: Image
    steps: Image
    dim: Image
    seen: Image
    grain: float


def prove(new: Plate, earlier: Plate, readers: Readers) -> Verdict:
    if _is_blank(new) and _is_blank(earlier):
        return Verdict.BLANK
    headers = [blemishes.header_of(plate) for plate in (new, earlier)]
    verdict = _compare(_without(new, headers[0]), _without(earlier, headers[1]), readers)
    for plate, header in zip((new, earlier), headers, strict=True):
        if verdict is Verdict.SAME and header and not blemishes.is_fax_header(readers.recogniser, plate, header):
            return _compare(new, earlier, readers)
    return verdict


def _compare(new: Plate, earlier: Plate, readers: Readers) -> Verdict:
    fixed, moving = sorted((earlier, new), key=lambda plate: (plate.drawn is None, plate.grain))
    overlay = align(fixed.ink, moving.ink)
    if overlay and overlay.scale > _SHRINKING:
        fixed, moving = moving, fixed
        overlay = align(fixed.ink, moving.ink)
    if overlay is None:
        return Verdict.UNALIGNED
    one, other = _layers(fixed, moving, overlay)
    both = one.seen & other.seen
    specks = _clear_blemishes(one, other, both) + _clear_blemishes(other, one, both)
    clear = lowest(both & ~one.dim & ~other.dim, 49)
    if marks.has_plain_mark(one.print, other.print, clear) or marks.has_plain_mark(other.print, one.print, clear):
        return Verdict.OTHER_MARKS

    if _reaches_beyond(moving, overlay) or any(
        blemishes.has_print(layer.print, layer.dim | (1 - both)) for layer in (one, other)
    ):
        doubt = Verdict.OBSCURED
    elif _has_stray_marks(*((one, other) if fixed is new else (other, one)), clear):
        doubt = Verdict.UNEXPLAINED
    elif fixed.drawn is not None and moving.drawn is not None and _differ_as_drawn(fixed.drawn, moving.drawn, overlay):
        doubt = Verdict.OTHER_MARKS
    else:
        doubt = None
    return _compare_print(one, other, specks, doubt, readers)


def _compare_print(one: _Layer, other: _Layer, specks: list[Place], doubt: Verdict | None, readers: Readers) -> Verdict:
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


def _reaches_beyond(moving: Plate, overlay: Overlay) -> bool:
    ink = blemishes.without_desk(moving.ink, moving.dim)
    return overlay.leaves_out(ink) and overlay.leaves_out(blemishes.without_edges(ink))


def _layers(fixed: Plate, moving: Plate, overlay: Overlay) -> tuple[_Layer, _Layer]:
    layers = []
    for plate, lay, lay_roughly, scale in (
        (fixed, overlay.fixed, overlay.fixed, 1),
        (moving, overlay.moved, overlay.moved_roughly, overlay.scale),
    ):
        ink = lay(plate.ink)
        seen, dim, steps = map(lay_roughly, (np.ones_like(plate.ink), plate.dim, plate.steps))
        colour = ink if plate.colour is None else lay(plate.colour)
        print_ = blemishes.without_desk(unshaded(ink), dim)
        colour_print = print_ if plate.colour is None else blemishes.without_desk(unshaded(colour), dim)
        layers.append(_Layer(plate, ink, print_, colour, colour_print, steps, dim, seen, plate.grain / scale))
    return layers[0], layers[1]


def _clear_blemishes(layer: _Layer, other: _Layer, both: Image) -> list[Place]:
    """Returns where there was dust. A born-digital page has none."""
    if layer.plate.drawn is not None:
        return []
    keep = 1 - (blemishes.edges_of(layer.print, both) & (highest(other.print * lowest(both, 37), 9) < 36))
    specks = specks_of(layer.print, other.print, layer.grain)
    for image in layer.print, layer.colour_print:
        image *= keep
        for box in specks:
            np.minimum(image[box], other.print[box], out=image[box])
    return [Place((across.start + across.stop) // 2, (down.start + down.stop) // 2, 0) for down, across in specks]


def _has_stray_marks(new: _Layer, earlier: _Layer, clear: Image) -> bool:
    """Shading that only the earlier page has is no loss: black and white devices drop it."""
    either = cv2.max(new.steps, earlier.steps)
    return (
        marks.has_pale_mark(new.colour_print, earlier.colour_print, marks.traces_of(earlier.colour, earlier.steps))
        or marks.has_pale_mark(earlier.colour_print, new.colour_print, marks.traces_of(new.colour, either))
        or marks.has_tint(new.colour, cv2.max(earlier.colour, earlier.steps), clear)
    )


def _differ_as_drawn(fixed: Image, moving: Image, overlay: Overlay) -> bool:
    one, other = overlay.fixed(~fixed), overlay.moved(~moving)
    return marks.has_other_colours(one, other) or marks.has_other_colours(other, one) or _inks_differ(one, other)


def _inks_differ(one: Image, other: Image) -> bool:
    """A figure that has turned red means something."""
    hues = [cv2.blur(cv2.absdiff(image, image[..., [1, 2, 0]]), (9, 9)) for image in (one, other)]
    return bool(max(cv2.subtract(hues[at], highest(hues[1 - at], 5)).max() for at in (0, 1)) > 12)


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
        marks.has_pale_mark(print_, nothing, shrunk(nothing, 2)) or marks.has_tint(ink, nothing, inside_of(ink))
    )


def _without(plate: Plate, box: tuple[slice, slice] | None) -> Plate:
    if box is None:
        return plate
    ink = plate.ink.copy()
    ink[box] = 0
    return replace(plate, ink=ink)
