"""Aligns one page's image with another's."""

from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, Size, above, blurred, dilate, enlarged, erode, shrunk, size_of

_BORDER = 64  # around the fixed page, for what the other has beyond its edges
_FEATURES = 1200
_LEAST_MATCHES = 12
_SCALES = (0.35, 2.9)
_BEND_CELL, _BEND_REACH, _MOST_BEND = 32, 1.5, 8.0
_NUDGE_CELL, _NUDGE_REACH, _MOST_NUDGE = 4, 1.2, 1.25


@dataclass(frozen=True)
class Overlay:
    """Takes both pages to one frame: the fixed page with a border."""

    sources: Image
    """For each pixel of the frame, its place on the moving page."""
    scale: float
    """The moving page's pixels to one of the frame's."""
    homography: Image

    def fixed(self, image: Image) -> Image:
        return _bordered(image)

    def moved(self, image: Image) -> Image:
        return cv2.remap(image, self.sources, None, cv2.INTER_LINEAR)

    def moved_roughly(self, image: Image) -> Image:
        """A quicker `moved`, for an image that has no fine detail."""
        coarse = cv2.remap(image, np.ascontiguousarray(self.sources[::4, ::4]), None, cv2.INTER_NEAREST)
        columns, rows = size_of(self.sources)
        return cv2.resize(coarse, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)[:rows, :columns]

    def on_fixed(self, xs: Image, ys: Image) -> Image:
        """Pixels of the frame as rows of x and y on the fixed page."""
        places: Image = np.column_stack([xs, ys]) - _BORDER
        return places

    def on_moving(self, xs: Image, ys: Image) -> Image:
        columns, rows = size_of(self.sources)
        places: Image = self.sources[np.clip(ys, 0, rows - 1), np.clip(xs, 0, columns - 1)]
        return places

    def leaves_out(self, ink: Image) -> bool:
        """Whether the moving page has more than dust beyond the frame."""
        columns, rows = size_of(self.sources)
        corners = np.array([[[0, 0], [columns, 0], [columns, rows], [0, rows]]], np.float32)
        beyond = shrunk(ink, 4)
        cv2.fillPoly(beyond, [np.rint(cv2.perspectiveTransform(corners, self.homography) / 4).astype(np.int32)], (0,))
        return cv2.countNonZero(above(beyond, 64)) > 6


def align(fixed: Image, moving: Image) -> Overlay | None:
    """Finds the turn, skew, scale and perspective, and then the paper's bends. None if the inks don't match up."""
    target, source = shrunk(_bordered(fixed), 2), shrunk(moving, 2)
    if min(*target.shape, *source.shape) < 40 or (homography := _rough_homography(target, source)) is None:
        return None
    target, source = blurred(target, 1), blurred(source, 1)
    corners = _corners(target)
    for window in 31, 17:
        here, there = _tracked(target, source, homography, corners, window)
        if len(here) < _LEAST_MATCHES:
            return None
        correction, _ = cv2.findHomography(here, there, cv2.RANSAC, 1.5)
        if correction is None:
            return None
        there = cv2.perspectiveTransform(there[None], np.linalg.inv(correction))[0]
        homography = homography @ correction
    halve = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    homography = np.linalg.inv(halve) @ homography @ halve
    homography /= homography[2, 2]
    scale = float(np.sqrt(abs(np.linalg.det(homography[:2, :2]))))
    if not _SCALES[0] < scale < _SCALES[1]:
        return None
    size = fixed.shape[1] + 2 * _BORDER, fixed.shape[0] + 2 * _BORDER
    return Overlay(_sources(homography, 2 * here, 2 * (there - here), size), scale, homography)


