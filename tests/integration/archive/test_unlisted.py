"""Which unlisted numbers the archive is asked about."""

import pytest

from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import TESSERACT, Depth, Doubt
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from awbflow_match.rules.unlisted import numbers_to_ask, second_read
from tests.support.readings import GAP, LISTED, OURS, STRANGER, barcode, evidence, number, reread, spotted, text, wrong

CAPTIONED = f"AWB {STRANGER}"
TYPED, SCAN = text(CAPTIONED), spotted(CAPTIONED)
SLIPPED = spotted(f"AWB {wrong(STRANGER, 3)}", doubts=(Doubt(7, 0.4, STRANGER[3]),))


def read(*pages, **more):
    return evidence(*pages, depth=Depth.WHOLE_PAGES, **more)


@pytest.mark.parametrize(
    "seen",
    [
        read([TYPED, reread(TYPED, STRANGER)]),
        read([TYPED, barcode(STRANGER)]),
        read([SCAN, reread(SCAN, STRANGER)]),
        read([SCAN, reread(SCAN, STRANGER, TESSERACT)]),
        read([SCAN], name=f"{STRANGER}.pdf"),
    ],
    ids=["text and pixels", "text and barcode", "two readers", "two other readers", "a reader and the name"],
)
def test_a_number_that_two_readers_give_is_asked_about(seen):
    assert numbers_to_ask(seen, ListSnapshot(LISTED)) == [STRANGER]


@pytest.mark.parametrize(
    "seen",
    [
        read([TYPED]),
        read([barcode(STRANGER)]),
        read([text(STRANGER)]),
        read([text(GAP)]),
        read([text("Invoice")], name=f"AWB {STRANGER}.pdf"),
        read([SLIPPED, reread(SLIPPED, STRANGER)]),
        read([SLIPPED, *(reread(SLIPPED, STRANGER, look=look) for look in "ab")]),
        read([text(CAPTIONED), text(number(98657878886), y=500)]),
    ],
    ids=["text", "barcode", "bare", "bare among serials", "name alone", "repair", "one reader twice", "a neighbour"],
)
def test_a_weaker_one_is_not_though_it_is_held_as_unlisted(seen):
    assert (recommend(seen, ListSnapshot(LISTED)).reason, numbers_to_ask(seen, ListSnapshot(LISTED))) == (
        "not_listed",
        [],
    )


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
    assert numbers_to_ask(seen, ListSnapshot(LISTED)) == []


def test_a_number_that_only_the_text_gives_is_read_from_the_pixels_once():
    (end,) = second_read(evidence([TYPED]), ListSnapshot(LISTED)).loose_ends
    assert (end.page, end.box[2]) == (1, TYPED.box[2])
    assert second_read(evidence([TYPED], depth=Depth.LOOSE_ENDS), ListSnapshot(LISTED)) is None
