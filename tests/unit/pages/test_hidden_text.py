import math

import pymupdf
import pytest
from PIL import Image

from awbflow.domain.reading import Hidden
from tests.support.pdf_drawing import AWB, content, document, encoded, read, scan, text, texts, type_3

LINE = f"AWB {AWB}"
SHOW = text(LINE)
BAR = "70 492 140 24 re f"
DIGIT = 6.672  # Helvetica's advance at 12 points


def hidden(page):
    return {line.text: line.hidden for line in page.lines if line.hidden}


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    ("drawn", "why"),
    [
        (f"1 g {SHOW}", Hidden.NO_CONTRAST),
        (f"0.98 g {SHOW}", Hidden.NO_CONTRAST),
        (f"0.1 0.1 0.4 rg {BAR} {SHOW}", Hidden.NO_CONTRAST),
        (f"{SHOW} 1 g {BAR}", Hidden.NO_CONTRAST),
        (f"{SHOW} {BAR}", Hidden.NO_CONTRAST),
        (f"{SHOW} 1 G 30 w 60 504 m 220 504 l S", Hidden.NO_CONTRAST),
        (f"{SHOW} 1 G 1.4 w " + " ".join(f"60 {y} m 220 {y} l S" for y in range(495, 515)), Hidden.NO_CONTRAST),
        (f"{SHOW} 1 g 40 480 m 400 480 l 40 600 l f", Hidden.NO_CONTRAST),
        (f"0 0 50 50 re W n {SHOW}", Hidden.NO_CONTRAST),
        (f"0 0 m 612 0 l 612 792 l W n {SHOW}", Hidden.NO_CONTRAST),
        (f"1 g {BAR} 0 g /Lighten gs {SHOW}", Hidden.NO_CONTRAST),
        (f"/Clear gs {SHOW}", Hidden.TRANSPARENT),
        (f"3 Tr {SHOW}", Hidden.INVISIBLE),
        (f"7 Tr {SHOW}", Hidden.NO_CONTRAST),
        (text(LINE, size=1), Hidden.MICROSCOPIC),
        (f"3 Tz {SHOW}", Hidden.MICROSCOPIC),
        (f"1 0 0 0.05 0 400 cm {SHOW}", Hidden.MICROSCOPIC),
        (text(LINE, x=700), Hidden.OFF_PAGE),
    ],
    ids=lambda value: value[:30],
)
def test_text_that_cannot_be_seen_is_hidden(renderer, drawn, why, rotation):
    pdf = content(drawn)
    pdf[0].set_rotation(rotation)
    page = read(renderer, pdf)
    assert (texts(page), hidden(page), page.needs_ocr) == (["Invoice"], {LINE: why}, False)


@pytest.mark.parametrize("rotation", [0, 270])
@pytest.mark.parametrize(
    "drawn",
    [
        f"{BAR} 1 g {SHOW}",
        f"0.6 g {SHOW}",
        f"{SHOW} /Multiply gs 1 1 0 rg {BAR}",
        f"{SHOW} /Half gs 1 1 0 rg {BAR}",
        f"{SHOW} /Half gs 0.5 g {text('COPY', y=480, size=70)}",
        f"0.8 g {text('COPY', y=480, size=70)} 0 g {SHOW}",
        f"{SHOW} 0.6 w 60 503 m 220 503 l S",
        f"2 Tr 0.3 w {SHOW}",
        f"{SHOW} {text(LINE, x=72.3)}",
        f"0.7 g {text(LINE, x=72.6, y=499.4)} 0 g {SHOW}",
        f"0.87 0.5 -0.5 0.87 400 -100 cm {SHOW}",
        text(LINE, size=4),
    ],
    ids=lambda value: value[:30],
)
def test_text_that_can_be_seen_is_one_visible_line(renderer, drawn, rotation):
    pdf = content(drawn)
    pdf[0].set_rotation(rotation)
    page = read(renderer, pdf)
    assert (texts(page).count(LINE), hidden(page), page.needs_ocr) == (1, {}, False)


