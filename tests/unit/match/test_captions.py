"""Captions, and the kinds of page."""

import pytest

from awbflow.domain.policy import Rules
from awbflow.domain.reading import Depth, LooseEnd
from awbflow_match.extract.vocabulary import TERMS, Term
from tests.support.readings import (
    OURS,
    STRANGER,
    barcode,
    evidence,
    fours,
    number,
    reread,
    spotted,
    step,
    text,
    turned,
    verdict,
)

WINNER = text(f"AWB: {OURS}", y=700)


def caption_of(*lines, **more):
    return next(seen.caption for seen in evidence(lines, **more).observations if seen.value == STRANGER)


@pytest.mark.parametrize(
    "words",
    [
        "AWB",
        "A.W.B. No.:",
        "Air Waybill No. / Tracking No.:",
        "MAWB#",
        "TRK#",
        "Cargo Control Number",
        "ACI",
        "FedEx",
        "AWB: FedEx",
        "N° de LTA :",
        "Luftfrachtbriefnummer",
        "Guía aérea",
        "运单号",
        "Invoice no. 17, tracking number",
    ],
)
def test_a_caption_announces_the_number_after_it(words):
    assert caption_of(text(f"{words} {fours(STRANGER)}")) == "number"


@pytest.mark.parametrize(
    "words", ["AIR WAY8ILL N0.", "AIRWAVBIL NO:", "TRACKNG NUMBER ", "AW8:", "CARG0 CONTR0I NO ", "WAYBIL"]
)
def test_a_scanned_caption_may_be_misspelt_and_glued(words):
    assert caption_of(spotted(words + STRANGER)) == "number"


@pytest.mark.parametrize("words", ["Facility", "Drawback", "Packing", "Trucking", "Via", "AWB: none. Booking"])
def test_other_words_announce_nothing(words):
    assert caption_of(text(f"{words} {STRANGER}")) is None


@pytest.mark.parametrize(
    "words", ["Tel:", "Fax", "FedEx account no.", "Invoice No.", "HS code", "IBAN", "VAT no", "PO#"]
)
def test_a_contrary_caption_counts_against_a_run(words):
    assert caption_of(text(f"{words} {STRANGER}")) == "contrary"
    assert verdict([text(f"{words} {OURS}")]) == "doubtful_number"


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize(
    ("x", "y", "caption"),
    [(220, 100, "number"), (100, 114, "number"), (20, 100, None), (100, 80, None), (100, 200, None), (400, 114, None)],
)
def test_nearness_is_judged_on_the_page_in_the_direction_of_writing(turn, x, y, caption):
    lines = [text(STRANGER, x, y), *(text("Cut flowers", 20, 300 + 12 * row) for row in range(20)), text("AWB No.")]
    assert caption_of(*(turned(line, turn) for line in lines)) == caption


def test_a_caption_belongs_to_its_nearest_number_only():
    assert caption_of(text("AWB No."), text(OURS, x=150), text(STRANGER, x=240)) == "mention"
    assert caption_of(text("AWB No."), text(OURS, x=150), text(STRANGER, x=340)) is None
    assert caption_of(text("AWB No."), text("Booking", x=150), text(STRANGER, x=200)) is None
    assert caption_of(text("AWB No."), text("Booking", y=111), text(STRANGER, y=122)) is None
    assert caption_of(text("AWB No."), text(f"Tel {STRANGER}", y=112)) == "contrary"


@pytest.mark.parametrize("words", ["Numéro d'envoi", "Shipment #"])
def test_a_shipment_number_may_be_the_shippers_own_so_it_is_only_a_mention(words):
    assert caption_of(text(f"{words} {fours(STRANGER)}")) == "mention"


def test_a_contrary_caption_that_has_its_value_leaves_the_next_row_alone():
    assert verdict([text("Invoice no. 17"), text(OURS, y=112)]) == OURS
    assert verdict([text("Phone:"), text("555 0100", x=150), text(OURS, y=112)]) == OURS
    assert verdict([text("INVOICE"), text(OURS, y=112)]) == OURS


def test_a_header_covers_its_column_and_no_other():
    header = [text("AWB no."), text("Phone", x=200)]
    rows = [text(OURS, y=115), text(number(44207946095), x=200, y=115)]
    assert verdict([*header, *rows]) == OURS
    assert verdict([*header, *rows, text(STRANGER, y=130)]) == "several_numbers"


def test_a_caption_covers_a_list():
    assert verdict([text(f"AWB: {OURS}, {STRANGER}")]) == "several_numbers"


@pytest.mark.parametrize("words", ["AIR WAYBILL", "Goods travel by FedEx under the terms on the air waybill", "FedEx"])
def test_a_title_or_a_sentence_makes_no_rival_and_no_loose_end(words):
    assert verdict([WINNER, spotted(words), text(STRANGER, y=140), text(f"Booking: {STRANGER}", y=112)]) == OURS


@pytest.mark.parametrize(
    "words", ["EXPORT PACKING:", "DATE OF SHIPMENT:", "SHIPMENT TO:", "CONSIGNEE NO:", "GATEWAY BILL:"]
)
def test_words_that_are_nearly_a_caption_leave_no_loose_end(words):
    assert verdict([WINNER, spotted(words)]) == OURS


def test_a_site_adds_its_own_captions():
    line = text(f"Order no. {STRANGER}")
    assert caption_of(line, rules=Rules(captions=("Order no",))) == "number"


def test_a_caption_in_two_languages_is_no_loose_end():
    line = spotted(OURS, y=124)
    assert verdict([spotted("AIR WAYBILL NO."), spotted("NO DE LTA", y=112), line, reread(line, OURS)]) == OURS


def test_a_caption_with_no_number_is_a_loose_end_only_on_a_scan():
    assert verdict([WINNER], [text("Tracking no.:")]) == OURS
    more = step([WINNER], [spotted("SENT TODAY TRACKING NO.:")])
    assert (more.depth, more.loose_ends) == (
        Depth.LOOSE_ENDS,
        (LooseEnd(LooseEnd.Kind.CAPTION, 2, (155, 100, 220, 110)),),
    )


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        ([text("COMMERCIAL INVOICE"), text(f"Air waybill no. {OURS}", y=200)], "invoice"),
        ([spotted("PACKING L1ST"), spotted("INVOICE NO: 17", y=200)], "packing_list"),
        ([text("Air Waybill"), text("Invoice no. 17", y=200)], "waybill"),
        ([text("Cargo Control Document")], "ccd"),
        ([text("TRK#"), text("INV: 17", y=50), barcode(OURS)], "label"),
        ([text("TRK#"), text("FEDEX AWB COPY - PLEASE PLACE IN POUCH", y=300)], "waybill"),
        ([text("We will send the invoice when the goods have left our warehouse")], "other"),
    ],
)
def test_a_page_is_classed_by_its_heading(lines, kind):
    assert evidence(lines).survey.page_kinds == (kind,)


@pytest.mark.parametrize("write", [text, spotted])
@pytest.mark.parametrize("serial", [1_235_678_901 + first * 10**10 for first in (0, 1, 5, 8)])
def test_no_caption_takes_a_digit_of_its_number_for_a_letter(serial, write):
    value = number(serial)
    captions = [phrase for term, some in TERMS.items() for phrase in some if term is not Term.CONTRARY]
    for caption in captions:
        lines = [f"{caption} {value}", f"{caption}: {fours(value)}", f"{caption} {' '.join(value)}"]
        seen = evidence([write(line, y=100 * row) for row, line in enumerate(lines)]).observations
        assert [one.value for one in seen] == [value] * len(lines), caption
