"""An image's pixels in a form that PDF can hold: the file's own bytes where PDF understands them."""

import io
import struct
import zlib
from collections.abc import Iterator

from PIL import Image

from awbflow.documents.pages.image_pdf import Encoded
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

LONGEST_JPEG_SIDE = 65_500

_PHOTO_PIXELS = 10_000_000  # with so many, colour at half the resolution loses nothing that is read
_COLOUR_SPACES = {"1": "/DeviceGray", "L": "/DeviceGray", "RGB": "/DeviceRGB", "CMYK": "/DeviceCMYK"}
_PNG_GREY, _PNG_RGB, _PNG_PALETTE = 0, 2, 3


def copied_jpeg(image: Image.Image, data: bytes) -> Encoded:
    inverted = "/Decode[1 0 1 0 1 0 1 0]" if image.mode == "CMYK" else ""  # as Adobe stores it, and Pillow assumes
    entries = f"/ColorSpace{_COLOUR_SPACES[image.mode]}/BitsPerComponent 8/Filter/DCTDecode{inverted}"
    return Encoded(image.size, entries, data)


def copied_png(data: bytes) -> Encoded | None:
    """A PNG's compressed rows as they are. None if they are interlaced, deep or transparent, which PDF cannot read."""
    chunks: dict[bytes, list[bytes]] = {}
    for kind, body in _png_chunks(data):
        chunks.setdefault(kind, []).append(body)
    width, height, bits, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", chunks[b"IHDR"][0])
    if interlaced or bits > 8 or b"tRNS" in chunks or colour not in (_PNG_GREY, _PNG_RGB, _PNG_PALETTE):
        return None
    if b"IDAT" not in chunks or (colour == _PNG_PALETTE and b"PLTE" not in chunks):
        raise BadDocument(Reason.DAMAGED_FILE)
    if colour == _PNG_PALETTE:
        palette = chunks[b"PLTE"][0]
        space = f"[/Indexed/DeviceRGB {len(palette) // 3 - 1}<{palette.hex()}>]"
    else:
        space = "/DeviceRGB" if colour == _PNG_RGB else "/DeviceGray"
    rows = f"/Predictor 15/Columns {width}/Colors {3 if colour == _PNG_RGB else 1}/BitsPerComponent {bits}"
    entries = f"/ColorSpace{space}/BitsPerComponent {bits}/Filter/FlateDecode/DecodeParms<<{rows}>>"
    return Encoded((width, height), entries, b"".join(chunks[b"IDAT"]))


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position, kind = 8, b""
    while kind != b"IEND" and position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if position + 8 + length > len(data):
            raise BadDocument(Reason.DAMAGED_FILE)
        yield kind, data[position + 8 : position + 8 + length]
        position += length + 12


def recompressed(image: Image.Image, *, lossy: bool = False) -> Encoded:
    """Encodes pixels anew, bilevel at one bit each. `lossy` is for what was lossy already, and would grow tenfold."""
    image = _opaque(image)
    if lossy and image.mode != "1" and max(image.size) <= LONGEST_JPEG_SIDE:
        jpeg = io.BytesIO()
        image.save(
            jpeg, "JPEG", quality=92, subsampling="4:2:0" if image.width * image.height > _PHOTO_PIXELS else "4:4:4"
        )
        return copied_jpeg(image, jpeg.getvalue())
    bits, effort = (1, 6) if image.mode == "1" else (8, 2)
    entries = f"/ColorSpace{_COLOUR_SPACES[image.mode]}/BitsPerComponent {bits}/Filter/FlateDecode"
    return Encoded(image.size, entries, zlib.compress(image.tobytes(), effort))


def _opaque(image: Image.Image) -> Image.Image:
    """The image as it looks on white paper, in a mode that PDF has."""
    if image.mode.startswith("I;16"):  # converting would clip, and leave nearly everything white
        return image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        paper = Image.new("L" if image.mode in ("1", "L", "LA") else "RGB", image.size, "white")
        layer = image.convert("RGBA")
        paper.paste(layer, mask=layer)
        return paper
    return image if image.mode in _COLOUR_SPACES else image.convert("RGB")
