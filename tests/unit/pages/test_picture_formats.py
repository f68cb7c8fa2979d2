import io
import struct
from contextlib import closing

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IFDRational

from awbflow.domain import file_kinds
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow_render.renderer import Renderer
from tests.support.pdf_drawing import differing_pixels, encoded, picture, reason, render
from tests.support.pictures import (
    CODINGS,
    ENDINGS,
    GRAINY,
    SMALL,
    TRAILER,
    from_a_feeder,
    heic,
    in_format,
    old_jpeg_tiff,
    phone_exif,
    swatches,
    with_segment,
)

KINDS = [kind.name for kind in file_kinds.PICTURES]


def shows(renderer, data, *images):
    """Whether the file's pages are these pictures."""
    pages = [picture(page) for page in render(renderer, data)[1]]
    assert [round(page.width / page.height, 1) for page in pages] == [
        round(one.width / one.height, 1) for one in images
    ]
    return all(
        differing_pixels(page.resize(image.size), image) < image.width * image.height / 40
        for page, image in zip(pages, images, strict=True)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_known_by_its_first_bytes_and_shown(renderer, kind):
    data = in_format(SMALL, kind)
    assert file_kinds.kind_of(data).name == kind
    assert shows(renderer, data, SMALL)


@pytest.mark.parametrize("head", [b"BMW parts, 12 cartons" * 3, b"\0\0\0\x18ftypmp42\0\0\0\0isommp42", b"RIFF....WAVE"])
def test_what_only_starts_like_a_picture_is_none(head):
    assert file_kinds.kind_of(head) is None


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_damaged_when_cut_off(renderer, kind):
    data = in_format(GRAINY, kind)
    assert reason(renderer, data[: len(data) * 9 // 10]) is Reason.DAMAGED_FILE


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_phones_photo_is_turned_upright_once(renderer, kind, orientation):
    exif = phone_exif(orientation)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(SMALL, "PNG", exif=exif))))
    assert shows(renderer, in_format(SMALL, kind, exif=exif), upright)


FITTED = (528, 792)


@pytest.mark.parametrize(
    ("resolution", "unit", "size"),
    [
        (IFDRational(72), 2, FITTED),
        (IFDRational(1440000, 10000), 2, (288, 432)),
        (IFDRational(144), None, (288, 432)),
        (IFDRational(14400, 254), 3, (288, 432)),
        (IFDRational(0, 0), 2, FITTED),
        (IFDRational(300, 0), 3, FITTED),
        (IFDRational(0, 1), 2, FITTED),
        (IFDRational(2**32 - 1, 1), 9, FITTED),
        (None, 2, FITTED),
    ],
    ids=str,
)
def test_a_resolution_that_is_only_in_exif_sizes_the_page_if_it_makes_sense(renderer, resolution, unit, size):
    exif = Image.Exif()
    tags = {Tag.XResolution: resolution, Tag.YResolution: resolution, Tag.ResolutionUnit: unit}
    exif.update({tag: value for tag, value in tags.items() if value is not None})
    (page,) = render(renderer, encoded(swatches(), "JPEG", exif=exif))[0].pages
    assert (round(page.width), round(page.height)) == size


def exif_with(*entries):
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + b"".join(entries) + bytes(4)


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE1, b"Exif\0\0"),
        (0xE1, b"Exif\0\0II*\0\xff\xff\xff\x7f"),
        (0xE1, phone_exif()[:40]),
        (0xE1, exif_with(struct.pack("<HHI4s", 0x11A, 2, 2, b"7"), struct.pack("<HHII", 0x128, 3, 1, 2))),
        (0xE2, b"MPF\0nonsense"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xED, b"Photoshop 3.0\x008BIM\x03"),
    ],
    ids=range(7),
)
def test_broken_metadata_spoils_no_photo(renderer, marker, body):
    assert shows(renderer, with_segment(encoded(SMALL, "JPEG"), marker, body), SMALL)


