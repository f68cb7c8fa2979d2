"""The page for a JPEG, with proof that none of its rows was cut off."""

import io
import random
from bisect import bisect_left

from PIL.JpegImagePlugin import JpegImageFile

from awbflow.documents.pages.image_decoding import decoding, load
from awbflow.documents.pages.image_metadata import placed
from awbflow.documents.pages.image_pdf import ImagePage
from awbflow.documents.pages.image_streams import LONGEST_JPEG_SIDE, copied_jpeg, recompressed
from awbflow.documents.pages.jpeg_stream import END, JpegStream
from awbflow.documents.pages.sizes import check_image_size
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason

_BLOCK = 8
_NO_PIXELS = b"\xff\0" * 8  # the decoder reads this far ahead, and no code is all ones
_NOISE = random.Random(0).randbytes(1024).replace(b"\xff", b"\0")


def jpeg_page(stream: JpegStream, limits: Limits) -> ImagePage:
    if stream.bits in (12, 16):
        raise BadDocument(Reason.UNKNOWN_COMPRESSION)
    if not 0 < stream.height <= LONGEST_JPEG_SIDE:
        _find_height(stream)
    image = _opened(data := bytes(stream.data) + END)
    check_image_size(image.width * image.height, limits)
    if not (stream.is_ended or _is_whole(stream)):
        raise BadDocument(Reason.DAMAGED_FILE)
    if stream.suits_pdf:
        encoded = copied_jpeg(image, data)
        image.draft(None, (1, 1))  # the smallest scale reads every byte too
        load(image)
    else:
        load(image)
        encoded = recompressed(image, lossy=True)
    image.info.update(stream.metadata.items())
    return placed(encoded, image)


def _opened(data: bytes) -> JpegImageFile:
    with decoding():
        image = JpegImageFile(io.BytesIO(data))
    image.decodermaxblock = len(data)  # arithmetic coding cannot be decoded in pieces
    return image


def _find_height(stream: JpegStream) -> None:
    """Gives the height of its pixels to a JPEG that never states one. Only its end mark says that all are there."""
    if not stream.is_ended or len(stream.scans) > 1:
        raise BadDocument(Reason.DAMAGED_FILE)

    def is_too_many(rows: int) -> bool:
        stream.height = rows
        return not _has_every_row(stream)

    stream.height = _BLOCK * bisect_left(range(_BLOCK, LONGEST_JPEG_SIDE, _BLOCK), True, key=is_too_many)


def _is_whole(stream: JpegStream) -> bool:
    """Whether a JPEG with no end mark lacks nothing else. Given that mark, the decoder makes up what is missing."""
    if not stream.has_every_scan:
        return False
    if len(stream.scans) == 1:
        return _has_every_row(stream)
    # Several scans give no row until the end mark. If the last is whole, what follows it changes no pixel.
    plain, noisy = (_opened(bytes(stream.data) + filler + END) for filler in (b"", _NOISE))
    load(plain)
    load(noisy)
    return plain.tobytes() == noisy.tobytes()


def _has_every_row(stream: JpegStream) -> bool:
    image = _opened(bytes(stream.data) + _NO_PIXELS)
    image.draft("L", (1, 1))
    try:
        load(image)
    except BadDocument:
        return False
    return True
