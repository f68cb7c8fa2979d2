"""Sets up the picture decoders for the sandbox, and turns their refusals into reasons."""

import mmap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pi_heif
from PIL import AvifImagePlugin, Image, ImageCms, ImageOps, PngImagePlugin  # noqa: F401 (two it would import too late)

from awbflow.documents.pages.sizes import BYTES_PER_PIXEL
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from

Image.init()  # its plugins can't be imported once the sandbox is locked
Image.MAX_IMAGE_PIXELS = None  # we have a limit of our own
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history can run to megabytes
AvifImagePlugin.DEFAULT_MAX_THREADS = 1
pi_heif.options.DECODE_THREADS = 0
pi_heif.options.THUMBNAILS = pi_heif.options.DEPTH_IMAGES = pi_heif.options.AUX_IMAGES = False


@contextmanager
def pillow_limited(limits: Limits) -> Iterator[None]:
    """Silences Pillow's warnings, and has it refuse a huge canvas, which some decoders allocate as they open a file."""
    Image.MAX_IMAGE_PIXELS = limits.memory_bytes // BYTES_PER_PIXEL // 2  # it refuses at twice this
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = None


@contextmanager
def decoding(size: tuple[int, int] = (0, 0)) -> Iterator[None]:
    """For a block of nothing but calls to a decoder. Its refusal is damage, if it had the memory for that size."""
    try:
        with (
            damage_from("PIL", TypeError, RuntimeError, OverflowError, UserWarning),
            damage_from("pi_heif", RuntimeError),
        ):
            yield
    except BadDocument as refused:
        if isinstance(refused.__cause__, Image.DecompressionBombError):
            raise BadDocument(Reason.IMAGE_TOO_LARGE) from None
        try:  # several decoders report a lack of memory as they do bad data
            mmap.mmap(-1, max(1, size[0] * size[1] * BYTES_PER_PIXEL // 2)).close()
        except OSError:
            raise MemoryError from refused
        raise


def load(image: Image.Image) -> None:
    with decoding(image.size):
        image.load()