@pytest.mark.parametrize("degrees", [2, 13, 30, 60, 129, 330])
def test_slanted_text_passes_the_pixel_test(renderer, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    page = read(renderer, content(f"{cos:f} {sin:f} {-sin:f} {cos:f} 300 400 cm {text(LINE, x=0, y=0)}"))
    assert (texts(page), page.needs_ocr) == (["Invoice", LINE], False)


def test_the_crop_box_hides_what_is_outside_it(renderer):
    pdf = content(SHOW)
    pdf[0].set_cropbox(pymupdf.Rect(0, 0, 612, 200))
    assert hidden(read(renderer, pdf)) == {LINE: Hidden.OFF_PAGE}


def test_a_number_outside_its_forms_box_is_hidden(renderer):
    pdf = document("Invoice")
    pdf[0].show_pdf_page(pymupdf.Rect(0, 400, 50, 450), content(SHOW), clip=pymupdf.Rect(0, 0, 50, 50))
    assert hidden(read(renderer, pdf)) == {LINE: Hidden.NO_CONTRAST}


def test_a_picture_covers_text(renderer):
    pdf = content(SHOW)
    pdf[0].insert_image((60, 270, 220, 300), stream=encoded(Image.new("L", (160, 30), 250), "PNG"))
    assert hidden(read(renderer, pdf)) == {LINE: Hidden.NO_CONTRAST}


def test_hidden_digits_never_join_visible_ones(renderer):
    page = read(renderer, content(f"BT /F 12 Tf 72 500 Td ({AWB[:8]}) Tj 1 g ({AWB[8:]}) Tj ET"))
    assert (texts(page), hidden(page)) == (["Invoice", AWB[:8]], {AWB[8:]: Hidden.NO_CONTRAST})


@pytest.mark.parametrize(("old", "new"), ["83", "38", "56"])
def test_an_overprinted_digit_takes_the_place_of_the_covered_one(renderer, old, new):
    left = 72 + 5 * DIGIT
    page = read(
        renderer, content(f"{text(f'47717{old}081230')} 1 g {left} 497 {DIGIT} 14 re f 0 g {text(new, x=left)}")
    )
    assert (texts(page), hidden(page)) == (["Invoice", f"47717{new}081230"], {old: Hidden.NO_CONTRAST})


def test_a_whole_number_is_covered_and_replaced(renderer):
    page = read(renderer, content(f"{text('986578788844')} 1 g {BAR} 0 g {text(AWB)}"))
    assert (texts(page), page.needs_ocr) == (["Invoice", AWB], False)
    assert list(hidden(page)) == ["986578788844"]


@pytest.mark.parametrize(
    "drawn",
    [
        f"1 g {SHOW} 0 g {text('Goods of no commercial value')}",
        f"{text('Goods of no commercial value')} 1 g {SHOW}",
        f"2 w 60 504 m 220 504 l S 1 g {SHOW}",
    ],
    ids=["under text", "over text", "over a rule"],
)
def test_other_ink_in_its_box_does_not_make_text_visible(renderer, drawn):
    page = read(renderer, content(drawn))
    assert not any(character.isdigit() for line in texts(page) for character in line)
    assert AWB in "".join(hidden(page))


@pytest.mark.parametrize(
    "drawn",
    [f"{SHOW} 1 g 70 492 140 12 re f", f"{text(AWB)} {text('477179081230')}", f"0.9 g {SHOW}"],
    ids=["half covered", "two at once", "faint"],
)
def test_what_pixels_cannot_settle_is_left_to_ocr(renderer, drawn):
    page = read(renderer, content(drawn))
    assert (texts(page), page.needs_ocr) == (["Invoice"], True)


def test_words_far_from_any_number_are_settled_by_drawing_order(renderer):
    drawn = f"{text('covered')} 1 g {BAR} {text('white', y=400)} 0 g 70 292 140 24 re f 1 g {text('reversed', y=300)}"
    page = read(renderer, content(drawn))
    assert (texts(page), list(hidden(page))) == (["Invoice", "reversed"], ["covered", "white"])


@pytest.mark.parametrize("beneath", [True, False])
def test_a_scans_own_text_is_its_ocr_layer(renderer, beneath):
    pdf = document("")
    pdf[0].insert_text((72, 100), LINE, render_mode=0 if beneath else 3)
    pdf[0].insert_image(pdf[0].rect, stream=encoded(scan(), "JPEG"), overlay=beneath)
    page = read(renderer, pdf)
    assert (texts(page), hidden(page), page.needs_ocr) == ([], {LINE: Hidden.OCR_LAYER}, True)


def test_a_number_typed_on_a_scan_waits_for_ocr(renderer):
    pdf = document("Fax from the depot")
    pdf[0].insert_text((72, 300), LINE)
    pdf[0].insert_image(pdf[0].rect, stream=encoded(scan(), "JPEG"), overlay=False)
    page = read(renderer, pdf)
    assert (texts(page), list(hidden(page)), page.needs_ocr) == (["Fax from the depot"], [LINE], True)


def test_text_on_pictured_stationery_is_confirmed(renderer):
    pdf = content(SHOW + " ".join(text("Terms and conditions of carriage apply", y=y) for y in range(100, 300, 20)))
    pdf[0].insert_image(pdf[0].rect, stream=encoded(Image.new("L", (85, 110), 235), "PNG"), overlay=False)
    assert LINE in texts(read(renderer, pdf))


@pytest.mark.parametrize(("colour", "visible"), [(0, True), (1, False)])
def test_a_type_3_font_is_judged_like_any_other(renderer, colour, visible):
    page = read(renderer, type_3(f"{colour} g BT /T 12 Tf 72 500 Td ({AWB}) Tj ET"))
    assert (AWB in texts(page), AWB in hidden(page), page.needs_ocr) == (visible, not visible, False)


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([(200, "8855"), (160, "7878"), (120, "9865")], ["9865 7878 8855"]),
        ([(120 + 20 * index, digit) for index, digit in enumerate(AWB)], [AWB]),
        ([(120 + 16 * index + index // 4 * 12, digit) for index, digit in enumerate(AWB)], ["9865 7878 8855"]),
        ([(120, "986578"), (120 + 6 * DIGIT, "788855")], [AWB]),
        ([(120, "9865"), (200, "7878"), (280, "8855")], ["9865", "7878", "8855"]),
        ([(120, AWB), (220, "12")], [AWB, "12"]),
    ],
    ids=["groups", "comb", "grouped comb", "touching", "table", "next cell"],
)
def test_pieces_join_by_where_they_stand(renderer, pieces, expected, rotation):
    pdf = content(" ".join(text(piece, x=x) for x, piece in pieces))
    pdf[0].set_rotation(rotation)
    assert texts(read(renderer, pdf)) == ["Invoice", *expected]
