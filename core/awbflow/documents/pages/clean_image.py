"""The clean copy of a TIFF, PNG or JPEG. Every image is decoded once, which proves that it is whole."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator
from typing import BinaryIO

from PIL import Image, ImageOps, TiffImagePlugin  # noqa: F401 (Pillow would import ImageOps too late)
from PIL.ExifTags import Base as Tag

from awbflow.documents.pages.image_pdf import Encoded, ImagePage, write_image_pdf
from awbflow.documents.pages.image_streams import copied_jpeg, copied_png, recompressed
from awbflow.documents.pages.sizes import check_image_size, page_size
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

Image.init()  # its plugins can't be imported once the sandbox is locked
Image.MAX_IMAGE_PIXELS = None  # we have a limit of our own

# Pillow only warns of a TIFF directory that is cut off, and then takes that page for the last.
_CUT_OFF = "Corrupt EXIF data|Truncated File Read|Possibly corrupt EXIF data|Tag data larger than file"
_PILLOW_ERRORS = (OSError, EOFError, SyntaxError, ValueError, TypeError, LookupError, struct.error, UserWarning)


def clean_image(source: BinaryIO, kind: str, output: BinaryIO, limits: Limits, step: Callable[[], None]) -> None:
    """Writes an image file as a PDF, a page for each frame. `kind` is Pillow's name for the format."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if kind == "TIFF":
            warnings.filterwarnings("error", _CUT_OFF)
        try:
            with Image.open(source, formats=[kind]) as image:
                write_image_pdf(_pages(image, kind, source, limits, step), output)
        except _PILLOW_ERRORS as error:
            raise BadDocument(Reason.DAMAGED_FILE) from error


def _pages(
    image: Image.Image, kind: str, source: BinaryIO, limits: Limits, step: Callable[[], None]
) -> Iterator[ImagePage]:
    for frame in range(_count_pages(image, limits)):
        step()
        image.seek(frame)
        check_image_size(image.width * image.height, limits)
        if isinstance(image, TiffImagePlugin.TiffImageFile):
            yield _tiff_page(image, source)
            continue
        encoded = _jpeg(image, source) if kind == "JPEG" else _png(image, source)
        orientation = _orientation(image)
        width, height = page_size(encoded.pixels, image.info.get("dpi"))
        yield ImagePage(encoded, (height, width) if orientation > 4 else (width, height), orientation)


def _count_pages(image: Image.Image, limits: Limits) -> int:
    # A JPEG's further images are previews and depth maps.
    count: int = getattr(image, "n_frames", 1) if image.format in ("TIFF", "PNG") else 1
    if count > limits.pages:
        raise BadDocument(Reason.TOO_MANY_PAGES)
    return count


def _jpeg(image: Image.Image, source: BinaryIO) -> Encoded:
    source.seek(0)
    encoded = copied_jpeg(image, source.read())
    image.draft(None, (1, 1))  # the smallest scale reads every byte too
    image.load()
    return encoded


def _png(image: Image.Image, source: BinaryIO) -> Encoded:
    image.load()
    if image.format != "PNG" or getattr(image, "is_animated", False):
        return recompressed(image)
    source.seek(0)
    return copied_png(source.read()) or recompressed(image)


def _tiff_page(image: TiffImagePlugin.TiffImageFile, source: BinaryIO) -> ImagePage:
    tags = image.tag_v2
    starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets, ())
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
    size = source.seek(0, os.SEEK_END)
    if any(start + length > size for start, length in zip(starts, lengths, strict=False)):
        raise BadDocument(Reason.DAMAGED_FILE)  # a fax decoder would fill the rest with white

    # Read from the tags: `info` keeps an earlier page's resolution, and has none for a bare aspect ratio.
    per_inch = 2.54 if tags.get(Tag.ResolutionUnit) == 3 else 1
    across, down = (float(tags.get(tag, 0)) * per_inch for tag in (Tag.XResolution, Tag.YResolution))
    dpi = (down, across) if _orientation(image) > 4 else (across, down)
    image.load()  # which also turns it upright
    return ImagePage(recompressed(image, lossy="jpeg" in image.info["compression"]), page_size(image.size, dpi))


def _orientation(image: Image.Image) -> int:
    try:
        value = image.getexif().get(Tag.Orientation)
    except _PILLOW_ERRORS:  # broken EXIF data spoils no pixel
        return 1
    return value if isinstance(value, int) and 1 <= value <= 8 else 1
