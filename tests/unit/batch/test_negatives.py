"""Negatives are read and printed dark on light, and other dark pages are left as they are."""

import zlib
from contextlib import closing

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps, ImageStat

from awbflow.documents.pages.note_panel import printed_notes
from awbflow.domain.limits import Limits
from awbflow_render.renderer import Renderer
from tests.support.pdf_drawing import AWB, differing_pixels, encoded, picture, render, texts
from tests.support.printed import invoice, picture_pages, printed, scanned

POSITIVE = scanned(invoice())
NEGATIVE, BLACK = ImageOps.invert(POSITIVE), Image.new("L", POSITIVE.size)
FAX = POSITIVE.convert("1", dither=Image.Dither.NONE)


@pytest.fixture(scope="module")
def renderer():
    with closing(Renderer(Limits())) as renderer:
        yield renderer


def tone(image):
    return ImageStat.Stat(image.convert("L")).mean[0]


def fax_with(entries):
    pdf = picture_pages(POSITIVE)
    xref = pdf[0].get_images()[0][0]
    pdf.update_object(xref, f"<</Subtype/Image/Width {FAX.width}/Height {FAX.height}/BitsPerComponent 1{entries}>>")
    pdf.update_stream(xref, zlib.compress(FAX.tobytes()), compress=False)
    pdf.xref_set_key(xref, "Filter", "/FlateDecode")
    return pdf


def in_strips():
    pdf = pymupdf.open()
    page = pdf.new_page(width=612, height=792)
    for top in range(0, 1100, 275):
        strip = encoded(NEGATIVE.crop((0, top, 850, top + 275)), "PNG")
        page.insert_image((0, top * 0.72, 612, (top + 275) * 0.72), stream=strip, keep_proportion=False)
    return pdf


def speckled():
    specks = np.random.default_rng(1).random((2200, 1700)) < 0.005
    return picture_pages(Image.fromarray(specks | (np.asarray(scanned(invoice(), 200)) < 128)))


def chat():
    pdf = invoice(360, 780, ink=1)
    for top in range(30, 700, 120):
        pdf[0].draw_rect((20, top, 280, top + 90), color=None, fill=(0.2, 0.3, 0.6), overlay=False)
    pdf[0].draw_rect(pdf[0].rect, color=None, fill=0.07, overlay=False)
    return picture(pdf[0], 200)


NEGATIVES = {
    "a noisy line": speckled,
    "a Decode array": lambda: fax_with("/ColorSpace/DeviceGray/Decode[1 0]"),
    "an image mask": lambda: fax_with("/ImageMask true/Decode[1 0]"),
    "a palette": lambda: fax_with("/ColorSpace[/Indexed/DeviceRGB 1<FFFFFF000000>]"),
    "a colour JPEG": lambda: picture_pages(NEGATIVE.convert("RGB"), kind="JPEG"),
    "strips": in_strips,
    "text on a dark page": lambda: invoice(ground=0.1, ink=1),
}


@pytest.mark.parametrize("make", NEGATIVES.values(), ids=NEGATIVES)
def test_a_negative_is_corrected_once_whether_by_render_or_in_the_batch(renderer, printer, make):
    negative = make()
    expected = ImageOps.invert(picture(negative[0], 100))
    assert tone(expected) > 215
    clean = render(renderer, negative.tobytes())[1]
    assert differing_pixels(picture(clean[0], 100), expected) == 0
    clean.insert_pdf(negative)  # as release 0.1.0 stored it
    for page, frame in printed(printer, clean):
        assert differing_pixels(picture(page, 100), expected) == 0
        assert tone(frame) == pytest.approx(tone(expected), abs=3)


def test_a_negative_picture_keeps_its_bytes_and_needs_no_transparency(renderer):
    clean = render(renderer, jpeg := encoded(NEGATIVE, "JPEG"))[1]
    assert tone(picture(clean[0])) > 240
    assert clean.xref_stream_raw(clean[0].get_images()[0][0]) == jpeg
    assert b"Difference" not in clean.tobytes(expand=255)