def nudged(model: Image, seen: Image) -> Image:
    """`model`, with each glyph slid towards its place in `seen`, since printers and scanners round positions.

    The shift is about a pixel at most and is shared by a whole glyph, so it cannot bend one digit into another.
    """
    size, mean, error = size_of(model), cv2.addWeighted(model, 0.5, seen, 0.5, 0), seen - model
    across, down = (cv2.Sobel(mean, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    xx, xy, yy, xe, ye = (
        blurred(shrunk(one * other, _NUDGE_CELL), _NUDGE_REACH)
        for one, other in ((across, across), (across, down), (down, down), (across, error), (down, error))
    )
    damping = 0.03 * (xx + yy) + 1e-5
    xx, yy = xx + damping, yy + damping
    shift = np.dstack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy * xy)[..., None]
    shift = np.clip(shift, -_MOST_NUDGE, _MOST_NUDGE)
    xs, ys = (enlarged(np.ascontiguousarray(shift[..., axis]), _NUDGE_CELL, size) for axis in (0, 1))
    xs += np.arange(size[0], dtype=np.float32)
    ys += np.arange(size[1], dtype=np.float32)[:, None]
    return cv2.remap(model, xs, ys, cv2.INTER_LINEAR)


def _bordered(image: Image) -> Image:
    return cv2.copyMakeBorder(image, *[_BORDER] * 4, cv2.BORDER_CONSTANT)  # type: ignore[call-overload,no-any-return]


def _rough_homography(target: Image, source: Image) -> Image | None:
    """A first homography, from matching features. A fax that lost its resolution is half as tall as it should be."""
    finder = cv2.ORB.create(_FEATURES, scaleFactor=1.3, nlevels=4, edgeThreshold=16, fastThreshold=12)
    points, looks = finder.detectAndCompute(blurred(target, 0.8), None)
    if len(points) < _LEAST_MATCHES:
        return None
    best, most = None, _LEAST_MATCHES - 1
    for across, down in _stretches(size_of(target), size_of(source)):
        stretched = cv2.resize(blurred(source, 0.8), None, fx=across, fy=down)
        others, other_looks = finder.detectAndCompute(stretched, None)
        if len(others) < _LEAST_MATCHES:
            continue
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(looks, other_looks)
        if len(matches) < _LEAST_MATCHES:
            continue
        matches = sorted(matches, key=lambda match: match.distance)
        here = np.array([points[match.queryIdx].pt for match in matches], np.float32)
        there = np.array([others[match.trainIdx].pt for match in matches], np.float32)
        there /= across, down
        homography, agree = cv2.findHomography(here, there, cv2.RANSAC, 3, maxIters=1500)
        if homography is not None and agree.sum() > most:
            best, most = homography, int(agree.sum())
        if most >= 4 * _LEAST_MATCHES:
            break
    return best


def _stretches(target: Size, source: Size) -> list[tuple[float, float]]:
    fit = min(target) / min(source)
    stretches = [(1.0, 1.0)]
    if not 0.75 < fit < 1.33:
        stretches.append((fit, fit))
    if 1.35 < source[0] / source[1] < 1.8:
        wide = min(target) / source[0]
        stretches.append((wide, 2 * wide))
    return stretches


def _corners(image: Image) -> Image:
    """Places that can be followed both ways, spread over the page."""
    found = cv2.goodFeaturesToTrack(shrunk(image, 2), 400, 0.03, 10)
    return np.zeros((0, 2), np.float32) if found is None else 2 * found[:, 0] + 0.5


def _tracked(target: Image, source: Image, homography: Image, corners: Image, window: int) -> tuple[Image, Image]:
    if not len(corners):
        return corners, corners
    laid = cv2.warpPerspective(source, homography, size_of(target), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    there, found, _ = cv2.calcOpticalFlowPyrLK(
        _evened(target), _evened(laid), corners, None, winSize=(window, window), maxLevel=window // 15 - 1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
    )  # fmt: skip
    return corners[found[:, 0] == 1], there[found[:, 0] == 1]


def _evened(image: Image) -> Image:
    """Faint and heavy print, with or without shading behind it, at one strength."""
    image = cv2.subtract(image, erode(image, 15))
    return cv2.divide(image, np.maximum(cv2.blur(dilate(image, 15), (9, 9)), 40), scale=230)


def _sources(homography: Image, points: Image, shifts: Image, size: Size) -> Image:
    """The homography after a bend, which is the average of the shifts within about a centimetre."""
    columns, rows = (side // _BEND_CELL + 1 for side in size)
    cells = tuple((points[:, ::-1] // _BEND_CELL).astype(int).T)
    bend: Image = np.zeros((rows, columns, 2), np.float32)
    for reach, tolerance in (3 * _BEND_REACH, _MOST_BEND / 2), (_BEND_REACH, 1.0):
        rest = shifts - bend[cells]
        weights = 1 / (1 + (np.hypot(*rest.T) / tolerance) ** 4)
        sums = np.zeros((rows, columns, 3), np.float32)
        np.add.at(sums, cells, np.column_stack([rest * weights[:, None], weights]))
        sums = blurred(sums, reach)
        bend += sums[..., :2] / (sums[..., 2:] + 0.1 / (2 * np.pi * reach**2))
    # A finer grid with a rim, since enlarging holds the outermost values.
    step = _BEND_CELL // 4
    bend = np.pad(cv2.resize(bend.clip(-_MOST_BEND, _MOST_BEND), None, fx=4, fy=4), ((1, 1), (1, 1), (0, 0)), "edge")
    grid = np.dstack(np.meshgrid(*((np.arange(n) - 0.5) * step - 0.5 for n in size_of(bend)))).astype(np.float32)
    fine = cv2.resize(cv2.perspectiveTransform(grid + bend, homography), None, fx=step, fy=step)
    return fine[step : step + size[1], step : step + size[0]]
