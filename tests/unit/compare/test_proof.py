import cv2
import numpy as np
import pytest

from awbflow_dedup.compare.types import Verdict
from tests.support.page_pairs import bilevel, blank, headed, photographed, scan, soiled, statement, typed

REPEATS = (Verdict.SAME, Verdict.BLANK)


def tick(canvas):
    canvas.lines([(341, 114, 343, 111), (343, 111, 347, 117)])


def strike(canvas):
    canvas.setLineWidth(0.5)
    canvas.line(44, 157, 190, 157)


def signature(canvas):
    canvas.bezier(60, 40, 90, 90, 70, 10, 140, 55)


def pale_stamp(canvas):
    canvas.setFillGray(0.92)
    canvas.setFont("Helvetica-Bold", 16)
    canvas.drawString(280, 170, "PAID")


def margin_note(canvas):
    canvas.drawString(200, 12, "2 short")


def highlight(canvas):
    canvas.setFillColorRGB(1, 1, 0, alpha=0.7)
    canvas.rect(42, 133, 140, 13, stroke=0, fill=1)


def blackout(canvas):
    canvas.rect(250, 20, 100, 55, fill=1)


@pytest.mark.parametrize(
    "effects",
    [(), (bilevel,), (np.rot90,), (np.rot90, np.rot90), (photographed,), (soiled,)],
    ids=["grey", "bilevel", "sideways", "upside down", "photo", "soiled"],
)
def test_a_scan_is_the_same_as_its_original(verdict, effects):
    assert verdict(scan(statement(), *effects), statement()) is Verdict.SAME


def test_two_scans_at_different_resolutions_are_the_same(verdict):
    assert verdict(scan(statement(), dpi=300, seed=1), scan(statement(), bilevel)) is Verdict.SAME


def test_a_top_line_with_a_time_in_it_is_compared_on_what_is_no_fax(verdict):
    one, other = (headed(f"Pickup 14:30 at dock 4, gross weight {kilos} kg") for kilos in (368, 388))
    assert verdict(scan(statement(), one), scan(statement(), other, seed=1)) not in REPEATS


@pytest.mark.parametrize(
    ("old", "new", "size", "style"),
    [
        ("      64.90", "-     64.90", 7, {"font": "Times-Roman"}),
        ("64.90", "64.90  -", 6, {}),
        ("1,368.50", "1,388.50", 8, {"grey": 0.85}),
        ("6", "8", 4, {}),
        ("Payable in USD only", "Payable in CAD only", 6, {}),
        ("Weights are in kg net", "Weights are in lb net", 6, {}),
    ],
    ids=["minus before", "minus after", "pale", "lone digit", "currency", "unit"],
)
def test_a_slight_change_of_meaning_is_never_lost(verdict, old, new, size, style):
    assert verdict(scan(typed(new, size, **style), seed=1), typed(old, size, **style)) not in REPEATS


@pytest.mark.parametrize(
    ("old", "new", "size", "font", "at", "seed"),
    [
        ("1,354.50", "1,364.50", 5, "Helvetica-Bold", (240.501, 170.649), 80),
        ("1,354.50", "1,364.50", 5, "Helvetica-Bold", (240.205, 170.811), 100),
        ("Goods are held for 6 days only", "Goods are held for 8 days only", 6, "Helvetica", (240.389, 170.426), 110),
    ],
)
def test_a_tiny_digit_that_a_reader_gets_wrong_is_never_lost(verdict, old, new, size, font, at, seed):
    amended = scan(typed(new, size, font, at=at), bilevel, seed=seed)
    assert verdict(amended, typed(old, size, font, at=at)) not in REPEATS


def test_a_figure_in_a_sideways_line_is_never_lost(verdict):
    old, new = (typed(figure, 5, at=(400, 170), turn=90) for figure in ("1,368.50", "1,388.50"))
    assert verdict(scan(new, dpi=150, seed=1), scan(old, dpi=150, seed=2)) not in REPEATS


