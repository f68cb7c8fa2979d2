"""The batch's TIFF: frames are encoded one by one in the sandbox, and chained together outside it."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image
from PIL.TiffImagePlugin import AppendingTiffWriter

DPI = 200


def encode_frame(pixels: bytes, columns: int, rows: int) -> bytes:
    """A one-page grey TIFF."""
    frame = io.BytesIO()
    Image.frombuffer("L", (columns, rows), pixels).save(frame, "TIFF", compression="tiff_lzw", dpi=(DPI, DPI))
    return frame.getvalue()


@contextmanager
def appending(tiff: IO[bytes]) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that adds a frame to `tiff`. It only moves offsets, and decodes nothing."""
    with AppendingTiffWriter(tiff) as writer:

        def append(frame: bytes) -> None:
            writer.write(frame)
            writer.newFrame()

        yield append