def test_a_png_may_carry_an_editors_long_history(renderer):
    history = PngInfo()
    history.add_itxt("XML:com.adobe.xmp", " " * 2 * MEGABYTE, zip=True)
    assert shows(renderer, encoded(SMALL, "PNG", pnginfo=history), SMALL)


def test_a_jpeg_of_twelve_bits_is_not_called_damaged(renderer):
    data = encoded(SMALL, "JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    assert reason(renderer, data) is Reason.UNKNOWN_COMPRESSION


def test_only_a_photos_pixels_are_copied(renderer):
    plain = encoded(SMALL, "JPEG")
    with_gain_map = encoded(SMALL, "MPO", save_all=True, append_images=[GRAINY.convert("L")], exif=phone_exif())
    motion_photo = encoded(SMALL, "JPEG", exif=phone_exif()) + b"\0\0\0\x18ftypmp42" + TRAILER
    with_thumbnail = with_segment(plain, 0xE1, phone_exif() + encoded(GRAINY.reduce(4), "JPEG"))
    for data in with_gain_map, motion_photo, with_thumbnail:
        clean = render(renderer, data)[1]
        assert [clean.xref_stream_raw(page.get_images()[0][0]) for page in clean] == [plain]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_a_jpeg_needs_no_end_mark(renderer, coding, ending):
    whole = encoded(GRAINY, "JPEG", **coding)
    unended, ended = (picture(render(renderer, data)[1][0]) for data in (whole[:-2] + ENDINGS[ending], whole))
    assert unended == ended


@pytest.mark.parametrize("stated", [0, 65535, 4000])
def test_a_feeder_may_state_the_height_last(renderer, stated):
    image = SMALL.crop((0, 0, 192, 283))
    clean = render(renderer, from_a_feeder(image, stated))[1]
    assert clean.xref_stream_raw(clean[0].get_images()[0][0]) == encoded(image, "JPEG")


@pytest.mark.parametrize("stated", [0, 65535])
def test_a_height_that_is_never_stated_is_that_of_the_pixels(renderer, stated):
    data = from_a_feeder(SMALL, stated, states_it_last=False)
    assert shows(renderer, data, SMALL)
    assert reason(renderer, data[:-200]) is Reason.DAMAGED_FILE


def test_a_feeder_may_state_the_longest_sheets_height_and_never_correct_it(renderer):
    reading, clean = render(renderer, from_a_feeder(SMALL, 400, states_it_last=False))
    assert (reading.shortfall, clean[0].get_images()[0][2:4]) == (None, SMALL.size)


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_a_jpeg_that_has_lost_rows_but_has_its_end_mark_is_for_a_person(renderer, coding):
    whole = encoded(GRAINY, "JPEG", **coding)
    assert render(renderer, whole)[0].shortfall is None
    for share in 0.05, 0.5:
        assert render(renderer, whole[: int(len(whole) * share)] + whole[-2:])[0].shortfall is Reason.DAMAGED_FILE


def test_a_jpeg_may_lack_its_last_few_blocks(renderer):
    whole = encoded(GRAINY.resize((160, 3200)), "JPEG")
    assert render(renderer, whole[:-40] + whole[-2:])[0].shortfall is None


@pytest.mark.parametrize("word", [b"Exif", b"application/rdf"])
def test_a_heic_with_a_broken_list_of_contents_is_damaged_and_crashes_nothing(renderer, word):
    data = heic(SMALL, exif=phone_exif(), xmp=b"<x/>")
    assert reason(renderer, data.replace(word, b"\x91" + word[1:], 1)) is Reason.DAMAGED_FILE


def test_a_jpeg_without_its_tables_is_encoded_anew(renderer):
    jpeg = encoded(SMALL, "JPEG")  # a webcam leaves out the usual ones
    assert shows(renderer, jpeg[: jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda") :], SMALL)


@pytest.mark.parametrize("layout", ["whole", "pixels", "wrong"])
def test_old_style_jpeg_in_a_tiff(renderer, layout):
    sheets = SMALL, SMALL.convert("L"), SMALL.convert("L").rotate(180), SMALL
    assert shows(renderer, old_jpeg_tiff(*sheets, layout=layout), *sheets)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "AVIF"])
def test_an_animation_gives_a_page_for_each_distinct_frame(renderer, kind):
    back = SMALL.rotate(180)
    frames = [back] if kind == "AVIF" else [back, SMALL, back]  # which alone never gives the same pixels twice
    assert shows(renderer, in_format(SMALL, kind, save_all=True, append_images=frames, lossless=True), SMALL, back)


def test_a_gif_cut_between_frames_does_not_pass_for_a_shorter_one(renderer):
    data = encoded(SMALL, "GIF", save_all=True, append_images=[SMALL.rotate(180)], loop=0, duration=100)
    assert reason(renderer, data[: data.rindex(b"\x21\xf9\x04")]) is Reason.DAMAGED_FILE


def test_a_heic_gives_a_page_for_each_picture_and_none_for_thumbnails(renderer):
    wide = SMALL.rotate(90, expand=True)
    assert shows(renderer, heic(SMALL, wide, thumbnails=[64], primary_index=1), SMALL, wide)


def test_a_heic_in_tiles_as_phones_write_it(renderer):
    assert shows(renderer, heic(SMALL, tile_size=128, exif=phone_exif(3)), SMALL.rotate(180))


@pytest.mark.parametrize(("mode", "deep"), [("RGB", "RGB;16"), ("L", "I;16")])
def test_a_heic_of_ten_bits_keeps_its_tones(renderer, mode, deep):
    image = SMALL.convert(mode)
    assert shows(renderer, heic((deep, image.size, (np.asarray(image, np.uint16) * 257).tobytes())), image)


@pytest.mark.parametrize("kind", ["HEIF", "WEBP", "AVIF", "GIF"])
def test_what_is_transparent_shows_white_paper(renderer, kind):
    ink = Image.new("RGBA", SMALL.size, (0, 0, 0, 0))
    ink.paste("black", (0, 0, 96, 96))
    assert shows(renderer, in_format(ink, kind), Image.alpha_composite(Image.new("RGBA", ink.size, "white"), ink))


def test_a_bitmap_whose_fourth_channel_is_unused_is_not_blank(renderer):
    pixels = SMALL.tobytes("raw", "BGRX", 0, -1)
    header = struct.pack("<IiiHHII16x4I", 108, *SMALL.size, 1, 32, 3, len(pixels), 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    data = b"BM" + struct.pack("<I4xI", 122 + len(pixels), 122) + header.ljust(108, b"\0") + pixels
    assert shows(renderer, data, SMALL)


@pytest.mark.parametrize(("lossless", "method"), [(True, "FlateDecode"), (False, "DCTDecode")])
def test_only_what_was_lossy_is_copied_lossily(renderer, lossless, method):
    clean = render(renderer, encoded(SMALL, "WEBP", lossless=lossless))[1]
    assert clean[0].get_images()[0][8] == method


def test_a_canvas_past_the_limit_is_refused_before_it_is_decoded():
    gif = encoded(SMALL, "GIF")
    webp = encoded(SMALL, "WEBP", exif=phone_exif())
    with closing(Renderer(Limits(pages=1, memory_bytes=512 * MEGABYTE))) as renderer:
        assert reason(renderer, gif[:6] + b"\xff" * 4 + gif[10:]) is Reason.IMAGE_TOO_LARGE
        assert reason(renderer, webp[:24] + b"\xff\x3f\0" * 2 + webp[30:]) is Reason.IMAGE_TOO_LARGE
        assert reason(renderer, heic(SMALL, GRAINY)) is Reason.TOO_MANY_PAGES
