"""FedEx Ground's 15 and 22 digits, DHL's piece ids, and an IATA number with the airport between its parts."""

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.barcodes import CODE_128, GS1_128, PDF417, numbers_in
from awbflow.domain.formats import FEDEX_GROUND
from awbflow.domain.policy import Rules
from awbflow.domain.reading import BARCODE, Depth, Line
from awbflow.domain.reference_entries import reference_hash
from awbflow.domain.references import ListedReference
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from tests.support.readings import OURS, barcode, evidence, fours, spotted, text, verdict

GROUND, MASTER, DHL, PIECE = "987654312345672", "17648219371", "3318810025", "JD013036538172296379"
AT_GROUND = {"rules": Rules(formats=("fedex", "fedex-ground")), "listed": {OURS, GROUND}}
AT_IATA = {"rules": Rules(formats=("iata",)), "listed": {MASTER}}
AT_DHL = {"rules": Rules(formats=("dhl", "fedex")), "listed": {DHL}}
IN_22 = ["9611020987654312345672", "(9611020) 9876543 12345672", "9611 0209 8765 4312 3456 72"]
PIECES = ["(J) JD01 3036 5381 7229 6379", PIECE, f"J{PIECE}", "JJD0099999999", "JVGL0999999990"]


def test_grounds_check_digit():
    assert all(map(FEDEX_GROUND.passes, ["041441760228964", "568283610012000", "568283610012734", GROUND]))
    assert not FEDEX_GROUND.passes("568283610012732")


@pytest.mark.parametrize(
    ("symbology", "payload"),
    [(GS1_128, IN_22[0]), (CODE_128, IN_22[0]), (PDF417, f"[)>\x1e01\x1d0238017\x1d840\x1d019\x1d{GROUND}\x1dFDEG")],
)
def test_a_ground_barcode_gives_its_last_15_digits(symbology, payload):
    assert [found.number for found in numbers_in(symbology, payload)] == [GROUND]


@pytest.mark.parametrize("written", [*IN_22, GROUND, "9876543 12345672", "9876 5431 2345 672"])
def test_a_ground_number_files_where_it_is_listed_and_is_another_carriers_elsewhere(written):
    assert verdict([text(f"Tracking no.: {written}")], **AT_GROUND) == GROUND
    assert verdict([text(f"Tracking no.: {written}")]) == "other_carrier"


def test_a_ground_label_needs_no_caption():
    for line in text(IN_22[1]), Line(GROUND, (100, 400, 300, 450), BARCODE, look=GS1_128):
        assert verdict([line], **AT_GROUND) == GROUND
        assert verdict([line]) == "other_carrier"
    assert verdict([text("Invoice")], name=f"{IN_22[0]}.pdf", **AT_GROUND) == GROUND


def test_the_34_digits_of_a_later_ground_label_are_not_cut_to_22():
    assert [found.number for found in numbers_in(GS1_128, IN_22[0] + OURS)] == [OURS]
    assert verdict([barcode(OURS), text(f"9622 0019 0 (000 000 0000) 0 00 {fours(OURS)}")], **AT_GROUND) == OURS


@pytest.mark.parametrize(
    "written", ["176-SZX-48219371", "176 | SZX | 4821 9371", "176 SZX 4821-9371", "176SZX48219371", "176/SZX/48219371"]
)
def test_an_airport_may_stand_between_prefix_and_serial(written):
    assert verdict([text(written)], **AT_IATA) == MASTER
    assert verdict([text("Invoice")], name=f"{written.replace('/', '_')}.pdf", **AT_IATA) == MASTER
    assert verdict([text(written)]) == "other_carrier"


def test_each_part_may_have_a_box_of_its_own():
    assert verdict([text("4821 9371", 130), text("176", 50), text("SZX", 90)], **AT_IATA) == MASTER
    assert verdict([text("176", 50), text("PCS", 90), text("48219371", 130)], **AT_IATA) == "no_number"


@given(st.integers(0, 10**16 - 1), st.sampled_from([text, spotted]))
def test_a_piece_id_never_holds_back_its_waybill_or_passes_for_one(serial, write):
    digits = f"{serial:016}"
    piece = write(f"(J) JD01 {fours(digits[:12])} {digits[12:]}", y=300)
    assert verdict([barcode(DHL), piece], **AT_DHL) == DHL
    lookalikes = {f"01{digits[:8]}", digits[:12], digits[4:]}
    assert verdict([piece], rules=AT_DHL["rules"], listed=lookalikes, depth=Depth.WHOLE_PAGES) == "no_number"


@pytest.mark.parametrize("written", PIECES)
def test_a_piece_id_is_another_carriers_number_where_dhl_is_not_handled(written):
    assert verdict([text(written)]) == "other_carrier"
    assert verdict([text(f"DHL tracking no.: {written}")], **AT_DHL) == "no_number"
    assert verdict([text(f"AWB: {DHL}"), text(f"DHL tracking no.: {written}", y=300)], **AT_DHL) == DHL


@pytest.mark.parametrize("listed", [PIECE, f"J{PIECE}"])
def test_a_piece_goes_to_the_shipment_that_the_list_has_it_under_if_it_was_read_exactly(listed):
    listing = ListSnapshot({DHL}, references={reference_hash(listed): [ListedReference(DHL, "Piece ID", ())]})

    def filed(line):
        found = evidence([line], rules=AT_DHL["rules"], depth=Depth.WHOLE_PAGES)
        return [one.awb for one in recommend(found, listing).filings]

    assert filed(barcode(f"J{PIECE}")) == filed(text(PIECES[0])) == [DHL]
    assert filed(spotted(PIECES[0])) == []
