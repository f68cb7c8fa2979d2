"""The batch's TIFF: frames are encoded one by one in the sandbox, and chained together outside it."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION, AppendingTiffWriter, TiffImageFile

from awbflow.domain.printing import Tones

DPI = 200
_BLACK, _WHITE = 0.35, 0.9  # shares of the paper's tone


def encode_frame(page: Image.Image, tones: Tones) -> bytes:
    """A one-page TIFF."""
    frame = io.BytesIO()
    if tones is not Tones.BILEVEL:
        page.save(frame, "TIFF", compression="tiff_lzw", dpi=(DPI, DPI))
        return frame.getvalue()
    _ink_of(page).save(frame, "TIFF", compression="group4", dpi=(DPI, DPI), strip_size=2**31 - 1)
    # Fax software takes 0 for white whatever a file says. Asked for that, Pillow would turn each pixel over in Python.
    black_is_zero, white_is_zero = (struct.pack("=HHIHH", PHOTOMETRIC_INTERPRETATION, 3, 1, n, 0) for n in (1, 0))
    before, _, after = frame.getvalue().rpartition(black_is_zero)
    return before + white_is_zero + after


@contextmanager
def appending(tiff: IO[bytes]) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that adds a frame to `tiff`. It only moves offsets, and decodes nothing."""
    with AppendingTiffWriter(tiff) as writer:

        def append(frame: bytes) -> None:
            writer.write(frame)
            writer.newFrame()

        yield append


def is_sound(tiff: IO[bytes], pages: int) -> bool:
    """Whether its last frame can be decoded. Each one's directory follows its pixels, so a cut anywhere spoils that."""
    try:
        image = TiffImageFile(tiff)
        image.seek(pages - 1)
        image.load()
        return bool(image.n_frames == pages and image.info["dpi"] == (DPI, DPI))
    except (SyntaxError, OSError, TypeError, ValueError, EOFError, KeyError):
        return False


def _ink_of(page: Image.Image) -> Image.Image:
    """1 for ink. Tones between print and paper become dots, since a plain threshold would lose a pale stamp."""
    counts = page.histogram()
    paper = max(range(128, 256), key=lambda tone: (counts[tone], tone))
    ramp = [255 * (_WHITE - tone / paper) / (_WHITE - _BLACK) for tone in range(256)]
    return page.point([min(max(round(ink), 0), 255) for ink in ramp]).convert("1")
