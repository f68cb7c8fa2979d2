"""Turns a coloured page grey without losing a mark. By brightness alone, yellow is white and red can equal green."""

from collections.abc import Callable
from functools import reduce

from PIL import ImageChops, ImageFilter
from PIL.Image import Image, Resampling, composite

_NEUTRAL = 10  # a scanner's noise puts this much between red, green and blue
_WEIGHTS = (0.32, 0.43, 0.25, 0)  # more blue than the eye gives, so that yellow shows
_CELL = 4
_MARGIN = 32
_STEP = 3  # pixels between the two sides of an edge
_PLAIN = 38  # an edge of this many tones needs no help
_HIDDEN, _LEAST_EDGE = 2, 16  # an edge is hidden if it is this many times stronger in one colour, and this much more
_AREA = ImageFilter.BoxBlur(8)
_SHARPEN = ImageFilter.UnsharpMask(radius=4, percent=250, threshold=6)


def greyscale(page: Image) -> Image:
    """Coloured areas become light enough to read through, and coloured strokes dark. What is grey stays as it is."""
    grey = page.convert("L")
    lightest, darkest = _extremes(page.reduce(2))
    coloured = _mask(ImageChops.subtract(lightest, darkest), _NEUTRAL)
    if (box := coloured.getbbox()) is None:
        return grey
    left, top, right, bottom = (2 * side for side in box)
    box = (
        max(left - _MARGIN, 0),
        max(top - _MARGIN, 0),
        min(right + _MARGIN, page.width),
        min(bottom + _MARGIN, page.height),
    )
    part = page.crop(box)
    lightest, darkest = _extremes(part)
    chroma = ImageChops.subtract(lightest, darkest, offset=-_NEUTRAL)
    tones = _in_midtones(_with_hidden_edges(part.convert("L", _WEIGHTS), part), lightest, chroma)
    # Sharpening darkens a thin stroke, and clears a rim around type, which keeps it legible among a bilevel's dots.
    grey.paste(composite(tones.filter(_SHARPEN), tones, _mapped(chroma, lambda value: 16 * value)), box)
    return grey


def _in_midtones(tones: Image, lightest: Image, chroma: Image) -> Image:
    """Moves coloured areas away from white and from black. A whole area moves together, so its detail is kept."""
    least = _mapped(chroma, lambda value: min(1.3 * value, 165))
    most = ImageChops.subtract(lightest, _mapped(chroma, lambda value: min(value, 40)))
    too_dark, too_light = (ImageChops.subtract(*pair).filter(_AREA) for pair in ((least, tones), (tones, most)))
    lift = ImageChops.multiply(_mapped(tones, lambda tone: 3.5 * tone), too_dark)  # black stays black
    return ImageChops.subtract(ImageChops.add(tones, lift), too_light)


def _with_hidden_edges(tones: Image, page: Image) -> Image:
    """Around an edge between two colours of one tone, the page is seen through the filter that shows it best."""
    edges, bands = _edges(tones), page.split()
    # JPEG smears colour around type that shows well enough.
    is_plain = _mask(_mask(edges, _PLAIN).reduce(_CELL), 0).filter(ImageFilter.BoxBlur(1))
    is_plain, shown = _mask(is_plain, 0), _mapped(edges, lambda edge: _HIDDEN * edge + _LEAST_EDGE)
    hidden = [ImageChops.subtract(ImageChops.subtract(_edges(band), shown).reduce(_CELL), is_plain) for band in bands]
    if not (found := _mask(reduce(ImageChops.lighter, hidden), 3)).getbbox():
        return tones
    # One filter for a whole word, or its letters would be light and dark by turns. Their weights break a tie.
    votes = [
        ImageChops.add(each, each, scale=scale).filter(ImageFilter.BoxBlur(8))
        for each, scale in zip(hidden, (0.4, 0.7, 1.2), strict=True)
    ]
    best, filtered = votes[0], bands[0]
    for vote, band in zip(votes[1:], bands[1:], strict=True):
        is_better = _mask(ImageChops.subtract(vote, best), 0)
        filtered = composite(band, filtered, is_better.resize(page.size, Resampling.NEAREST))
        best = ImageChops.lighter(best, vote)
    # Black type must still show on a colour that the filter would make black.
    filtered = ImageChops.lighter(filtered, _mapped(tones, lambda tone: 0.55 * tone))
    near = _mapped(found.filter(ImageFilter.BoxBlur(3)), lambda share: min(8 * share, 215))
    return composite(filtered, tones, near.resize(page.size))


def _edges(band: Image) -> Image:
    across, down = (ImageChops.difference(band, ImageChops.offset(band, *step)) for step in ((_STEP, 0), (0, _STEP)))
    return ImageChops.lighter(across, down)


def _extremes(page: Image) -> tuple[Image, Image]:
    """The greatest and the least of red, green and blue."""
    bands = page.split()
    return reduce(ImageChops.lighter, bands), reduce(ImageChops.darker, bands)


def _mask(band: Image, level: int) -> Image:
    """255 where it is above `level`."""
    return _mapped(band, lambda value: 255 * (value > level))


def _mapped(band: Image, curve: Callable[[int], float]) -> Image:
    return band.point([min(round(curve(value)), 255) for value in range(256)])
