"""However a second shipment's number is set, its pages are not filed under the first."""

import random

import pytest

from awbflow.domain.decisions import Filing
from awbflow.domain.reading import Depth, Hidden
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.explanation import Verdict, explain
from tests.support.readings import (
    GAP,
    LISTED,
    OTHER,
    OURS,
    STRANGER,
    evidence,
    finally_,
    fours,
    number,
    reread,
    spotted,
    step,
    text,
    verdict,
)

FIRST = [text(f"AWB: {OURS}")]
NEIGHBOURS = ["1", "12", "2026", "20260103", "1/2", "12.5 kg", "1,234.00", "03.01.2026", "10:30", "INV-2026-001", "CA"]


def rows(*lines, pitch=12):
    return [text(line, y=100 + pitch * at) for at, line in enumerate(lines)]


def test_a_listed_number_keeps_its_page_from_another_shipment_whatever_is_beside_it():
    chance = random.Random(3)
    for _ in range(1500):
        second = number(chance.randrange(10**10, 10**11))
        written = fours(second).replace(" ", chance.choice(["", " ", "-", "   ", " / ", "·", ". "]))
        before, after = (chance.choice(NEIGHBOURS) for _ in range(2))
        line = before + chance.choice(" ,/-._") + written + chance.choice(" ,/-._") + after
        assert Filing(OURS, (1, 2)) not in step(FIRST, [text(line)], listed={OURS, second}).filings, line


@pytest.mark.parametrize("gap", ["\u2002", "\u200a", "\u200e", "\ufeff", "\u2015", "\u30fc", "  -  "])
def test_any_space_or_dash_divides_groups(gap):
    assert verdict([text(fours(OURS).replace(" ", gap))]) == OURS


@pytest.mark.parametrize("zero", [0x966, 0xE50, 0x1D7CE])
def test_any_scripts_digits_are_read(zero):
    assert verdict([text("".join(chr(zero + int(digit)) for digit in OURS))]) == OURS


@pytest.mark.parametrize("after", ["/03.01.2026", ",3/1/2026", " 10:30", " 1,234.00", " 100%", " 1件", " 2 шт"])
def test_what_follows_a_number_is_not_part_of_it(after):
    assert verdict([text(f"AWB no. & date: {fours(OURS)}{after}")]) == OURS


@pytest.mark.parametrize("after", [" - {} kg", ", {} January", " / {} pcs"])
def test_a_weight_or_a_day_is_not_the_next_numbers_ending(after):
    assert verdict([text(f"AWB {OURS}{after.format(GAP[-2:])}")]) == OURS


@pytest.mark.parametrize("second", [OTHER, STRANGER])
@pytest.mark.parametrize("gap", ["/", "-", "_", " + ", ""])
@pytest.mark.parametrize("spell", [str, fours])
def test_two_numbers_under_one_caption_are_two(second, gap, spell):
    for pair in ((OURS, second), (second, OURS)):
        line = text("AWB: " + gap.join(map(spell, pair)))
        assert verdict(FIRST, [line]) in ("several_numbers", "unreadable_number")


@pytest.mark.parametrize(
    "page",
    [
        rows(f"AWB no. & date: {STRANGER}"),
        rows(f"\uff21\uff37\uff22\uff1a{STRANGER}"),
        rows(f"AWBs: 1) {OURS} 2) {STRANGER}"),
        rows("Tracking", "Number", STRANGER, pitch=13),
        rows("The goods were sent to you today under air waybill number", f"{STRANGER} and arrive on Monday."),
        rows(f"Air waybill numbers: {OURS},", STRANGER),
        [text("Invoice no.", 20), text("AWB no.", 90), text("12345", 20, 114), text(STRANGER, 90, 114)],
    ],
)
def test_a_caption_reaches_an_unlisted_number(page):
    assert verdict(FIRST, page) in ("not_listed", "several_numbers")


def in_pieces(value):
    one, two, three = fours(value).split()
    return [
        rows(f"AWB: {one} {two} {three}/2"),
        rows("AWB: |" + "|".join(value) + "|"),
        rows(f"AWB: {one} {two}", three, pitch=28),
        rows(f"AWB: {one} {two} {three[:2]}", three[2:]),
        rows("AWB:", one, two, three),
        [text("AWB:", 50), *(text(group, 100 + 60 * at) for at, group in enumerate((one, two, three)))],
        [text("AWB:", 50), *(text(digit, 100 + 40 * at) for at, digit in enumerate(value))],
    ]


@pytest.mark.parametrize("value", [OTHER, STRANGER])
@pytest.mark.parametrize("layout", range(len(in_pieces(OURS))))
def test_a_number_in_pieces_holds_another_shipments_file_and_never_wins(layout, value):
    assert verdict(FIRST, in_pieces(value)[layout]) == "unreadable_number"
    assert verdict(FIRST, in_pieces(OURS)[layout]) == OURS
    assert verdict(in_pieces(OURS)[layout]) != OURS


def test_a_wrapped_number_may_follow_other_digits():
    assert verdict(FIRST, rows(f"Sent 3 January 2026 {OTHER[:4]}", fours(OTHER)[5:])) == "unreadable_number"


def test_a_table_of_figures_holds_nothing_back():
    chance = random.Random(4)
    cells = [text(str(chance.randrange(1000, 9999)), 40 * x, 130 + 12 * y) for x in range(12) for y in range(50)]
    assert verdict([*FIRST, *cells]) == OURS


def test_a_half_covered_number_holds_a_file_until_it_is_read():
    def page(value, hidden=Hidden.OBSCURED):
        return [spotted("APPROVED", y=300), text(value, hidden=hidden)]

    assert verdict(FIRST, page(OTHER)) == Depth.LOOSE_ENDS
    assert finally_(FIRST, page(OTHER)) == finally_(FIRST, page(GAP)) == "unreadable_number"
    assert finally_(FIRST, page(OURS)) == finally_(FIRST, page(OTHER, Hidden.NO_CONTRAST)) == OURS
    assert finally_(page(OURS)) == "unreadable_number"
    assert finally_(FIRST, [*page(OTHER), spotted(OURS), reread(spotted(OURS), OURS)]) == OURS
    explained = explain(evidence(FIRST, page(OTHER), depth=Depth.WHOLE_PAGES), ListSnapshot(LISTED))
    assert {one.value: one.verdict for one in explained}[OTHER] is Verdict.UNREADABLE


@pytest.mark.parametrize(
    ("own", "outcome"),
    [(f"AWB: {OURS}", OURS), (f"Please release AWB {OURS}", "only_mentioned"), (OURS, "only_mentioned")],
)
def test_a_number_in_a_sentence_yields_only_to_one_in_a_field(own, outcome):
    assert verdict([text(own), text(f"We refer to our shipment {OTHER} of last week.", y=300)]) == outcome
