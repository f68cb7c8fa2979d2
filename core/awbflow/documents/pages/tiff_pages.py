"""The pages of a TIFF file."""

import mmap
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from awbflow.documents.pages.image_decoding import decoding, load
from awbflow.documents.pages.image_metadata import orientation, resolution
from awbflow.documents.pages.image_pdf import ImagePage
from awbflow.documents.pages.image_streams import recompressed
from awbflow.documents.pages.jpeg_page import jpeg_page
from awbflow.documents.pages.jpeg_stream import read_jpeg
from awbflow.documents.pages.sizes import check_image_size, check_page_count, page_size
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import JPEG
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

# Pillow only warns of a directory that is cut off, and then takes that page for the last.
_CUT_OFF = "Corrupt EXIF data|Truncated File Read|Possibly corrupt EXIF data|Tag data larger than file"
_OLD_JPEG = 6
_TAGS = (
    *(Tag.ImageWidth, Tag.ImageLength, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.Compression),
    *(Tag.StripOffsets, Tag.StripByteCounts, Tag.TileOffsets, Tag.TileByteCounts, Tag.JpegIFOffset),
)


class _Tiff(TiffImageFile):
    """Reads grey old-style JPEG too, which Pillow takes for colour."""

    def _setup(self) -> None:
        super()._setup()
        if self.tag_v2.get(Tag.Compression) == _OLD_JPEG and self.tag_v2.get(Tag.SamplesPerPixel) == 1:
            (tile,) = self.tile
            assert isinstance(tile.args, tuple)
            self._mode, self.tile = "L", [tile._replace(args=("L", *tile.args[1:]))]


def tiff_pages(source: BinaryIO, file: mmap.mmap, limits: Limits) -> Iterator[ImagePage]:
    warnings.filterwarnings("error", _CUT_OFF)
    with decoding():
        image = _Tiff(source)
        count = image.n_frames
    check_page_count(count, limits)
    for frame in range(count):
        with decoding():
            image.seek(frame)
        check_image_size(image.width * image.height, limits)
        yield _page(image, file, limits)


def _page(image: TiffImageFile, file: mmap.mmap, limits: Limits) -> ImagePage:
    with decoding():
        tags: dict[int, Any] = {tag: image.tag_v2[tag] for tag in _TAGS if tag in image.tag_v2}
    # Read from the tags: `info` keeps an earlier page's resolution, and has none for a bare aspect ratio.
    turn, dpi = orientation(image), resolution(tags)
    size = page_size(image.size, dpi[::-1] if turn > 4 else dpi)
    starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets, ())
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
    try:
        if not all(isinstance(one, int) for one in (*starts, *lengths)):
            raise BadDocument(Reason.DAMAGED_FILE)
        if any(start + length > len(file) for start, length in zip(starts, lengths, strict=False)):
            raise BadDocument(Reason.DAMAGED_FILE)  # a fax decoder would fill the rest with white
        load(image)  # which also turns it upright
    except BadDocument:
        # Writers of old-style JPEG got its tags wrong in many ways, but most put a whole JPEG file in.
        places = (tags.get(Tag.JpegIFOffset), *starts[:1]) if tags.get(Tag.Compression) == _OLD_JPEG else ()
        for at in places:
            if isinstance(at, int) and JPEG.starts(file[at : at + 3]):
                page = jpeg_page(read_jpeg(file, at), limits)
                if page.image.pixels == (tags[Tag.ImageWidth], tags[Tag.ImageLength]):
                    return replace(page, size=size, orientation=turn)
        raise
    return ImagePage(recompressed(image, lossy="jpeg" in image.info["compression"]), size)
