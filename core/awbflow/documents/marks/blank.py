"""Proves that a scan is blank: it shows only grain, dust, shadows at its edges, punched holes, folds and streaks.

Whatever cannot be explained as one of those is a mark, and so is anything in doubt.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Grey, PageImage

# In points.
_EDGE = 26  # how far a shadow reaches into the page
_SHADOW = 60  # its least length
_PAPER = 60  # over which the paper's own tone is taken
_LINE_WIDTH = 3
_DUST, _COARSE_DUST = 3.1, 4.6
_HOLE_WIDTHS, _HOLE_FROM_EDGE, _HOLES_APART = (12, 27), 60, 140
_WINDOWS = ((12, 12), (48, 16), (16, 48), (72, 72))  # a letter, a word either way, a stamp

# In grey levels.
_DARKEST_PAPER = 140
_PLAIN_INK = 25
_FAINTEST_LINE, _FAINTEST_TINT = 10, 5
_MOST_GRAIN = 6

_SCALES = 2, 3.4
_MOST_INK = 0.02  # of the page
_EVEN_LIGHT = 0.65
_GRAINS = 6  # standard deviations from which a pixel is not grain
_MOST_SKEW, _MOST_LINES = 0.05, 6
_ROUGH = 0.25  # how much a line's tone changes along it
_FEW_SPECKS = 6
_MOST_SPECKS = 600  # among more, the crumbs of a pencilled word cannot be told from dust
_HEAVIER = 0, 1.7, 3  # than the usual speck
_BY_CHANCE = 0.03  # that a page's dust falls as thickly somewhere

Outline = NDArray[np.int32]


def is_blank(sheet: PageImage, scale: float, printed: Grey | None = None) -> bool:
    """Whether a whole page shows nothing. `scale` is pixels a point.

    `printed` is a mask, half the page's size, of what is known to be there and does not count.
    """
    if not _SCALES[0] <= scale <= _SCALES[1]:  # a poster, or a page of unlikely size on which dust cannot be told
        return False
    half, eighth, scale = sheet.halved(1), sheet.halved(3), scale / 2
    edge = round(_EDGE * scale / 4)
    if min(eighth.shape) < 4 * edge or (printed is None and _is_plainly_inked(eighth[edge:-edge, edge:-edge])):
        return False
    if (paper := _paper(eighth, edge, scale / 4, printed)) is None:
        return False
    paper = _bytes(cv2.resize(paper, half.shape[::-1]))
    ink = _bytes(cv2.absdiff(paper, half))
    if (grain := _grain(ink)) > _MOST_GRAIN:
        return False
    marked = _bytes(cv2.compare(ink, np.array(max(_FAINTEST_LINE, _GRAINS * grain)), cv2.CMP_GT))
    # A mark is measured where it is half as dark as at its darkest, or blur would make dust look large.
    cores = marked & _bytes(cv2.compare(ink, _grown(ink, 9) // 5 * 2, cv2.CMP_GT))
    known = _shadows(ink, scale) if printed is None else _shadows(ink, scale) | printed
    known |= _lines(marked & ~known, ink, scale)
    if not _is_dust(cores & ~known, ink & ~known, scale):
        return False
    bare = np.where(_grown(marked, 3) | known, paper, half)
    return not _has_tint(bare, paper, scale)


def _is_plainly_inked(eighth: Grey) -> bool:
    """A quick test, which spares most printed pages the rest."""
    darker = cv2.compare(eighth, np.array(cv2.mean(eighth)[0] - _PLAIN_INK), cv2.CMP_LT)
    edges = cv2.compare(cv2.subtract(_grown(eighth, 5), eighth), np.array(float(_PLAIN_INK)), cv2.CMP_GT)
    return cv2.countNonZero(cv2.bitwise_and(darker, edges)) > _MOST_INK * eighth.size


def _paper(eighth: Grey, edge: int, scale: float, printed: Grey | None) -> Grey | None:
    """The bare paper's tone at each place. None if it is too dark or uneven to be paper, as a photograph is."""
    if printed is not None:
        is_printed = cv2.resize(printed, eighth.shape[::-1], interpolation=cv2.INTER_AREA) > 0
        eighth = np.where(is_printed, _grown(eighth, round(3 * _PAPER * scale)), eighth)
    side = round(_PAPER * scale) | 1
    paper = cv2.blur(cv2.medianBlur(np.ascontiguousarray(eighth[edge:-edge, edge:-edge]), side), (side // 2,) * 2)
    if paper.min() < max(_DARKEST_PAPER, _EVEN_LIGHT * paper.max()):
        return None
    return _bytes(cv2.copyMakeBorder(paper, edge, edge, edge, edge, cv2.BORDER_REPLICATE))


def _grain(differences: Grey) -> float:
    """The standard deviation of the noise, judged by a quantile that marks do not reach."""
    sample = np.sort(differences[::7, ::7], axis=None)
    return float(sample[len(sample) * 4 // 5]) / 1.28


def _shadows(ink: Grey, scale: float) -> Grey:
    """A mask of what keeps its tone a long way beside an edge of the page. Small print there does not."""
    shade, edge = np.zeros_like(ink), round(_EDGE * scale)
    run = np.ones((1, round(_SHADOW * scale) | 1), np.uint8)
    for there, here in ((ink, shade), (ink.T, shade.T)):
        for band in (slice(edge), slice(-edge, None)):
            here[band] = np.maximum(
                here[band], cv2.morphologyEx(np.ascontiguousarray(there[band]), cv2.MORPH_OPEN, run)
            )
    shade = _grown(shade, 5)
    is_explained = cv2.compare(ink, cv2.convertScaleAbs(shade, alpha=1.3, beta=_FAINTEST_LINE), cv2.CMP_LE)
    return _bytes(is_explained) & _bytes(cv2.compare(shade, np.array(_FAINTEST_TINT / 2), cv2.CMP_GT))


def _lines(marked: Grey, ink: Grey, scale: float) -> Grey:
    """Folds and streaks: thin, straight, even lines from one edge of the page to the other."""
    lines = np.zeros_like(marked)
    rows, columns = np.divmod(np.flatnonzero(marked), marked.shape[1])
    width, reach = round(_LINE_WIDTH * scale), 2 * _EDGE * scale
    for along, across, length in ((columns, rows, marked.shape[1]), (rows, columns, marked.shape[0])):
        left = np.ones(len(along), bool)
        for _ in range(_MOST_LINES):
            if np.count_nonzero(left) < length / 2:
                break
            on_line = left & (abs(_off_best_line(along, across, left, length)) <= width / 2 + 0.5)
            tones = np.bincount(along[on_line], ink[rows[on_line], columns[on_line]])
            covered = np.flatnonzero(tones)
            if len(covered) < length / 2 or covered[0] > reach or covered[-1] < length - reach:
                break
            if abs(tones[2:] - tones[:-2]).sum() > _ROUGH * tones.sum():  # a line of small print
                break
            lines[rows[on_line], columns[on_line]] = 255
            left &= ~on_line
    return _grown(lines, 3) if lines.any() else lines


def _off_best_line(
    along: NDArray[np.intp], across: NDArray[np.intp], counted: NDArray[np.bool_], length: int
) -> NDArray[np.float64]:
    """Each point's distance from the nearly level line that passes through most of those counted."""
    every = max(np.count_nonzero(counted) // 1500, 1)
    x, y = along[counted][::every], across[counted][::every]
    slopes = np.arange(-(most := round(_MOST_SKEW * length / 2)), most + 1) * 2 / length
    votes = [np.convolve(np.bincount((y - slope * x + length).astype(int)), (2, 3, 2), "same") for slope in slopes]
    best = max(range(len(slopes)), key=lambda at: votes[at].max())
    return np.asarray(across - slopes[best] * along + length - votes[best].argmax() - 0.5)


def _is_dust(marked: Grey, ink: Grey, scale: float) -> bool:
    """Whether all the marks are specks that lie as chance would have it, or punched holes."""
    outlines: Sequence[Outline] = cv2.findContours(marked, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)[0]  # type: ignore[assignment]
    if len(outlines) > _MOST_SPECKS:
        return False
    if not outlines:
        return True
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines])
    sizes = boxes[:, 2:].max(axis=1) / scale
    # Coarse dust is believed only where there is more of it.
    fine = np.sort(sizes[sizes <= _COARSE_DUST])
    is_speck = sizes <= min(max(_DUST, 1.3 * fine[-_FEW_SPECKS] if len(fine) >= _FEW_SPECKS else 0), _COARSE_DUST)
    if not _are_holes([outlines[at] for at in np.flatnonzero(~is_speck).tolist()], marked.shape, scale):
        return False
    specks = boxes[is_speck]
    middles, weights = specks[:, :2] + specks[:, 2:] // 2, np.array([_weight(ink, *box) for box in specks.tolist()])
    # Fine dust can hide a word's pieces by its number, but those are heavier.
    usual = np.sort(weights)[len(weights) // 2] if len(weights) else 0
    return not any(_are_clustered(middles[weights >= times * usual], marked.shape, scale) for times in _HEAVIER)


def _weight(ink: Grey, x: int, y: int, width: int, height: int) -> int:
    return int(ink[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1].sum())


def _are_holes(outlines: list[Outline], shape: tuple[int, ...], scale: float) -> bool:
    """Whether all are round, and each has its like in line with it along an edge. One alone may be a nought."""
    holes = []
    for outline in outlines:
        (x, y), radius = cv2.minEnclosingCircle(outline)
        is_round = cv2.contourArea(outline) > 0.8 * math.pi * radius**2
        if not (is_round and _HOLE_WIDTHS[0] <= 2 * radius / scale <= _HOLE_WIDTHS[1]):
            return False
        holes.append((np.array([x, shape[1] - x, y, shape[0] - y]) / scale, radius / scale))
    paired = set()
    for (one, (here, size)), (other, (there, its_size)) in combinations(enumerate(holes), 2):
        apart = abs(here - there)
        in_line = (np.maximum(here, there) <= _HOLE_FROM_EDGE) & (apart <= _MOST_SKEW * apart.max())
        if in_line.any() and apart.max() >= _HOLES_APART and abs(size - its_size) < 1.5:
            paired |= {one, other}
    return len(paired) == len(holes)


def _are_clustered(specks: NDArray[np.int_], shape: tuple[int, ...], scale: float) -> bool:
    """Whether specks lie too thickly somewhere. That is all that black and white leaves of faint writing."""
    cell = 4
    counts = np.zeros([int(side / scale / cell) + 1 for side in shape], np.float32)
    columns, rows = (specks / scale / cell).astype(int).T
    np.add.at(counts, (rows, columns), 1)
    for across, down in _WINDOWS:
        window = across // cell, down // cell
        most = round(cv2.boxFilter(counts, -1, window, normalize=False, borderType=cv2.BORDER_CONSTANT).max())
        expected = (len(specks) - most + 1) * math.prod(window) / counts.size
        fewest = 2 if (across, down) == _WINDOWS[0] else 3  # a staple leaves two holes
        if most >= max(fewest, expected + 1):
            # Poisson's chance that so many others lie around any one speck.
            chance = len(specks) * math.exp((most - 1) * math.log(expected) - expected - math.lgamma(most))
            if chance < _BY_CHANCE / len(_WINDOWS) / most:
                return True
    return False


def _has_tint(bare: Grey, paper: Grey, scale: float) -> bool:
    """Whether some patch is off the paper's tone by too little for any one pixel to show it."""
    tint = PageImage(_bytes(cv2.addWeighted(bare, 1, paper, -1, 128))).halved(2)
    tint = _bytes(cv2.absdiff(tint, np.array(128.0)))
    marked = _bytes(cv2.compare(tint, np.array(max(_FAINTEST_TINT, _GRAINS * _grain(tint))), cv2.CMP_GT))
    marked &= ~_shadows(tint, scale / 4)
    marked &= ~_lines(marked, tint, scale / 4)
    return bool(cv2.boxFilter(marked // 255, -1, (4, 4), normalize=False).max() > 2)


def _grown(pixels: Grey, side: int) -> Grey:
    return _bytes(cv2.dilate(pixels, np.ones((side, side), np.uint8)))


def _bytes(pixels: cv2.typing.MatLike) -> Grey:
    return np.asarray(pixels, np.uint8)
