"""Which unlisted numbers the archive is asked about."""

import pytest

from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import TESSERACT, Depth, Doubt
from awbflow_match.listing import Listing
from awbflow_match.rules import recommend
from awbflow_match.vouching import question
from tests.unit.match.pages import (
    GAP,
    LISTED,
    OURS,
    STRANGER,
    barcode,
    evidence,
    number,
    reread,
    spotted,
    text,
    wrong,
)

CAPTIONED = f"AWB {STRANGER}"
SCAN = spotted(CAPTIONED)
SLIPPED = spotted(f"AWB {wrong(STRANGER, 3)}", doubts=(Doubt(7, 0.4, STRANGER[3]),))


def read(*pages, **more):
    return evidence(*pages, depth=Depth.WHOLE_PAGES, **more)


@pytest.mark.parametrize(
    "seen",
    [
        read([text(CAPTIONED)]),
        read([barcode(STRANGER)]),
        read([SCAN, reread(SCAN, STRANGER)]),
        read([SCAN, reread(SCAN, STRANGER, TESSERACT)]),
        read([SCAN], name=f"{STRANGER}.pdf"),
    ],
    ids=["text", "barcode", "two readers", "two other readers", "a reader and the name"],
)
def test_a_number_read_beyond_doubt_is_asked_about(seen):
    assert question(seen, Listing(LISTED)) == STRANGER


@pytest.mark.parametrize(
    "seen",
    [
        read([text(STRANGER)]),
        read([text(GAP)]),
        read([text("Invoice")], name=f"AWB {STRANGER}.pdf"),
        read([SLIPPED, reread(SLIPPED, STRANGER)]),
        read([SLIPPED, *(reread(SLIPPED, STRANGER, look=look) for look in "ab")]),
        read([text(CAPTIONED), text(number(98657878886), y=500)]),
    ],
    ids=["bare", "bare among serials", "name alone", "repair", "one reader twice", "a bare neighbour"],
)
def test_a_weaker_one_is_not_though_it_is_held_as_unlisted(seen):
    assert (recommend(seen, Listing(LISTED)).reason, question(seen, Listing(LISTED))) == ("not_listed", None)


@pytest.mark.parametrize(
    "seen",
    [
        read([text(f"AWB {OURS}")]),
        read([SCAN]),
        read([text(f"AWB {wrong(STRANGER, 11)}")]),
        read([text(CAPTIONED)], [text(f"AWB {GAP}")]),
        read([text(CAPTIONED)], [spotted(f"AWB {GAP}")]),
        read([text(CAPTIONED)], shortfall=Reason.TIME_LIMIT),
        evidence([text(CAPTIONED)], [], depth=Depth.TEXT),
    ],
    ids=["listed", "one read", "check digit", "rival", "unconfirmed rival", "unfinished", "a page still to read"],
)
def test_nor_is_one_with_any_other_objection(seen):
    assert question(seen, Listing(LISTED)) is None
