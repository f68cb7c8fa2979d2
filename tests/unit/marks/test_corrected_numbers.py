from dataclasses import replace
from random import Random

import pymupdf
import pytest

from awbflow.domain.decisions import Source
from awbflow.domain.policy import Rules
from awbflow_match.extract.observe import observe
from benchmarks.paper import pen
from tests.support.office_scanner import through
from tests.support.readings import OTHER, OURS, barcode, readings, text

AWB = "986578788855"
BLUE = (0.1, 0.15, 0.55)


def invoice(*draws, rotation=0):
    """The digits stand from 120 to 207 across, and from 91.5 to 100 down."""
    pdf = pymupdf.open()
    page = pdf.new_page(width=420, height=300)
    page.insert_text((20, 40), "Fresh cut flowers, keep cool and upright", fontsize=11)
    page.insert_text((68, 100), "AWB No:", fontsize=12)
    page.insert_text((120, 100), "9865 7878 8855", fontsize=12)
    for draw in draws:
        draw(page)
    page.set_rotation(rotation)
    return pdf


def line(*points):
    return lambda page: page.draw_polyline(points, color=BLUE, width=0.8, closePath=False)


def by_hand(text, x, baseline):
    return lambda page: [line(*one.points)(page) for one in pen.digits(text, x, baseline, 14, Random(1))]


def is_corrected(evidence):
    """Whether all that was seen of the number is marked so. A strike may spoil a digit or two."""
    (marked,) = {seen.is_corrected for seen in evidence.observations if seen.box and seen.value[:2] == AWB[:2]}
    return marked


CORRECTIONS = {
    "ruled through": [line((118, 96), (209, 96))],
    "with its caption": [line((66, 96), (209, 95.5))],
    "slanted": [line((117, 101), (210, 90))],
    "slanted towards a rule": [line((117, 101), (210, 90)), line((20, 106), (400, 106))],
    "its last digits": [line((179, 97), (209, 94.5))],
    "crossed": [line((117, 101), (210, 91)), line((117, 91), (210, 101))],
    "digits above": [by_hand("4063", 175, 87)],
    "digits below": [by_hand("4063", 175, 120)],
}
HARMLESS = {
    "underlined": [line((120, 101), (207, 101))],
    "on a rule": [line((20, 99), (400, 99))],
    "crossed by a long rule": [line((20, 96), (400, 96))],
    "crossed by a box's edge": [lambda page: page.draw_rect((112, 96, 215, 130), width=0.8)],
    "highlighted": [lambda page: page.draw_rect((118, 89, 209, 103), color=None, fill=(1, 1, 0), overlay=False)],
    "ringed": [lambda page: page.draw_oval((113, 82, 216, 110), color=BLUE)],
    "ticked": [line((210, 96), (213, 100), (221, 89))],
    "printed digits above": [lambda page: page.insert_text((150, 86), "40635", fontsize=18)],
    "the next field filled in by hand": [line((20, 105), (400, 105)), by_hand("4063", 175, 123)],
}


@pytest.mark.parametrize("device", ["digital", "grey", "bilevel"])
@pytest.mark.parametrize("how", [*CORRECTIONS, *HARMLESS])
def test_a_strike_or_digits_by_hand_correct_a_number_and_nothing_else_does(look, how, device):
    pdf = through(device, invoice(*(CORRECTIONS | HARMLESS)[how]))
    assert is_corrected(look(pdf)) == (how in CORRECTIONS)


def test_a_strike_is_seen_on_a_fax_that_came_upside_down(look):
    assert is_corrected(look(through("fax", invoice(*CORRECTIONS["ruled through"]), turn=180)))


ZIGZAG = [(120 + 6 * at, 96 + 6 * (-1) ** at) for at in range(15)]


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    "draw",
    [
        lambda page: page.add_strikeout_annot(pymupdf.Rect(20, 88, 400, 103)),
        lambda page: page.add_ink_annot([[(118, 97), (160, 95), (209, 96)]]),
        lambda page: page.insert_text((120, 100), "-" * 22, fontsize=12),
        lambda page: page.draw_rect((120, 95.5, 207, 96.2), color=None, fill=0),
        line(*ZIGZAG),
        line((199, 102), (208, 89)),
    ],
    ids=["strike-out", "ink", "typed dashes", "a word processor's", "scribble", "one digit slashed"],
)
def test_a_born_digital_number_is_struck_in_many_ways(look, draw, rotation):
    assert is_corrected(look(invoice(draw, rotation=rotation)))


@pytest.mark.parametrize("device", ["digital", "grey"])
@pytest.mark.parametrize("is_struck", [True, False])
def test_a_black_line_strikes_white_digits_on_black(look, device, is_struck):
    pdf = pymupdf.open()
    page = pdf.new_page(width=420, height=300)
    page.insert_text((68, 100), "AWB No:", fontsize=12)
    page.draw_rect((116, 88, 212, 104), fill=(0, 0, 0))
    page.insert_text((120, 100), "9865 7878 8855", fontsize=12, color=(1, 1, 1))
    if is_struck:
        page.draw_line((118, 96), (209, 96), width=0.8)
    assert is_corrected(look(through(device, pdf))) == is_struck


def test_the_number_on_the_next_line_is_not_corrected_too(look):
    pdf = invoice(
        *CORRECTIONS["ruled through"], lambda page: page.insert_text((120, 87), "7946 2763 9561", fontsize=12)
    )
    assert {seen.value: seen.is_corrected for seen in look(pdf).observations} == {AWB: True, "794627639561": False}


def test_a_labels_barcode_is_corrected_with_its_printed_number():
    printed = text(f"TRK# {OURS}")
    (reading,) = readings([printed, barcode(OURS), barcode(OTHER, y=500)])
    struck = replace(reading, pages=(replace(reading.pages[0], corrected=(printed.box,)),))
    marked = [
        (seen.source, seen.value) for seen in observe("a.pdf", [struck], Rules()).observations if seen.is_corrected
    ]
    assert sorted(marked) == [(Source.BARCODE, OURS), (Source.TEXT, OURS)]
