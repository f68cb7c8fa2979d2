import re

import numpy as np
import pymupdf
import pytest

from awbflow.domain.limits import Limits
from awbflow_render.renderer import Renderer
from tests.support.pdf_drawing import (
    AWB,
    differing_pixels,
    document,
    encoded,
    form,
    layered,
    picture,
    render,
    scan,
    texts,
)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_line_is_boxed_where_it_is_displayed(renderer, rotation):
    pdf = document(f"AWB {AWB}")
    pdf[0].set_cropbox(pymupdf.Rect(30, 50, 500, 700))
    pdf[0].set_rotation(rotation)
    reading, clean = render(renderer, pdf.tobytes())

    (page,) = reading.pages
    (line,) = page.lines
    shown = picture(pdf[0])
    rows, columns = np.nonzero(np.asarray(shown.convert("L")) < 128)
    assert (line.text, line.reader, line.turn, page.needs_ocr) == (f"AWB {AWB}", "text", rotation, False)
    assert line.box == pytest.approx((columns.min(), rows.min(), columns.max(), rows.max()), abs=8)
    assert (page.width, page.height) == shown.size
    assert differing_pixels(picture(clean[0]), shown) == 0
    assert reading.readers == {"text": renderer.version}


def test_forms_and_annotations_become_content(renderer):
    pdf = form(AWB)
    page = pdf[0]
    page.add_freetext_annot((72, 300, 300, 330), "Cleared by customs")
    page.add_stamp_annot((72, 400, 300, 460))
    page.add_freetext_annot((72, 500, 300, 530), "Withdrawn").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    reading, clean = render(renderer, pdf.tobytes())

    assert {AWB, "Cleared by customs"} <= set(texts(reading.pages[0]))
    assert "Withdrawn" not in texts(reading.pages[0])
    assert clean.xref_get_key(clean[0].xref, "Annots")[0] == "null"
    assert differing_pixels(picture(clean[0]), picture(page)) == 0


@pytest.mark.parametrize("stale", [True, False])
def test_a_value_left_for_the_viewer_to_draw_is_kept(renderer, stale):
    pdf = form("old")
    field = next(pdf[0].widgets()).xref
    pdf.xref_set_key(field, "V", f"({AWB})")
    if stale:
        pdf.xref_set_key(pdf.pdf_catalog(), "AcroForm/NeedAppearances", "true")
    else:
        pdf.xref_set_key(field, "AP", "null")
    assert AWB in texts(render(renderer, pdf.tobytes())[0].pages[0])


def test_active_content_is_dropped(renderer):
    pdf = document("Invoice")
    page = pdf[0]
    script = "<</S/JavaScript/JS(app.alert('payload'))>>"
    pdf.xref_set_key(pdf.pdf_catalog(), "OpenAction", script)
    pdf.xref_set_key(page.xref, "AA", f"<</O{script}>>")
    pdf.embfile_add("tool.exe", b"payload")
    page.add_file_annot((300, 300), b"payload", "tool.exe")
    page.insert_link({"kind": pymupdf.LINK_URI, "from": pymupdf.Rect(0, 0, 99, 99), "uri": "payload:"})
    image = page.insert_image((0, 0, 20, 20), stream=encoded(scan(dpi=10), "PNG"))
    pdf.xref_set_key(image, "AF", "[<</Type/Filespec/F(payload)>>]")

    clean = render(renderer, pdf.tobytes())[1]
    assert b"payload" not in clean.tobytes(expand=255)


def test_a_layer_that_is_off_stays_off(renderer):
    assert texts(render(renderer, layered().tobytes())[0].pages[0]) == ["Always there", "Layer on"]


def test_an_owner_password_is_no_obstacle(renderer):
    data = document(AWB).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="owner", permissions=0)
    reading, clean = render(renderer, data)
    assert texts(reading.pages[0]) == [AWB]
    assert clean.metadata["encryption"] is None


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: re.sub(rb"startxref\s+\d+", b"startxref\n17", data),
        lambda data: b"Received: by the mail room\r\n" + data,
        lambda data: data + b"\0" * 5000,
        lambda data: data.rstrip().removesuffix(b"%%EOF"),
    ],
    ids=["bad xref", "preamble", "padding", "no end marker"],
)
def test_a_whole_but_untidy_file_opens(renderer, spoil):
    reading, _ = render(renderer, spoil(document("one", "two").tobytes()))
    assert [texts(page) for page in reading.pages] == [["one"], ["two"]]


def test_a_scan_needs_ocr_and_keeps_its_bytes(renderer):
    jpeg = encoded(scan(), "JPEG")
    pdf = document("Fax from the depot", "\x01\x02\x03\x04\x05")
    pdf[0].insert_image(pdf[0].rect, stream=jpeg, overlay=False)
    reading, clean = render(renderer, pdf.tobytes())

    assert [page.needs_ocr for page in reading.pages] == [True, True]
    assert texts(reading.pages[0]) == ["Fax from the depot"]
    assert clean.xref_stream_raw(clean[0].get_images()[0][0]) == jpeg


def test_the_same_file_gives_the_same_clean_copy(renderer):
    data = form(AWB).tobytes()
    assert render(renderer, data)[1].stream == render(renderer, data)[1].stream


def test_the_version_follows_the_limits_that_change_the_result():
    version = Renderer(Limits()).version
    assert re.fullmatch(r"[\w-]{1,20}", version)
    assert Renderer(Limits(seconds=5)).version == version != Renderer(Limits(pages=5)).version
