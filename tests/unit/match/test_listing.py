"""Numbers in grace, and entries that fail their check digit: both are for exact reads only."""

import pytest

from awbflow.domain.reading import PPOCR, TESSERACT, Depth, Doubt
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.explanation import Verdict, explain
from awbflow_match.rules.recommend import Assessment
from tests.support.readings import OTHER, OURS, barcode, evidence, finally_, scan, text, wrong

BAD, WORSE = wrong(OURS, 3), wrong(OURS, 6)
MENDS, MENDS_WORSE = Doubt(3, 0.6, OURS[3]), Doubt(6, 0.6, OURS[6])
GRACE = ListSnapshot({OTHER}, in_grace={OURS})


REPAIRED = scan(BAD, (BAD, PPOCR, MENDS), (WORSE, TESSERACT, MENDS_WORSE))


def outcome(page, listing=GRACE):
    found = Assessment(evidence(page, depth=Depth.WHOLE_PAGES), listing).outcome()
    return found.reason or found.filings[0].awb


@pytest.mark.parametrize(
    "page",
    [
        [text(f"AWB {OURS}")],
        [barcode(OURS)],
        scan(OURS, (OURS, PPOCR)),
        [*REPAIRED, *scan(OURS, (OURS, PPOCR), y=500)],
    ],
)
def test_an_exact_read_matches_a_number_in_grace(page):
    assert outcome(page) == OURS


@pytest.mark.parametrize("page", [REPAIRED, [*REPAIRED, *scan(OURS, y=500)]])
def test_a_repair_does_not_even_to_confirm_a_lone_reading(page):
    assert (outcome(page, ListSnapshot({OURS})), outcome(page)) == (OURS, "not_listed")
    assert explain(evidence(page, depth=Depth.WHOLE_PAGES), GRACE)[0].verdict is Verdict.REMOVED


def test_a_number_in_grace_is_still_a_rival():
    page = [text(f"AWB {OTHER}"), text(OURS, y=500)]
    assert (outcome(page, ListSnapshot({OTHER})), outcome(page)) == (OTHER, "several_numbers")
    assert outcome([text(f"AWB {OTHER}", y=500), *REPAIRED]) == "several_numbers"


def test_an_entry_that_fails_its_check_matches_only_what_was_read_as_it_stands():
    assert finally_([text(f"AWB {BAD}")], listed={BAD}) == finally_(scan(BAD, (BAD, PPOCR)), listed={BAD}) == BAD
    assert finally_(scan(BAD), listed={BAD}) == "unconfirmed_number"
    near, doubt = wrong(BAD, 8), Doubt(8, 0.6, BAD[8])
    assert finally_(scan(near, (near, PPOCR, doubt), (near, TESSERACT, doubt)), listed={BAD}) == "unreadable_number"


def test_such_an_entry_is_not_repaired_into_its_valid_neighbour():
    page = scan(BAD, (BAD, PPOCR, MENDS), (BAD, TESSERACT, MENDS))
    assert finally_(page, listed={BAD, OURS}) == "readings_disagree"
