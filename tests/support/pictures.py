"""Pictures as phones, feeders and old scanners write them."""

import io
import random
import struct

import pillow_heif
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from tests.support.pdf_drawing import encoded

TRAILER = random.Random(1).randbytes(5000) + b"SEFT"


def swatches():
    """No two corners alike. At 144 dpi it is 4 x 6 inches."""
    image = Image.new("RGB", (576, 864), "white")
    image.paste("black", (0, 0, 288, 288))
    image.paste((160, 0, 0), (288, 576, 576, 864))
    return image


def phone_exif(orientation=1, dpi=72):
    exif = Image.Exif()
    exif.update({Tag.Make: "Phone", Tag.Orientation: orientation, Tag.ResolutionUnit: 2})
    exif.update(dict.fromkeys((Tag.XResolution, Tag.YResolution), IFDRational(dpi)))
    exif.get_ifd(Tag.GPSInfo)[18] = "WHERE IT WAS TAKEN"
    return exif.tobytes()


def heic(*images, **options):
    """Written by libheif and x265, which turn an EXIF orientation into rotation and mirror boxes, as a phone does."""
    file, pictures = io.BytesIO(), pillow_heif.HeifFile()
    for image in images:
        pictures.add_frombytes(*(image if isinstance(image, tuple) else (image.mode, image.size, image.tobytes())))
    pictures.save(file, quality=60, enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


def in_format(image, kind, **options):
    if kind == "HEIF":
        return heic(image, **options)
    return encoded(image, kind, **({"speed": 10} if kind == "AVIF" else {}), **options)


def with_segment(jpeg, marker, body):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + jpeg[2:]


def from_a_feeder(image, stated, *, states_it_last=True):
    """A JPEG whose header was written before the sheet's length was known."""
    jpeg = encoded(image, "JPEG")
    at = jpeg.index(b"\xff\xc0") + 5
    height = struct.pack(">HHH", 0xFFDC, 4, image.height) if states_it_last else b""
    return jpeg[:at] + stated.to_bytes(2) + jpeg[at + 2 : -2] + height + jpeg[-2:]


def old_jpeg_tiff(*images, layout="whole"):
    """A TIFF with compression 6. Its strip is the whole JPEG file, or only its pixels, or has a wrong length."""
    data, link = bytearray(b"II*\0\0\0\0\0"), 4
    for image in images:
        jpeg, start, colours = encoded(image, "JPEG"), len(data), len(image.getbands())
        scan = jpeg.index(b"\xff\xda")
        header = scan + 2 + int.from_bytes(jpeg[scan + 2 : scan + 4])
        strip, length, interchange = {
            "whole": (start, len(jpeg), len(jpeg)),
            "pixels": (start + header, len(jpeg) - header, header),
            "wrong": (start, 1 << 30, len(jpeg)),
        }[layout]
        tags = {256: image.width, 257: image.height, 258: 8, 259: 6, 262: 1 if colours == 1 else 6, 273: strip}
        tags |= {277: colours, 278: image.height, 279: length, 512: 1, 513: start, 514: interchange}
        data += jpeg + bytes(len(jpeg) % 2)
        data[link : link + 4] = struct.pack("<I", len(data))
        data += struct.pack("<H", len(tags))
        data += b"".join(struct.pack("<HHII", tag, 4 if value >> 16 else 3, 1, value) for tag, value in tags.items())
        link = len(data)
        data += bytes(4)
    return bytes(data)


SMALL = swatches().reduce(3)
GRAINY = Image.frombytes("RGB", (160, 240), random.Random(0).randbytes(160 * 240 * 3))
CODINGS = [{}, {"optimize": True}, {"restart_marker_rows": 1}, {"progressive": True}]
ENDINGS = {"bare": b"", "trailer": TRAILER, "zeros": bytes(99_999), "preview": encoded(SMALL, "JPEG")}
