"""Two aligned pages in one frame, without their scan artifacts."""

from dataclasses import dataclass, replace

import numpy as np

from awbflow.documents.compare import scan_artifacts
from awbflow.documents.compare.align import Overlay, align
from awbflow.documents.compare.diff_regions import Place
from awbflow.documents.compare.dust import specks_of
from awbflow.documents.compare.faint_print import faint_print
from awbflow.documents.compare.filters import Image, dilate, erode, shrunk
from awbflow.documents.compare.normalize import PageInk
from awbflow.documents.compare.residual import unshaded

_SHRINKING = 1.2  # the moving page may lose this much of its size
_RIM = 49  # half of this is left out along the edges, where a scan has shadows


@dataclass(frozen=True)
class Layer:
    """One page in the frame that both share."""

    plate: PageInk
    ink: Image
    print: Image
    """Softened, and without shading or blemishes."""
    colour: Image
    colour_print: Image
    picture: Image
    """At half size."""
    steps: Image
    dim: Image
    seen: Image
    grain: float


@dataclass(frozen=True)
class Pair:
    fixed: Layer
    moved: Layer
    overlay: Overlay
    specks: list[Place]
    clear: Image
    """Where both pages show, well lit."""
    shared: Image
    """Where both pages show, however dark, at half size."""

    @property
    def is_obscured(self) -> bool:
        """Some print is cut off or in shadow, or both pages have a dark border that may be a band with print on it."""
        if (self.shared & shrunk(self.fixed.dim & self.moved.dim, 2)).any():
            return True
        unseen = 1 - (self.fixed.seen & self.moved.seen)
        return _reaches_beyond(self.moved.plate, self.overlay) or any(
            scan_artifacts.has_print(layer.print, layer.dim | unseen) for layer in (self.fixed, self.moved)
        )

    @property
    def has_faint_print(self) -> bool:
        return any(len(faint_print(layer.picture, self.shared)) for layer in (self.fixed, self.moved))


def pair_of(new: PageInk, earlier: PageInk) -> Pair | None:
    """Aligns two pages and clears their scan artifacts. None if they cannot be aligned."""
    fixed, moving = sorted((earlier, new), key=lambda plate: (plate.drawn is None, plate.bits is not None, plate.grain))
    overlay = align(fixed.ink, moving.ink)
    if overlay and overlay.scale > _SHRINKING:
        fixed, moving = moving, fixed
        overlay = align(fixed.ink, moving.ink)
    if overlay is None:
        return None
    one, other = _layers(fixed, moving, overlay)
    both = one.seen & other.seen
    specks = _clear_artifacts(one, other, both) + _clear_artifacts(other, one, both)
    return Pair(one, other, overlay, specks, erode(both & ~one.dim & ~other.dim, _RIM), shrunk(erode(both, _RIM), 2))


def without(plate: PageInk, box: tuple[slice, slice] | None) -> PageInk:
    if box is None:
        return plate
    ink, picture = plate.ink.copy(), plate.picture.copy()
    ink[box], picture[box] = 0, 255
    return replace(plate, ink=ink, picture=picture)


def _reaches_beyond(moving: PageInk, overlay: Overlay) -> bool:
    ink = scan_artifacts.without_desk(moving.ink, moving.dim)
    return overlay.leaves_out(ink) and overlay.leaves_out(scan_artifacts.without_edges(ink))


def _layers(fixed: PageInk, moving: PageInk, overlay: Overlay) -> tuple[Layer, Layer]:
    layers = []
    for plate, lay, lay_roughly, scale in (
        (fixed, overlay.fixed, overlay.fixed, 1),
        (moving, overlay.moved, overlay.moved_roughly, overlay.scale),
    ):
        ink = lay(plate.ink)
        seen, dim, steps = map(lay_roughly, (np.ones_like(plate.ink), plate.dim, plate.steps))
        colour = ink if plate.colour is None else lay(plate.colour)
        print_ = scan_artifacts.without_desk(unshaded(ink), dim)
        colour_print = print_ if plate.colour is None else scan_artifacts.without_desk(unshaded(colour), dim)
        picture = shrunk(lay(plate.picture), 2)
        layers.append(Layer(plate, ink, print_, colour, colour_print, picture, steps, dim, seen, plate.grain / scale))
    return layers[0], layers[1]


def _clear_artifacts(layer: Layer, other: Layer, both: Image) -> list[Place]:
    """Clears edge shadows and dust, and returns where there was dust. A born-digital page has none."""
    if layer.plate.drawn is not None:
        return []
    keep = 1 - (scan_artifacts.edges_of(layer.print, both) & (dilate(other.print * erode(both, 37), 9) < 36))
    specks = specks_of(layer.print, other.print, layer.grain)
    for image in layer.print, layer.colour_print:
        image *= keep
        for box in specks:
            np.minimum(image[box], other.print[box], out=image[box])
    return [Place((across.start + across.stop) // 2, (down.start + down.stop) // 2, 0) for down, across in specks]
