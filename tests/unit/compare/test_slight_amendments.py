"""Changes that leave the words, or the grey print, nearly as they were."""

import cv2
import numpy as np
import pytest

from awbflow_dedup.compare.types import Verdict
from tests.support.page_pairs import bilevel, blank, scan, statement, typed

REPEATS = (Verdict.SAME, Verdict.BLANK)
BLACK, WHITE, RED, GREEN = (0, 0, 0), (1, 1, 1), (0.85, 0.05, 0.05), (0, 0.48, 0.1)  # the last two are of one tone


def shaded(colour, alpha, area=(36, 150, 340, 50)):
    def extra(canvas):
        canvas.setFillColorRGB(*colour, alpha=alpha)
        canvas.rect(*area, stroke=0, fill=1)

    return statement(extra=extra)


def charge(amount, ink=BLACK, ground=WHITE, font="Helvetica", area=(50, 45, 200, 18)):
    def extra(canvas):
        canvas.setFillColorRGB(*ground)
        canvas.rect(*area, stroke=0, fill=1)
        canvas.setFillColorRGB(*ink)
        canvas.setFont(font, 10)
        canvas.drawString(60, 50, f"Freight charge {amount}")

    return statement(extra=extra)


def pencilled(y):
    def extra(canvas):
        canvas.setStrokeColorRGB(0, 0, 0, alpha=0.35)
        canvas.setLineWidth(0.4)
        canvas.line(130, y, 170, y)

    return statement(extra=extra)


def grey(tone):
    return tone, tone, tone


EDGE_TO_EDGE = 0, 0, 420, 80
IN_GREY = {
    "rows shaded": (statement(), shaded(BLACK, 0.15)),
    "shading removed": (shaded(BLACK, 0.15), statement()),
    "shading deepened": (shaded(BLACK, 0.1), shaded(BLACK, 0.25)),
    "half the page tinted": (statement(), shaded(BLACK, 0.06, (0, 0, 420, 160))),
    "pale figure": (charge("385.00", grey(0.9)), charge("886.00", grey(0.9))),
    "grey on a band": (charge("385.00", grey(0.45), grey(0.3)), charge("386.00", grey(0.45), grey(0.3))),
    "band from edge to edge": tuple(charge(sum_, WHITE, grey(0.3), area=EDGE_TO_EDGE) for sum_ in ("930.00", "980.00")),
    "greyed out": (charge("385.00"), charge("385.00", grey(0.35))),
    "pencil strike": (statement(), pencilled(140)),
    "pencil underline": (statement(), pencilled(135)),
    "b for an h": (typed("Send the hand saw", 6, "Times-Bold"), typed("Send the band saw", 6, "Times-Bold")),
}
IN_COLOUR = {
    "line turned blue": (charge("385.00"), charge("385.00", (0, 0, 0.8))),
    "green turned red": (charge("385.00", GREEN), charge("385.00", RED)),
    "other tint": (shaded(GREEN, 0.15), shaded(RED, 0.15)),
    "other paper": (statement(), shaded((1, 1, 0), 0.2, (0, 0, 420, 300))),
    "yellow figure": (charge("385.00", (1, 1, 0)), charge("386.00", (1, 1, 0))),
    "red on green": (charge("385.00", RED, GREEN), charge("386.00", RED, GREEN)),
}


@pytest.mark.parametrize("name", [*IN_GREY, *IN_COLOUR])
def test_a_change_that_a_person_can_see_is_never_lost(verdict, name):
    original, amended = (IN_GREY | IN_COLOUR)[name]
    in_colour = name in IN_COLOUR
    assert verdict(scan(amended, in_colour=in_colour), scan(original, in_colour=in_colour, seed=1)) not in REPEATS


@pytest.mark.parametrize("original", [shaded(BLACK, 0.15), shaded(RED, 0.15), charge("385.00", RED)], ids=range(3))
def test_the_same_shading_or_colour_is_no_change(verdict, original):
    assert verdict(scan(original, in_colour=True), original) is Verdict.SAME


def test_a_scan_that_cannot_show_the_originals_colour_or_shading_proves_nothing(verdict):
    assert verdict(scan(charge("385.00", RED)), charge("385.00", RED)) not in REPEATS
    assert verdict(scan(shaded(BLACK, 0.15), bilevel), shaded(BLACK, 0.15)) not in REPEATS


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("Goods will fail", "Goods will fall", 7),
        ("Ship to Bolton", "Ship to Botton", 7),
        ("No, ship today", "No. ship today", 8),
        ("Total 12.50", "Total 12,50", 7),
        ("Weight 12 50", "Weight 12.50", 6),
    ],
)
def test_the_rounding_of_a_black_and_white_scan_hides_no_letter_or_point(verdict, old, new, size):
    assert verdict(scan(typed(new, size), bilevel), typed(old, size)) not in REPEATS


def test_small_bold_type_that_a_black_and_white_scan_clogs_proves_nothing(verdict):
    original = typed("Deliver if the goods fail the test", 6.5, "Helvetica-Bold", at=(60, 50))
    assert verdict(scan(original, bilevel), original) is Verdict.ILLEGIBLE


def heavy(pixels):
    return np.where(pixels > 180, 255, 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("old", "new", "size", "dpi"), [("fail", "fall", 9, 200), ("fail", "fall", 6.5, 300), ("fall", "fail", 7, 300)]
)
def test_a_heavy_black_and_white_scan_hides_no_bold_i(verdict, old, new, size, dpi):
    original, amended = (typed(f"Goods {word} the test", size, "Helvetica-Bold") for word in (old, new))
    assert verdict(scan(amended, heavy, dpi=dpi), original) not in REPEATS


def test_small_type_that_a_black_and_white_scan_keeps_open_is_proved(verdict):
    original = typed("Deliver if the goods fail the test", 7.5, "Courier-Bold", at=(60, 50))
    assert verdict(scan(original, bilevel, dpi=300), original) is Verdict.SAME


def test_round_stickers_are_no_punched_holes(verdict):
    def stickers(canvas):
        for y in 222, 188:
            canvas.circle(18, y, 8, stroke=0, fill=1)

    assert verdict(scan(statement(extra=stickers)), statement()) not in REPEATS


def test_a_line_from_edge_to_edge_that_strikes_out_a_row_is_no_streak(verdict):
    def struck(pixels):
        row = 400 + int(np.argmin(cv2.blur(pixels[400:460, 130:500], (1, 9)).mean(axis=1)))
        pixels[row] = 0
        return pixels

    assert verdict(scan(statement(), struck), statement()) not in REPEATS


def test_a_tinted_sheet_is_not_blank(verdict):
    def tinted(pixels):
        pixels[200:600, 200:900] -= 30
        return pixels

    assert verdict(scan(blank(), tinted), blank()) not in REPEATS