def test_light_text_stays_text_and_black_text_on_black_stays_hidden(renderer):
    pdf = invoice(ground=0, ink=1)
    pdf[0].insert_text((300, 50), "477179081230")
    lines = texts(render(renderer, pdf.tobytes())[0].pages[0])
    assert (f"Air waybill {AWB}" in lines, "477179081230" in lines) == (True, False)


@pytest.mark.parametrize("kind", ["a colour JPEG", "strips"])
def test_the_notes_below_a_negative_stay_dark_on_light(renderer, kind):
    pdf = NEGATIVES[kind]()
    pdf[0].add_text_annot((400, 300), "Keep frozen")
    reading, clean = render(renderer, pdf.tobytes())
    assert (reading.pages[0].height, "Keep frozen" in printed_notes(clean[0])) == (792, True)
    sheet = picture(clean[0])
    assert min(tone(sheet), tone(sheet.crop((0, 792, *sheet.size)))) > 240


def test_a_dark_mode_screenshot_becomes_light(renderer):
    screenshot = chat()
    clean = render(renderer, encoded(screenshot, "PNG"))[1]
    assert tone(picture(clean[0])) == pytest.approx(255 - tone(screenshot), abs=2)


def test_white_margins_stay_white(renderer):
    clean = render(renderer, encoded(ImageOps.expand(NEGATIVE, 60, "white"), "PNG"))[1]
    assert tone(picture(clean[0])) > 245


def test_a_picture_that_two_pages_share_is_right_on_both(renderer):
    clean = render(renderer, picture_pages(NEGATIVE, NEGATIVE, POSITIVE).tobytes(garbage=4))[1]
    assert [differing_pixels(picture(page, 100), POSITIVE) for page in clean] == [0, 0, 0]


def test_a_black_page_is_a_blank_back_only_beside_a_negative(renderer):
    beside, alone = (render(renderer, picture_pages(one, BLACK).tobytes())[1] for one in (NEGATIVE, POSITIVE))
    assert (tone(picture(beside[1])), tone(picture(alone[1]))) == (255, 0)


def night(label=False, lamps=0):
    rng = np.random.default_rng(1)
    things = Image.fromarray(rng.integers(0, 60, (11, 9), np.uint8)).resize(POSITIVE.size, Image.Resampling.BICUBIC)
    scene = Image.new("L", POSITIVE.size) if lamps else things
    for x, y in rng.integers(0, 850, (lamps, 2)).tolist():
        ImageDraw.Draw(scene).circle((x, y), 3, "white")
    scene = scene.filter(ImageFilter.GaussianBlur(1))
    if label:
        scene.paste(POSITIVE.crop((20, 40, 320, 300)), (300, 400))
    return scene


def with_banner(height):
    page = POSITIVE.copy()
    page.paste(NEGATIVE.crop((0, 0, 850, height)))
    return page


def on_a_black_lid():
    page = BLACK.copy()
    page.paste(POSITIVE.crop((0, 0, 320, 500)))
    return page


def test_dark_pages_that_are_no_negatives_are_left_alone(renderer, printer):
    banner_alone = ImageOps.pad(NEGATIVE.crop((0, 0, 850, 500)), POSITIVE.size, color="white", centering=(0, 0))
    images = night(), night(label=True), night(lamps=80), with_banner(700), banner_alone, on_a_black_lid()
    clean = render(renderer, picture_pages(*images).tobytes())[1]
    assert [
        round(tone(frame) - tone(one)) for one, (_, frame) in zip(images, printed(printer, clean), strict=True)
    ] == [0] * 6


@pytest.mark.parametrize(("columns", "lightest"), [(300, 60), (300, 140), (600, 60), (600, 90)])
def test_a_dark_photo_that_was_dithered_to_black_and_white_is_no_negative(renderer, columns, lightest):
    shades = Image.linear_gradient("L").resize((columns, columns * 4 // 3))
    photo = shades.point(lambda value: 20 + value * (lightest - 20) / 255).convert("1")
    assert tone(picture(render(renderer, encoded(photo, "PNG"))[1][0])) < 100
