"""The clean copy of a picture. Every image is decoded once, which proves that it is whole."""

import hashlib
import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import pi_heif
from PIL import Image

from awbflow.documents.pages.image_decoding import decoding, load, pillow_limited
from awbflow.documents.pages.image_metadata import placed
from awbflow.documents.pages.image_pdf import Encoded, ImagePage, write_image_pdf
from awbflow.documents.pages.image_streams import copied_png, recompressed
from awbflow.documents.pages.jpeg_page import jpeg_page
from awbflow.documents.pages.jpeg_stream import read_jpeg
from awbflow.documents.pages.sizes import check_image_size, check_page_count
from awbflow.documents.pages.tiff_pages import tiff_pages
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import AVIF, BMP, GIF, HEIF, JPEG, JPEG2000, PNG, TIFF, WEBP
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import mapped

_WEBP_PIXELS = re.compile(rb"VP8[ L]")
_HEIF_ITEM = re.compile(rb"\0\0\0.infe(?:\x02\0\0.{5}|\x03\0\0.{7})", re.DOTALL)  # up to its type
_GIF_END, _GIF_END_WITHIN = b"\0;", 256


def clean_image(source: BinaryIO, kind: str, output: BinaryIO, limits: Limits, step: Callable[[], None]) -> bool:
    """Writes a picture as a PDF, a page for each frame, and says whether part of one is lost.

    `kind` is the name of its kind of file.
    """
    lacks_rows = False

    def taken(pages: Iterable[ImagePage]) -> Iterator[ImagePage]:
        nonlocal lacks_rows
        for page in pages:
            step()
            lacks_rows |= page.lacks_rows
            yield page

    with mapped(source) as file, pillow_limited(limits):
        source.seek(0)
        pages: Iterable[ImagePage]
        if kind == JPEG.name:
            pages = [jpeg_page(read_jpeg(file), limits)]
        elif kind == TIFF.name:
            pages = tiff_pages(source, file, limits)
        elif kind == HEIF.name:
            pages = _heif_pages(source, file, limits)
        else:
            pages = _frames(source, file, kind, limits)
        pages = taken(pages)
        write_image_pdf(pages if kind in (TIFF.name, PNG.name) else _distinct(pages), output)
    return lacks_rows


def _distinct(pages: Iterable[ImagePage]) -> Iterator[ImagePage]:
    """Leaves out the frames that an animation shows again."""
    seen = set()
    for page in pages:
        if (digest := hashlib.sha256(page.image.data).digest()) not in seen:
            seen.add(digest)
            yield page


def _heif_pages(source: BinaryIO, file: mmap.mmap, limits: Limits) -> Iterator[ImagePage]:
    """A page for each picture, but none for thumbnails, depth and gain maps. The decoder turns each upright."""
    for item in _HEIF_ITEM.finditer(file):
        kind, _, rest = file[item.end() : item.start() + int.from_bytes(item[0][:4])].partition(b"\0")
        if not (kind[:4] + rest).isascii():  # the decoder would crash on its type or its MIME type
            raise BadDocument(Reason.DAMAGED_FILE)
    try:
        with decoding():
            pictures = pi_heif.open_heif(source, remove_stride=False)
        if not len(pictures):
            raise BadDocument(Reason.DAMAGED_FILE)
        check_page_count(len(pictures), limits)
        while len(pictures):
            size = pictures[0].size
            check_image_size(size[0] * size[1], limits)
            with decoding(size):
                image = pictures[0].to_pillow()
            del pictures[0]  # or it would keep its pixels
            yield placed(recompressed(image, lossy=True), image)
    except BadDocument as refused:
        if isinstance(refused.__cause__, SyntaxError):  # its word for a feature or a codec that it lacks
            raise BadDocument(Reason.UNKNOWN_COMPRESSION) from refused
        raise


def _frames(source: BinaryIO, file: mmap.mmap, kind: str, limits: Limits) -> Iterator[ImagePage]:
    with decoding():
        image = Image.open(source, formats=[kind])
        count: int = getattr(image, "n_frames", 1)
    check_page_count(count, limits)
    is_animation = count > 1 or "loop" in image.info
    if kind == GIF.name and is_animation and _GIF_END not in file[-_GIF_END_WITHIN:]:
        raise BadDocument(Reason.DAMAGED_FILE)  # cut between two frames, it would pass for a shorter one
    for frame in range(count):
        with decoding(image.size):
            image.seek(frame)
        check_image_size(image.width * image.height, limits)
        load(image)
        yield placed(_encoded(image, file, count), image)


def _encoded(image: Image.Image, file: mmap.mmap, frames: int) -> Encoded:
    if image.format == PNG.name and frames == 1 and (copied := copied_png(file[:])):
        return copied
    if image.format == BMP.name and image.mode == "RGBA" and not image.getbbox():
        image = image.convert("RGB")  # Windows leaves the fourth channel at zero, and means nothing by it
    is_lossy_webp = (
        image.format == WEBP.name and (chunk := _WEBP_PIXELS.search(file)) is not None and chunk[0] == b"VP8 "
    )
    return recompressed(image, lossy=is_lossy_webp or image.format in (AVIF.name, JPEG2000.name))
