"""A picture's orientation and resolution. Metadata that makes no sense is passed over, since it spoils no pixel."""

import math
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real

from PIL import Image
from PIL.ExifTags import Base as Tag

from awbflow.documents.pages.image_decoding import decoding
from awbflow.documents.pages.image_pdf import Encoded, ImagePage
from awbflow.documents.pages.sizes import page_size
from awbflow.domain.errors import BadDocument

_CENTIMETRES, _CENTIMETRES_AN_INCH = 3, 2.54


def placed(encoded: Encoded, image: Image.Image) -> ImagePage:
    """The page for an image's pixels as they are stored, turned and sized as its metadata says."""
    across, down = map(_number, image.info.get("dpi", (0, 0)))
    if not (across and down):
        across = down = resolution(_exif(image))[0]  # a photo's pixels are square, whatever the other tag says
    width, height = page_size(encoded.pixels, (across, down))
    turn = orientation(image)
    return ImagePage(encoded, (height, width) if turn > 4 else (width, height), turn)


def resolution(tags: Mapping[int, object]) -> tuple[float, float]:
    """Dots an inch across and down, from TIFF or EXIF tags. It is 0 where they do not say."""
    per_inch = _CENTIMETRES_AN_INCH if tags.get(Tag.ResolutionUnit) == _CENTIMETRES else 1
    return _number(tags.get(Tag.XResolution)) * per_inch, _number(tags.get(Tag.YResolution)) * per_inch


def orientation(image: Image.Image) -> int:
    value = _exif(image).get(Tag.Orientation)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _exif(image: Image.Image) -> dict[int, object]:
    tags: dict[int, object] = {}
    for tag in Tag.Orientation, Tag.ResolutionUnit, Tag.XResolution:
        with suppress(BadDocument), decoding():
            tags[tag] = image.getexif().get(tag)
    return tags


def _number(value: object) -> float:
    """A tag's value as a plain number above 0, or else 0. Pillow's fractions do not divide by each other."""
    number = float(value) if isinstance(value, Real) else 0
    return number if 0 < number < math.inf else 0
