"""The page for a JPEG, with proof that none of its rows was cut off."""

import io
import random
from bisect import bisect_left
from dataclasses import replace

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
_SPARE_SHARE = 0.01  # of the rows, since some cameras leave out the last few blocks
_LAST_BLOCKS = 16  # bytes
_NO_PIXELS = b"\xff\0" * 8  # the decoder reads this far ahead, and no code is all ones
_NOISE = random.Random(0).randbytes(1024).replace(b"\xff", b"\0")


def jpeg_page(stream: JpegStream, limits: Limits) -> ImagePage:
    if stream.bits in (12, 16):
        raise BadDocument(Reason.UNKNOWN_COMPRESSION)
    if not 0 < stream.height <= LONGEST_JPEG_SIDE:
        _find_height(stream)
    check_image_size(_opened(bytes(stream.data)).width * stream.height, limits)
    if not (stream.is_ended or _is_whole(stream)):
        raise BadDocument(Reason.DAMAGED_FILE)
    lacks_rows = stream.is_ended and _ends_early(stream)
    if lacks_rows and (height := _height_of_a_shorter_sheet(stream)):
        stream.height, lacks_rows = height, False
    image = _opened(data := bytes(stream.data) + END)
    if stream.suits_pdf:
        encoded = copied_jpeg(image, data)
        image.draft(None, (1, 1))  # the smallest scale reads every byte too
        load(image)
    else:
        load(image)
        encoded = recompressed(image, lossy=True)
    image.info.update(stream.metadata.items())
    return replace(placed(encoded, image), lacks_rows=lacks_rows)


def _opened(data: bytes) -> JpegImageFile:
    with decoding():
        image = JpegImageFile(io.BytesIO(data))
    image.decodermaxblock = len(data)  # arithmetic coding cannot be decoded in pieces
    return image


def _find_height(stream: JpegStream) -> None:
    """Gives the height of its pixels to a JPEG that never states one. Only its end mark says that all are there."""
    if not stream.is_ended or len(stream.scans) > 1:
        raise BadDocument(Reason.DAMAGED_FILE)
    stream.height = _count_rows(stream, LONGEST_JPEG_SIDE)


def _ends_early(stream: JpegStream) -> bool:
    """Whether its end mark comes before its last rows. Arithmetic coding may leave out its last bytes."""
    if not stream.is_huffman_coded:
        return False
    if len(stream.scans) > 1 or not stream.has_every_scan:
        return not stream.has_every_scan and _is_last_scan_cut(stream)
    return not _has_rows(stream, stream.height - int(stream.height * _SPARE_SHARE))


def _height_of_a_shorter_sheet(stream: JpegStream) -> int | None:
    """The height of its pixels if they stop at the end of a row, as when a feeder has stated the longest sheet's."""
    if len(stream.scans) > 1 or not stream.has_every_scan or not (rows := _count_rows(stream, stream.height)):
        return None
    return None if _has_rows(replace(stream, data=stream.data[:-_LAST_BLOCKS]), rows) else rows


def _count_rows(stream: JpegStream, most: int) -> int:
    return _BLOCK * bisect_left(range(_BLOCK, most, _BLOCK), True, key=lambda rows: not _has_rows(stream, rows))


def _is_whole(stream: JpegStream) -> bool:
    """Whether a JPEG with no end mark lacks nothing else. Given that mark, the decoder makes up what is missing."""
    if not stream.has_every_scan:
        return False
    return _has_rows(stream, stream.height) if len(stream.scans) == 1 else not _is_last_scan_cut(stream)


def _is_last_scan_cut(stream: JpegStream) -> bool:
    """Several scans give no row until the end mark. If the last is whole, what follows it changes no pixel."""
    plain, noisy = (_opened(bytes(stream.data) + filler + END) for filler in (b"", _NOISE))
    load(plain)
    load(noisy)
    return plain.tobytes() != noisy.tobytes()


def _has_rows(stream: JpegStream, rows: int) -> bool:
    trial = replace(stream, data=stream.data + _NO_PIXELS)
    trial.height = rows
    image = _opened(bytes(trial.data))
    image.draft("L", (1, 1))
    try:
        load(image)
    except BadDocument:
        return False
    return True
