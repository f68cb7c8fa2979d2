"""Tells from a page's pixels whether it is a negative: light print on an even, dark ground.

It uses Pillow alone, since the batch service has no numpy.
"""

from enum import Enum, auto

from PIL import ImageChops
from PIL.Image import Image
from PIL.ImageFilter import BoxBlur, MaxFilter, MinFilter

SIDE = 1000
"""Pixels along the longer side of a page, for `polarity_of`."""

# In grey levels.
_LIGHTEST_GROUND = 100
_LEAST_CONTRAST = 60
_SMOOTH = 3  # between the ground's tones at neighbouring places
_EVEN = 10  # and over the whole page

# In shares of the page.
_LEAST_DARK = 0.6
_MOST_ROUGH = 0.5
_MOST_LIGHT_AREAS = 0.2
_ONE_LINE, _MUCH_PRINT = 0.0002, 0.01
_HOLES = 0.01  # what punched holes and shadows take of a blank page

_MIXED = 96, 160  # between these shares of 255 light lie barcodes, which look the same either way


class Polarity(Enum):
    POSITIVE = auto()
    """Dark on light, or a photograph, or in doubt."""
    NEGATIVE = auto()
    BLACK = auto()
    """Evenly dark with no plain print, as the blank back of a negative is."""


def is_mostly_dark(page: Image) -> bool:
    """A quick test that every negative passes, at any resolution."""
    return sum(page.histogram()[:128]) >= _LEAST_DARK * page.width * page.height


def polarity_of(page: Image) -> Polarity:
    """Judges a grey page. Its edges do not count, since shadows and a fax's header line lie there."""
    page = page.crop((page.width // 30, page.height // 30, page.width * 29 // 30 + 1, page.height * 29 // 30 + 1))
    if (tone := _percentile(page, 0.35)) > _LIGHTEST_GROUND or not is_mostly_dark(page):
        return Polarity.POSITIVE
    ground = page.reduce(2).filter(MinFilter(3)).reduce(2).filter(MinFilter(3))  # the page without thin light marks
    if _share(_above(_roughness(ground), _SMOOTH)) > _MOST_ROUGH:
        return Polarity.POSITIVE
    off_tone = _share(_above(ground, _percentile(ground, 0.02) + _EVEN))

    contrast = _percentile(page, 1 - _ONE_LINE / 2) - tone
    light = _above(page, tone + max(0.45 * contrast, _LEAST_CONTRAST))
    around = light.filter(BoxBlur(14))
    light_areas = _above(around, _MIXED[1])
    dark_print = _share(ImageChops.subtract(light_areas, light))
    light_print = _share(ImageChops.subtract(_crowded(light, 2, 0.18), _above(around, _MIXED[0])))
    # A label in the dark is a light area with dark print. A negative has a few too, where its original had banners.
    least = _ONE_LINE if off_tone <= _MOST_LIGHT_AREAS else _MUCH_PRINT
    has_print = light_print >= max(least, 2.5 * dark_print, _share(light_areas) / 12)
    if has_print and _share(light_areas) <= _MOST_LIGHT_AREAS and _is_print(page, ground, light, contrast):
        return Polarity.NEGATIVE
    return Polarity.BLACK if off_tone <= _HOLES else Polarity.POSITIVE


def _is_print(page: Image, ground: Image, light: Image, contrast: float) -> bool:
    """Whether the light marks are sharp, lie in lines and stand on bare ground, unlike lamps, stars and reflections."""
    darkest = page.filter(MinFilter(3))
    rise = ImageChops.subtract(page, darkest)
    steep = _above(ImageChops.subtract(page.filter(MaxFilter(3)), darkest), contrast / 4)
    sharp, outlines = (
        _crowded(_above(rise, contrast / 4), 2, 0.18),
        ImageChops.subtract(light, _crowded(light, 1, 0.95)),
    )
    in_lines = ImageChops.lighter(_crowded(sharp, (20, 1), 0.22), _crowded(sharp, (1, 20), 0.22))
    # A screen's panels are lighter than their ground too, but quite flat. Noise is, but not over whole areas.
    lighter = _crowded(_above(ImageChops.subtract(page, ground.resize(page.size)), _EVEN), 2, 0.9)
    glow = ImageChops.subtract(ImageChops.darker(lighter, _above(rise, 0)), _above(steep.filter(BoxBlur(2)), 0))
    return (
        _share(ImageChops.darker(steep, outlines)) > 0.8 * _share(outlines)
        and _share(in_lines) > 0.6 * _share(sharp)
        and _share(glow) < 0.8 * _share(sharp)
        and not _is_dithered(light)
    )


def _is_dithered(light: Image) -> bool:
    """Whether the light marks are the dots that stand for a photo's greys: they have no strokes, or are everywhere."""
    marks = _crowded(light, 2, 0.18)  # without a line's noise
    strokes = ImageChops.lighter(_crowded(light, (2, 0), 0.95), _crowded(light, (0, 2), 0.95))
    return _share(strokes) < 0.05 * _share(marks) or _share(_above(marks.filter(BoxBlur(8)), 0)) > 0.8


def _roughness(ground: Image) -> Image:
    """The range of tones around each place."""
    smooth = ground.filter(BoxBlur(1))
    return ImageChops.subtract(smooth.filter(MaxFilter(5)), smooth.filter(MinFilter(5)))


def _crowded(mask: Image, radius: int | tuple[int, int], share: float) -> Image:
    """The pixels of a mask around which it has more than this share."""
    return ImageChops.darker(mask, _above(mask.filter(BoxBlur(radius)), 255 * share))


def _above(image: Image, tone: float) -> Image:
    return image.point([255 * (value > tone) for value in range(256)])


def _share(mask: Image) -> float:
    return mask.histogram()[255] / (mask.width * mask.height)


def _percentile(image: Image, share: float) -> int:
    left = share * image.width * image.height
    for tone, count in enumerate(image.histogram()):
        if (left := left - count) <= 0:
            return tone
    return 255
