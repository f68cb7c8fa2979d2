"""Pack scanned pages into the files that devices write."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from benchmarks.devices.effects import turned
from benchmarks.paper.sheet import Pixels


@dataclass(frozen=True)
class Scan:
    """Grey or BGR pixels. Without a JPEG `quality` they are bilevel."""

    pixels: Pixels
    dpi: tuple[int, int]
    quality: int | None = None


def write_pdf(scans: Iterable[Scan], out: BinaryIO) -> None:
    """An image-only PDF, a page at a time, so that a long one needs no more memory than a short one."""
    offsets: dict[int, int] = {}

    def put(number: int, entries: str, stream: bytes | None = None) -> None:
        offsets[number] = out.tell()
        if stream is None:
            out.write(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
        else:
            out.write(f"{number} 0 obj\n<<{entries}/Length {len(stream)}>>\nstream\n".encode())
            out.write(stream + b"\nendstream\nendobj\n")

    out.write(b"%PDF-1.4\n")
    pages: list[str] = []
    for scan in scans:
        page = 3 + 3 * len(pages)
        width, height = (f"{72 * scan.pixels.shape[1 - axis] / scan.dpi[axis]:.2f}" for axis in (0, 1))
        resources = f"/Resources<</XObject<</Scan {page + 2} 0 R>>>>"
        put(page, f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents {page + 1} 0 R{resources}")
        put(page + 1, "", f"{width} 0 0 {height} 0 0 cm /Scan Do".encode())
        put(page + 2, *_image_object(scan))
        pages.append(f"{page} 0 R")
    put(1, "/Type/Catalog/Pages 2 0 R")
    put(2, f"/Type/Pages/Count {len(pages)}/Kids[{' '.join(pages)}]")
    start, size = out.tell(), len(offsets) + 1
    table = "".join(f"{offsets[number]:010} 00000 n \n" for number in range(1, size))
    out.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}".encode())
    out.write(f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n".encode())


def pdf(scans: list[Scan]) -> bytes:
    buffer = io.BytesIO()
    write_pdf(scans, buffer)
    return buffer.getvalue()


def tiff(scans: list[Scan]) -> bytes:
    first, *rest = map(_bilevel, scans)
    return _saved(first, "TIFF", save_all=True, append_images=rest, compression="group3", dpi=scans[0].dpi)


def png(scans: list[Scan]) -> bytes:
    """One page, with no resolution recorded."""
    (scan,) = scans
    return _saved(_bilevel(scan), "PNG", compress_level=1)


def camera_jpeg(scans: list[Scan]) -> bytes:
    """One page, stored as the sensor lay, with the EXIF tag that stands it up again."""
    (scan,) = scans
    # Any stable property of the picture will do to choose how the phone was held.
    orientation, stored_turn = [(6, 270), (6, 270), (8, 90), (3, 180), (1, 0)][int(scan.pixels[0].sum()) % 5]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    tag, data = exif.tobytes(), _jpeg(Scan(turned(scan.pixels, stored_turn), scan.dpi, scan.quality))
    return data[:2] + b"\xff\xe1" + (len(tag) + 2).to_bytes(2) + tag + data[2:]


def _image_object(scan: Scan) -> tuple[str, bytes]:
    height, width = scan.pixels.shape[:2]
    space = "RGB" if scan.pixels.ndim == 3 else "Gray"
    entries = f"/Type/XObject/Subtype/Image/Width {width}/Height {height}/ColorSpace/Device{space}"
    if scan.quality:
        return f"{entries}/BitsPerComponent 8/Filter/DCTDecode", _jpeg(scan)
    # Pillow writes Group 4 only inside a TIFF, so take the single strip out of one.
    wrapped = _saved(_bilevel(scan), "TIFF", compression="group4", strip_size=2**30)
    tags = TiffImagePlugin.TiffImageFile(io.BytesIO(wrapped)).tag_v2
    start, length = tags[TiffImagePlugin.STRIPOFFSETS][0], tags[TiffImagePlugin.STRIPBYTECOUNTS][0]
    coding = f"/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns {width}/Rows {height}/BlackIs1 true>>"
    return f"{entries}/BitsPerComponent 1{coding}", wrapped[start : start + length]


def _jpeg(scan: Scan) -> bytes:
    return cv2.imencode(".jpg", scan.pixels, [cv2.IMWRITE_JPEG_QUALITY, scan.quality or 75])[1].tobytes()


def _bilevel(scan: Scan) -> Image.Image:
    return Image.frombytes("1", scan.pixels.shape[::-1], np.packbits(scan.pixels, axis=1).tobytes())


def _saved(image: Image.Image, kind: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
