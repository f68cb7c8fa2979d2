"""What is a number, and what is only part of something else."""

import pytest

from awbflow.domain.formats import FORMATS
from awbflow.domain.policy import Rules
from tests.support.readings import (
    NEXT,
    OTHER,
    OURS,
    STRANGER,
    evidence,
    finally_,
    fours,
    number,
    reread,
    spotted,
    text,
    verdict,
)

FOURS = fours(OURS)
EXAMPLES = {"fedex": "986578788855", "iata": "17612345675", "dhl": "3318810025", "ups": "1Z5R89390357567127"}


@pytest.mark.parametrize(
    "words",
    [
        OURS,
        f"AWB: {FOURS}.",
        f"AWB{OURS}",
        f"AWB-{OURS}",
        f"Ref No.{OURS}",
        f"#{FOURS.replace(' ', '-')}",
        FOURS.replace(" ", "\xa0"),
        f"2026 {OURS} 2026",
        f"{FOURS} 12 Jan 2026",
        f"{FOURS} 03/01/2026",
        f"400-{OURS}",
        f"400{OURS}",
        f"400-{FOURS}",
        f"({OURS})",
        " ".join(OURS),
        f"运单号{OURS}",
        "".join(chr(0xFF10 + int(digit)) for digit in OURS),
    ],
)
def test_a_number_is_found_however_it_is_written(words):
    assert verdict([text(words)]) == OURS


@pytest.mark.parametrize(
    "words",
    [
        f"1{OURS}",
        f"{OURS}00",
        f"J{OURS}uv",
        f"PO-{OURS}",
        f"{OURS}-01",
        f"0.{OURS}",
        f"{OURS},00",
        f"9400 {FOURS}",
        f"{FOURS} 0000",
        f"{FOURS} 12",
        f"BE68 {FOURS}",
        f"Tracking no: 9400 1000 {FOURS} 00",
        f"401{OURS}",
    ],
)
def test_part_of_a_longer_number_or_code_is_none(words):
    assert verdict([text(words)]) == "no_number"


@pytest.mark.parametrize("value", ["000000000000", "111111111111", number(1234567)])
def test_a_placeholder_is_no_number_even_if_listed(value):
    assert verdict([text(f"AWB: {value}")], listed={value}) == "no_number"


@pytest.mark.parametrize("words", [f"+{OURS}", f"{OURS[:4]}.{OURS[4:6]}.{OURS[6:10]}.{OURS[10:]}", f"79 46 {OURS[4:]}"])
def test_looking_like_something_else_counts_only_against_an_uncaptioned_run(words):
    assert (verdict([text(words)]), verdict([text(f"AWB no. {words}")])) == ("doubtful_number", OURS)


def test_a_time_stamp_files_nothing_on_a_page_or_in_a_name():
    stamp = number(20260103091)
    assert verdict([text(stamp)], listed={stamp}) == "doubtful_number"
    assert verdict([text("Invoice")], name=f"{stamp}.pdf", listed={stamp}) == "no_number"
    assert verdict([text("Invoice")], name=f"AWB {stamp}.pdf", listed={stamp}) == stamp


@pytest.mark.parametrize("gap", [" ", "/", ", "])
@pytest.mark.parametrize("spell", [str, fours])
def test_two_numbers_side_by_side_are_both_found(gap, spell):
    assert verdict([text(spell(OURS) + (gap if spell is str else " ") + spell(NEXT))]) == "several_numbers"


def test_the_carrier_prefix_makes_an_unlisted_number_a_rival():
    assert verdict([text(OURS), text(STRANGER, y=300)]) == OURS
    assert verdict([text(OURS), text(f"400-{STRANGER}", y=300)]) == "several_numbers"


def test_a_number_in_a_row_of_boxes_is_joined():
    assert verdict([text(digit, x=100 + 14 * at) for at, digit in enumerate(OURS)]) == OURS
    assert verdict([text(digit, x=100 + 60 * at) for at, digit in enumerate(OURS)]) == "no_number"


@pytest.mark.parametrize("name", [f"{OURS}.pdf", f"scan_{FOURS.replace(' ', '_')}_2.tif", f"INV{OURS} (1).pdf"])
def test_a_number_is_found_in_a_name(name):
    assert verdict([text("Invoice")], name=name) == OURS


@pytest.mark.parametrize("words", [f"AW8N0{OURS}", f"SHIPMENT{OURS}", "7946 2763 9S6I", "79462 763 9561", f"*{FOURS}*"])
def test_the_spotters_slips_do_not_stop_it_agreeing(words):
    line = spotted(words)
    assert verdict([line, reread(line, FOURS, start=max(0, len(words) - 14))]) == OURS


@pytest.mark.parametrize(("words", "start"), [(f"9400 1000 {FOURS} 00", 10), (f"J{OURS}UV", 1), (f"55512{OURS}", 5)])
def test_crops_that_cut_a_longer_number_confirm_nothing(words, start):
    line = spotted(words)
    box = (100 + 5 * start, 100, 100 + 5 * (start + (14 if " " in words else 12)), 110)
    crops = [type(line)(OURS, box, reader) for reader in ("ppocr", "tesseract")]
    assert finally_([line, *crops]) == "no_number"
    assert finally_(crops) == OURS


def test_a_letter_at_the_edge_of_a_crop_makes_no_code():
    line = spotted(f"AWB {OURS}")
    assert verdict([line, reread(line, f"B{OURS}", start=2)]) == OURS


@pytest.mark.parametrize(("name", "value"), EXAMPLES.items())
def test_each_format_has_one_right_check_digit(name, value):
    assert [digit for digit in "0123456789" if FORMATS[name].passes(value[:-1] + digit)] == [value[-1]]
    assert not FORMATS[name].passes(value[1:])


@pytest.mark.parametrize(
    ("name", "words"), [("iata", "176-1234 5675"), ("dhl", "33 1881 0025"), ("ups", "1Z 5R8 939 03 5756 7127")]
)
def test_another_format_counts_only_where_the_site_enables_it(name, words):
    page, listed = [text(f"Waybill {words} of 3 January")], {EXAMPLES[name]}
    assert verdict(page, listed=listed) in ("no_number", "other_carrier")
    for formats in ((name,), tuple(FORMATS)):
        assert verdict(page, listed=listed, rules=Rules(formats)) == EXAMPLES[name]


def test_a_page_crowded_with_numbers_is_for_a_person():
    page = [text(number(50_000_000_000 + 977 * at), y=at / 100) for at in range(2000)]
    assert verdict(page, name=f"{OURS}.pdf") == "too_many_numbers"


def test_a_number_on_every_page_of_a_long_file_is_not_a_crowd():
    assert len(evidence(*[[text(f"AWB {OTHER}")]] * 2000).observations) == 2000
    assert verdict(*[[text(f"AWB {OTHER}")]] * 2000) == OTHER