@pytest.mark.parametrize("x", [28, 300, 344], ids=["before a line", "alone", "in a tick box"])
def test_a_dot_is_no_dust(verdict, x):
    dotted = statement(extra=lambda canvas: canvas.circle(x, 114, 0.7, stroke=0, fill=1))
    assert verdict(scan(dotted), statement()) not in REPEATS


def test_single_black_pixels_are_no_change(verdict):
    def peppered(pixels):
        pixels[620:800:40, 100:1000:90] = 0
        return pixels

    assert verdict(scan(statement(), bilevel, peppered), statement()) is Verdict.SAME


@pytest.mark.parametrize("effects", [(), (bilevel,)], ids=["grey", "bilevel"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("35 boxes", "85 boxes"),
        ("88.75", "88.76"),
        ("19.06", "19.86"),
        ("10 boxes", "70 boxes"),
        ("41.20", "4.120"),
        ("1,250", "1.250"),
        (":  64.90", ": -64.90"),
        ("64.90", "64.9"),
        ("USD", "USO"),
        ("Harrowgate", "Harrowgale"),
    ],
)
def test_one_character_of_small_type_is_never_lost(verdict, effects, old, new):
    original = statement(size=7)
    assert verdict(scan(statement(old, new, size=7), *effects, dpi=300), original) not in REPEATS


@pytest.mark.parametrize("effects", [(), (bilevel,)], ids=["grey", "bilevel"])
def test_the_same_small_type_unchanged_is_proved(verdict, effects):
    assert verdict(scan(statement(size=7), *effects, dpi=300), statement(size=7)) is Verdict.SAME


def test_a_changed_figure_is_read_on_a_photo_taken_sideways(verdict):
    assert verdict(scan(statement("35 boxes", "85 boxes"), photographed, np.rot90), statement()) is Verdict.OTHER_TEXT


@pytest.mark.parametrize("mark", [tick, strike, signature, pale_stamp, margin_note, highlight, blackout])
def test_an_added_mark_is_never_lost(verdict, mark):
    assert verdict(scan(statement(extra=mark)), scan(statement(), seed=1)) not in REPEATS
    assert verdict(statement(extra=mark), scan(statement())) not in REPEATS


def test_a_signature_on_either_page_is_a_change(verdict):
    signed, unsigned = scan(statement(extra=signature)), statement()
    assert verdict(signed, unsigned) is verdict(unsigned, signed) is Verdict.OTHER_MARKS


def test_copies_too_blurred_to_read_prove_nothing(verdict):
    def blur(pixels):
        return cv2.GaussianBlur(pixels, (0, 0), 2.2)

    assert verdict(scan(statement(size=7), blur), scan(statement(size=7), blur, seed=1)) is Verdict.ILLEGIBLE


def test_a_page_that_is_cut_off_proves_nothing(verdict):
    assert verdict(statement(), scan(statement(), lambda pixels: pixels[:520])) is Verdict.OBSCURED


def test_a_page_printed_again_a_little_to_one_side_is_the_same(verdict):
    assert verdict(statement(shift=3.3), statement()) is Verdict.SAME


def test_born_digital_pages_may_not_differ_by_the_palest_mark_or_by_colour(verdict):
    def ghost(canvas):
        canvas.setFillGray(0.98)
        canvas.drawString(280, 170, "void")

    def figure(*colour):
        return lambda canvas: (canvas.setFillColorRGB(*colour), canvas.drawString(280, 170, "120.00"))

    assert verdict(statement(extra=ghost), statement()).is_change
    assert verdict(statement(extra=figure(0.6, 0, 0)), statement(extra=figure(0.18, 0.18, 0.18))).is_change


def test_a_blank_scan_is_blank_unless_it_has_a_pale_note(verdict):
    def pencil(pixels):
        return cv2.putText(pixels, "2 short", (300, 300), cv2.FONT_HERSHEY_SIMPLEX, 1, 222, 2)

    assert verdict(scan(blank(), soiled), blank()) is Verdict.BLANK
    assert verdict(scan(blank(), pencil), blank()) not in REPEATS
