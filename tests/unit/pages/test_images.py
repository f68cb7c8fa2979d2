import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support.pdf_drawing import differing_pixels, encoded, picture, render, scan
from tests.support.pictures import swatches


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA", "LA")],
        ("PNG", "P", {"bits": 2}),
        *[("JPEG", mode, {"subsampling": 0}) for mode in ("L", "RGB")],
        ("JPEG", "L", {"progressive": True}),
        ("TIFF", "1", {"compression": "group3"}),
        ("TIFF", "P", {"compression": "tiff_lzw"}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "L", {"big_tiff": True}),
    ],
)
def test_a_page_looks_like_its_image(renderer, kind, mode, options):
    image = swatches().quantize(4) if mode == "P" else swatches().convert(mode, dither=Image.Dither.NONE)
    reading, clean = render(renderer, encoded(image, kind, dpi=(144, 144), **options))
    (page,) = reading.pages
    assert (page.width, page.height, page.needs_ocr) == (pytest.approx(288, abs=0.1), pytest.approx(432, abs=0.1), True)
    assert differing_pixels(picture(clean[0], 144).crop((0, 0, *image.size)), image) < 2000


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_is_not_inverted(renderer, kind):
    shown = picture(render(renderer, encoded(swatches().convert("CMYK"), kind))[1][0]).convert("L")
    assert shown.getpixel((50, 50)) < 80
    assert shown.getpixel((450, 50)) > 240


def test_transparency_shows_white_paper(renderer):
    clear = Image.new("RGBA", (100, 100), (0, 0, 0, 0))
    assert picture(render(renderer, encoded(clear, "PNG"))[1][0]).getpixel((50, 50)) == (255, 255, 255)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_keeps_its_tone(renderer, kind):
    grey = Image.fromarray(np.full((100, 100), 64 * 257, np.uint16))
    assert picture(render(renderer, encoded(grey, kind))[1][0]).getpixel((50, 50)) == (64, 64, 64)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(renderer, kind, orientation):
    stored = swatches().convert("L")
    exif = stored.getexif()
    exif[0x0112] = orientation
    options = {"compression": "tiff_lzw"} if kind == "TIFF" else {}
    clean = render(renderer, encoded(stored, kind, exif=exif, dpi=(144, 144), **options))[1]
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(stored, "PNG", exif=exif))))
    assert differing_pixels(picture(clean[0], 144).crop((0, 0, *upright.size)), upright) < 2000


def test_a_fax_keeps_its_shape_and_stays_bilevel(renderer):
    sheet = scan(dpi=204).resize((1728, 1078)).convert("1", dither=Image.Dither.NONE)
    data = encoded(sheet, "TIFF", compression="group4", dpi=(204, 98), save_all=True, append_images=[sheet, sheet])
    reading, clean = render(renderer, data)
    assert [(round(page.width), round(page.height)) for page in reading.pages] == [(610, 792)] * 3
    assert clean[2].get_images()[0][2:5] == (1728, 1078, 1)
    assert len(clean.stream) < 10_000


@pytest.mark.parametrize("options", [{}, {"dpi": (72, 72)}, {"dpi": (1, 1)}, {"dpi": (9600, 9600)}])
def test_a_photo_is_fitted_to_letter_and_copied(renderer, options):
    data = encoded(Image.new("L", (4000, 3000), 200), "JPEG", **options)
    reading, clean = render(renderer, data)
    assert (reading.pages[0].width, reading.pages[0].height) == (792, 594)
    assert clean.xref_stream_raw(clean[0].get_images()[0][0]) == data
