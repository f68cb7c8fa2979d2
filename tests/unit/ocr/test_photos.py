"""Labels that are small in a photo, read by the real readers in the real sandbox."""

import io
from contextlib import closing

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image

from awbflow.domain.limits import Limits
from awbflow.domain.reading import LooseEnd
from awbflow_ocr.deep_reader import DeepReader, Request
from awbflow_ocr.fast_reader import FastReader
from awbflow_ocr.photos import photos_on
from awbflow_ocr.view import whole_page
from awbflow_render.renderer import Renderer
from tests.support.readings import NEXT, OURS, fours
from tests.support.scans import form, scan

SIZE, CENTRE = (4000, 3000), (2900, 800)


@pytest.fixture(scope="module")
def renderer():
    with closing(Renderer(Limits())) as renderer:
        yield renderer


@pytest.fixture(scope="module")
def reader():
    with closing(FastReader(Limits())) as reader:
        yield reader


def label(awb, dpi, *, has_barcode=True):
    page = pymupdf.open().new_page(width=288, height=200)
    page.insert_text((20, 30), "TO MAPLE PROCESS LTD, TORONTO", fontsize=11)
    page.insert_text((20, 70), f"TRK# {fours(awb)}", fontsize=13, fontname="hebo")
    if has_barcode:
        code = zxingcpp.create_barcode(awb, zxingcpp.BarcodeFormat.Code128)
        Image.fromarray(np.asarray(zxingcpp.write_barcode_to_image(code, scale=6))).save(png := io.BytesIO(), "PNG")
        page.insert_image((20, 90, 220, 170), stream=png.getvalue(), keep_proportion=False)
    return page.get_pixmap(dpi=3 * dpi, colorspace=pymupdf.csGRAY).pil_image().reduce(3)


def photo(*labels, size=SIZE, background=150, orientation=1):
    """Each label comes with its angle and its centre."""
    scene = Image.new("L", size, background)
    for image, angle, (x, y) in labels:
        turned = image.convert("LA").rotate(angle, Image.Resampling.BICUBIC, expand=True)
        scene.paste(turned, (x - turned.width // 2, y - turned.height // 2), turned)
    (exif := Image.Exif())[0x0112] = orientation
    scene.save(jpeg := io.BytesIO(), "JPEG", quality=90, exif=exif)
    return jpeg.getvalue()


def read(renderer, reader, data):
    text = renderer.render(io.BytesIO(data), clean := io.BytesIO())
    assert text.pages[0].needs_ocr
    return reader.read(clean, [1], text=text).pages[0], clean


def saw(page, awb=OURS):
    return {line.reader: line for line in page.lines if awb in line.text.replace(" ", "")}


@pytest.mark.parametrize("angle", [0, 38, 125, 200])
def test_a_small_barcode_is_decoded_in_its_place_at_any_angle(renderer, reader, angle):
    page, _ = read(renderer, reader, photo((label(OURS, 85), angle, CENTRE)))
    left, top, right, bottom = (at * SIZE[0] / page.width for at in saw(page)["barcode"].box)
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx(CENTRE, abs=60)


def test_a_small_printed_number_is_confirmed_and_can_be_found_again(renderer, reader):
    page, clean = read(renderer, reader, photo((label(OURS, 80, has_barcode=False), 40, CENTRE), orientation=6))
    lines = saw(page)
    assert set(lines) == {"spotter", "ppocr"}
    end = LooseEnd(LooseEnd.Kind.RUN, 1, lines["ppocr"].box, lines["ppocr"].turn)
    assert "ppocr" in saw(DeepReader(Limits(), reader.sandbox).read(clean, Request([end], []), 60).pages[0])


def test_a_second_small_label_is_seen_beside_a_plain_one(renderer, reader):
    page, _ = read(renderer, reader, photo((label(OURS, 300), 0, (1000, 1500)), (label(NEXT, 80), 50, CENTRE)))
    assert saw(page)
    assert saw(page, NEXT)


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_photo_that_is_small_on_a_typed_page_is_read_from_its_own_pixels(renderer, reader, rotation):
    typed = (document := pymupdf.open()).new_page()
    typed.insert_textbox((50, 50, 550, 150), "The carton was wet at one corner when it came, as is shown below. " * 3)
    typed.insert_image((50, 200, 250, 350), stream=photo((label(OURS, 90), 20, CENTRE)))
    typed.set_rotation(rotation)
    assert "barcode" in saw(read(renderer, reader, document.tobytes())[0])


def test_a_bright_photo_that_was_cropped_is_read_closely_by_the_deep_read(renderer, reader):
    _, clean = read(renderer, reader, photo((label(OURS, 80), 40, CENTRE), size=(4000, 2800), background=235))
    assert saw(DeepReader(Limits(), reader.sandbox).read(clean, Request([], [1]), 60).pages[0])


def test_a_fine_scan_is_no_photo():
    with pymupdf.open(stream=scan(form(), dpi=(600, 600))) as document:
        assert not list(photos_on(document, 1, whole_page(document, 1, 10**7), 10**7))
