"""From evidence to a decision or a request for more reading."""

from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from awbflow.domain.decisions import Filing, Recommendation
from awbflow.domain.formats import FEDEX
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.reading import PPOCR, TESSERACT, Depth, Doubt, Hidden, PageReading
from awbflow_match.evidence import misread_from
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot, neighbourhoods
from awbflow_match.rules.explanation import explain
from awbflow_match.rules.recommend import ReadMore, recommend
from tests.support.readings import (
    GAP,
    LISTED,
    NEXT,
    OTHER,
    OURS,
    STRANGER,
    barcode,
    evidence,
    finally_,
    fours,
    number,
    readings,
    reread,
    scan,
    spotted,
    step,
    text,
    verdict,
    wrong,
)

seeded = settings(derandomize=True, deadline=None, max_examples=300)
WINNER = [text(f"AWB: {OURS}")]


def test_the_best_source_is_the_method():
    read = scan(OURS, (OURS, PPOCR))
    cases = [step(read), step([*read, barcode(OURS)]), step(WINNER, read), step(read, name=f"{OURS}.pdf")]
    assert [case.method for case in cases] == ["ocr", "barcode", "text", "filename"]


def test_one_reading_waits_for_a_second():
    assert (verdict(scan(OURS)), finally_(scan(OURS))) == (Depth.LOOSE_ENDS, "unconfirmed_number")
    assert finally_(scan(OURS), scan(OURS)) == "unconfirmed_number"
    assert finally_(scan(OURS, (OURS, TESSERACT))) == OURS


def test_the_strong_reader_confirms_itself_at_two_places_or_at_last_in_two_looks():
    garbled = wrong(OURS, 3)
    once, twice = scan(garbled, (OURS, PPOCR)), scan(garbled, (OURS, PPOCR), (OURS, PPOCR))
    unsure = scan(garbled, (OURS, PPOCR, Doubt(0, 0.6)), (OURS, PPOCR))
    assert verdict(once, once) == OURS
    assert (verdict(twice), finally_(twice)) == (Depth.LOOSE_ENDS, OURS)
    assert finally_(once) == finally_(unsure) == "unconfirmed_number"


@pytest.mark.parametrize(
    ("dissent", "outcome"),
    [
        ((NEXT, TESSERACT, Doubt(0, 0.3)), "readings_disagree"),
        ((GAP, TESSERACT, Doubt(0, 0.3)), "readings_disagree"),
        ((STRANGER, TESSERACT), "readings_disagree"),
        ((STRANGER, TESSERACT, Doubt(0, 0.3)), OURS),
        ((wrong(OURS, 5), TESSERACT), OURS),
        ((OURS[:9], TESSERACT), OURS),
    ],
)
def test_dissent_blocks_only_if_it_could_be_right(dissent, outcome):
    assert finally_(scan(OURS, (OURS, PPOCR), dissent)) == outcome


def test_the_spotter_cannot_dispute_the_files_own_text_but_a_clear_reading_can():
    assert verdict([*WINNER, *scan(NEXT)]) == OURS
    assert finally_([*WINNER, *scan(NEXT, (NEXT, PPOCR))]) == "readings_disagree"


def test_neighbouring_rows_of_a_skewed_page_are_two_places():
    rows = [replace(spotted(value), box=(100, y, 160, y + 30)) for value, y in ((OURS, 100), (NEXT, 112))]
    assert verdict([*rows, *(reread(row, row.text) for row in rows)]) == "several_numbers"


class TestRepairs:
    BAD, WORSE = wrong(OURS, 3), wrong(OURS, 6)
    MENDS, MENDS_WORSE = Doubt(3, 0.6, OURS[3]), Doubt(6, 0.6, OURS[6])

    def test_the_readers_own_doubts_mend_a_digit_after_the_deep_read(self):
        page = scan(self.BAD, (self.BAD, PPOCR, self.MENDS), (self.WORSE, TESSERACT, self.MENDS_WORSE))
        assert verdict(page) == Depth.LOOSE_ENDS
        outcome = step(page, depth=Depth.LOOSE_ENDS)
        assert (outcome.filings[0].awb, outcome.method) == (OURS, "repair")
        assert finally_(page, listed={NEXT}) == "not_listed"

    def test_a_number_read_without_doubt_is_never_mended(self):
        assert finally_(scan(self.BAD, (self.BAD, PPOCR))) == "wrong_check_digit"
        page = scan(OURS, (self.BAD, PPOCR, self.MENDS), (self.BAD, PPOCR))
        assert finally_(page) == "unconfirmed_number"

    def test_one_readers_doubt_is_not_enough(self):
        assert (
            finally_(scan(self.BAD, (self.BAD, PPOCR, self.MENDS), (self.BAD, PPOCR, self.MENDS)))
            == "unreadable_number"
        )

    def test_an_unlisted_rival_guess_stops_it(self):
        rival = next(
            digit for digit in "0123456789" if wrong(self.BAD, 0, digit) == number(int(wrong(self.BAD, 0, digit)[:-1]))
        )
        assert finally_(scan(OURS, (self.BAD, PPOCR, self.MENDS))) == OURS
        assert finally_(scan(OURS, (self.BAD, PPOCR, Doubt(0, 0.8, rival), self.MENDS))) == "unconfirmed_number"


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        (STRANGER, OURS),
        (f"Tel {STRANGER}", OURS),
        (f"Tracking no. {STRANGER}", "several_numbers"),
        (GAP, "several_numbers"),
        (wrong(GAP, 11), OURS),
        (f"Order no. {OTHER}", "several_numbers"),
        (f"AWB {wrong(OURS, 4)}", OURS),
        (f"AWB {wrong(STRANGER, 4)}", "several_numbers"),
        ("AWB 176-12345675", OURS),
    ],
)
def test_what_is_a_rival(words, outcome):
    assert verdict([*WINNER, text(words, y=300)]) == outcome


def test_a_listed_number_that_fails_its_check_needs_a_caption():
    odd = wrong(STRANGER, 11)
    assert (verdict([text(odd)], listed={odd}), verdict([text(f"TRK# {odd}")], listed={odd})) == (
        "doubtful_number",
        odd,
    )


def test_a_listed_shipment_is_filed_and_an_unlisted_one_is_proposed_its_pages():
    blank = [text("Terms")]
    outcome = step(blank, WINNER, blank, [text(f"AWB {STRANGER}")], blank, WINNER)
    assert (outcome.filings, outcome.proposals) == ((Filing(OURS, (2, 3, 6)),), (Filing(STRANGER, (4, 5)),))


def test_a_name_stands_unless_the_pages_contradict_it():
    name = f"{OURS}.pdf"
    assert verdict([spotted("INVOICE")], name=name) == verdict([text(f"Tel {STRANGER}")], name=name) == OURS
    for other in (OTHER, GAP, STRANGER, f"AWB {STRANGER}"):
        assert verdict([text(other)], name=name) == "name_contradicted"
    assert verdict([text(OTHER)], name=f"{GAP}.pdf") == "name_contradicted"
    assert verdict([], name=name, depth=Depth.TEXT) == Depth.FAST


def test_a_trusted_name_needs_no_reading_if_it_settles_the_file():
    unread = {"rules": Rules(trust_names=True), "depth": Depth.TEXT}
    assert verdict([], name=f"{OURS}.pdf", **unread) == OURS
    for name in ("scan.pdf", f"{GAP}.pdf", f"{OURS} {NEXT}.pdf"):
        assert step(WINNER, [], name=name, **unread) == ReadMore(Depth.FAST, pages=(2,))


def test_hidden_text_never_decides_rivals_or_captions():
    hidden = [text(f"AWB {OTHER}", y=300, hidden=Hidden.INVISIBLE), text("AWB:", y=200, hidden=Hidden.NO_CONTRAST)]
    assert verdict([text("Invoice"), *hidden]) == "no_number"
    assert verdict([*WINNER, *hidden, text(STRANGER, x=130, y=200)]) == OURS


def test_an_ocr_layer_says_where_to_look_and_confirms_nothing():
    layer = text(OTHER, x=125, hidden=Hidden.OCR_LAYER)
    assert [end.box for end in step(WINNER, [layer, spotted("X", y=300)]).loose_ends] == [layer.box]
    assert finally_(WINNER, [layer, spotted("X", y=300)]) == OURS
    assert finally_([layer, *scan(OTHER)]) == "unconfirmed_number"


class TestPieces:
    CHILD = (text("MPS#", y=100), text(NEXT, x=130), text(f"Mstr# {OURS}", y=120))

    def test_a_child_label_is_filed_under_its_own_number(self):
        assert verdict(self.CHILD) == NEXT
        assert verdict([barcode(NEXT), barcode(OURS, is_master=True), text(OURS)]) == NEXT
        assert verdict(self.CHILD, listed={OURS}) == "not_listed"

    def test_a_masters_label_says_its_number_twice(self):
        assert verdict([barcode(OURS), barcode(OURS, is_master=True)]) == OURS
        assert verdict([text(f"TRK# {OURS}"), text(f"Mstr# {OURS}", y=120)]) == OURS

    def test_the_master_never_stands_in_for_an_unread_child(self):
        assert verdict([text("MPS# 0000 0000 0000"), self.CHILD[2]]) == "master_only"
        assert verdict([barcode(OURS, is_master=True)]) == "master_only"
        assert verdict([text(f"Master tracking no. {OURS}")]) == OURS

    def test_an_illegible_master_does_not_matter_beside_the_pieces_own_number(self):
        master = spotted("MSTR# 4771 7908 2", y=120)
        assert verdict([barcode(NEXT), master]) == NEXT
        assert finally_([barcode(NEXT)], [master, spotted("TRK#", y=300)]) == "unreadable_number"
        assert finally_([text(NEXT, y=300), master, spotted("TRK#", y=500)]) == "unreadable_number"

    def test_the_labels_of_master_and_child_go_under_the_master(self):
        assert verdict([barcode(OURS), barcode(OURS, is_master=True)], self.CHILD) == OURS


class TestLadder:
    @pytest.mark.parametrize(
        ("page", "at_last"),
        [
            ([spotted("AWB NO:")], OURS),
            ([spotted("X"), barcode("")], OURS),
            (scan(OTHER, caption=""), "unconfirmed_number"),
            (scan(GAP, caption=""), "unconfirmed_number"),
            (scan(wrong(GAP, 11), caption=""), "unreadable_number"),
            (scan(STRANGER), "unconfirmed_number"),
            (scan("4771 79O8 12"), "unreadable_number"),
            (scan("4771 7908"), "unreadable_number"),
            (scan(wrong(NEXT, 2)), "unreadable_number"),
            (scan(OURS[3:]), OURS),
            (scan(OURS[:9]), "unreadable_number"),
        ],
    )
    def test_a_loose_end_is_read_though_another_number_would_win(self, page, at_last):
        assert [end.page for end in step(WINNER, page).loose_ends] == [2]
        assert finally_(WINNER, page) == at_last

    @pytest.mark.parametrize(
        "page",
        [
            scan(OURS),
            scan(wrong(OURS, 4)),
            scan(STRANGER, caption=""),
            scan(wrong(STRANGER, 1), caption="TEL "),
            scan("000000000000"),
        ],
    )
    def test_what_is_explained_is_not_read_again(self, page):
        assert verdict(WINNER, page) == OURS

    def test_another_carriers_number_needs_no_deep_read(self):
        assert verdict(WINNER, scan("3318810025", ("3318810025", PPOCR))) == "other_carrier"

    def test_a_clear_unlisted_number_needs_no_deep_read(self):
        assert verdict(scan(STRANGER, (STRANGER, PPOCR))) == "not_listed"

    def test_a_page_of_which_nothing_was_made_is_read_whole_even_beside_a_winner(self):
        (first,) = readings(WINNER, [], [])
        fast = replace(first, pages=(PageReading(2, 612, 792, (), needs_ocr=True), PageReading(3, 612, 792, ())))
        more = recommend(observe("a.pdf", [first, fast], Rules()), ListSnapshot(LISTED))
        assert more == ReadMore(Depth.WHOLE_PAGES, pages=(2,))

    def test_a_small_caption_in_the_corner_of_its_box_is_answered_by_the_number_in_the_middle(self):
        number = spotted(STRANGER, x=160, y=112)
        assert verdict(WINNER, [spotted("AWB#"), number, reread(number, STRANGER)]) == "not_listed"

    def test_whole_pages_are_read_when_nothing_is_found_or_a_caption_stays_open(self):
        blank, field = [spotted("TERMS")], [spotted("AWB NO:")]
        assert step([text("Cover")], blank, blank) == ReadMore(Depth.WHOLE_PAGES, pages=(2, 3))
        assert step(field, blank, depth=Depth.LOOSE_ENDS) == ReadMore(Depth.WHOLE_PAGES, pages=(1, 2))
        assert step(WINNER, field, blank, depth=Depth.LOOSE_ENDS) == ReadMore(Depth.WHOLE_PAGES, pages=(2,))
        assert finally_(field, blank) == "no_number"

    def test_unfinished_reading_is_review_whatever_was_found(self):
        assert verdict(WINNER, [spotted("AWB:")], shortfall=Reason.PROCESSING_INCOMPLETE) == "processing_incomplete"


def test_each_candidate_is_explained():
    page = [*scan(wrong(OURS, 2), (OURS, PPOCR), (OURS, TESSERACT)), text(f"Tel {STRANGER}", y=200)]
    found = explain(evidence([*page, text(OTHER, y=300, hidden=Hidden.OFF_PAGE)]), ListSnapshot(LISTED))
    assert [(one.value, one.verdict, one.tier, one.is_listed, len(one.seen)) for one in found] == [
        (OURS, "won", "high", True, 2),
        (STRANGER, "stray", "low", False, 1),
        (wrong(OURS, 2), "misread", "high", False, 1),
        (OTHER, "hidden", None, True, 1),
    ]


serials = st.integers(10**10, 10**11 - 400)
doubts = st.lists(
    st.builds(Doubt, st.integers(0, 11), st.floats(0.1, 0.89), st.text("0123456789", max_size=3)), max_size=3
)


@st.composite
def misreadings(draw, serial):
    """Of a neighbour in the run, or of the number itself, with up to two digits wrong."""
    value = number(serial + draw(st.integers(0, 2)))
    for at in draw(st.lists(st.integers(0, 11), max_size=2)):
        value = wrong(value, at, draw(st.sampled_from("0123456789")))
    return value, draw(st.sampled_from([PPOCR, TESSERACT])), *draw(doubts)


@seeded
@given(st.data(), serials, st.sampled_from(Depth), st.sampled_from(["", "AWB: "]))
def test_a_clearly_read_unlisted_number_is_never_filed_whatever_its_neighbours(data, serial, depth, caption):
    printed, listed = number(serial), {number(serial + step) for step in range(-99, 100) if step}
    first, *others = data.draw(st.lists(misreadings(serial), min_size=1, max_size=4))
    outcome = step(scan(first[0], (printed, PPOCR), *others, caption=caption), listed=listed, depth=depth)
    assert isinstance(outcome, ReadMore) or not outcome.filings


@seeded
@given(st.data(), serials, st.sampled_from(Depth))
def test_the_ladder_only_goes_deeper_and_no_decision_needs_more_of_the_list_than_its_excerpt(data, serial, depth):
    reads = data.draw(st.lists(st.lists(misreadings(serial), min_size=1, max_size=3), min_size=1, max_size=3))
    pages = [scan(first[0], *others, caption=data.draw(st.sampled_from(["", "AWB "]))) for first, *others in reads]
    listed = {number(serial + offset) for offset in data.draw(st.sets(st.sampled_from([0, 1, 2, 150, 300])))}
    outcome = step(*pages, listed=listed, depth=depth)
    assert isinstance(outcome, Recommendation) or outcome.depth > depth
    read = evidence(*pages).observations
    ranges = neighbourhoods(value for seen in read for value in (seen.value, *misread_from(seen, [FEDEX])))
    excerpt = {value for value in listed if any(low <= value <= high for low, high in ranges)}
    assert step(*pages, listed=excerpt, depth=depth) == outcome


@seeded
@given(st.lists(st.text("0123456789 -./:#*?+,OISBAWNTRK1Zé运\n", min_size=1, max_size=40), max_size=6), st.booleans())
def test_no_writing_wins_over_a_second_listed_number(noise, is_scan):
    page = [(spotted if is_scan else text)(words, y=112 + 11 * row) for row, words in enumerate(noise)]
    rules = Rules(("fedex", "iata", "dhl", "ups"))
    assert finally_([*WINNER, *page, text(OTHER, y=190)], rules=rules) == "several_numbers"


@pytest.mark.parametrize(
    "second",
    [f"TRK# {fours(OTHER)} 0430", f"AWB: {OTHER}-1", f"AWB: 023-{OTHER}", f"AWB: {OTHER[:-1]}", f"{fours(OTHER)} 1250"],
)
def test_a_second_number_holds_the_file_though_it_is_written_too_long_or_short(second):
    assert verdict([text(f"AWB: {OURS}"), text(second, y=300)]) == "unreadable_number"
    assert verdict([text(second)], name=f"{OURS}.pdf") == "unreadable_number"


@pytest.mark.parametrize(
    "second",
    [f"TRK# {fours(OURS)} 0430", "MAWB: 176-12345675", f"Shipment no: {wrong(STRANGER, 0)}", f"J{STRANGER}uv"],
)
def test_the_same_number_or_another_kind_of_number_does_not(second):
    assert verdict([text(f"AWB: {OURS}"), text(second, y=300)]) == OURS


@pytest.mark.parametrize(
    "lines",
    [
        [text(f"AWB: {OURS} (roses) and {STRANGER}")],
        [text(f"AWB: {OURS}"), text(STRANGER, x=215)],
        [text("Tracking no."), text(OURS, y=112), text("Roses", y=126), text(STRANGER, y=152)],
    ],
)
def test_an_unlisted_number_in_the_row_or_column_of_a_captioned_one_is_a_rival(lines):
    assert verdict(lines) == "several_numbers"


@pytest.mark.parametrize("words", [f"Payment 123456 {fours(OURS)}", f"Payment {fours(OURS)} 123456"])
def test_groups_that_run_on_into_other_digits_do_not_win_without_a_caption(words):
    assert verdict([text(words)]) == "doubtful_number"


def test_an_iata_number_may_have_its_airport_in_the_middle():
    header = [text("176 DXB 1234 5675")]
    assert verdict(header, rules=Rules(formats=("iata",)), listed={"17612345675"}) == "17612345675"


@pytest.mark.parametrize(
    "blotted", [wrong(NEXT, 3), wrong(wrong(GAP, 0), 5), NEXT[:4] + "7" + NEXT[4:], wrong(OTHER, 1), OTHER[1:]]
)
def test_a_misread_second_number_without_a_caption_is_read_again_and_then_holds_the_file(blotted):
    assert verdict(WINNER, [spotted(blotted)]) == Depth.LOOSE_ENDS
    assert finally_(WINNER, [spotted(blotted)]) == "unreadable_number"


@pytest.mark.parametrize("other", [wrong(OURS, 3), wrong(STRANGER, 3)])
def test_a_slip_of_the_winner_or_a_code_like_no_listed_number_does_not(other):
    assert verdict(WINNER, [spotted(other)]) == OURS


def test_a_column_of_other_codes_under_the_number_does_not_continue_it():
    table = [text("HS code", y=128), text("9268.80.0224", y=140), text(STRANGER, y=152)]
    assert verdict([text("Tracking no."), text(OURS, y=112), *table]) == OURS


@pytest.mark.parametrize("speck", [". ", ",", ": ", " *"])
def test_a_speck_between_groups_does_not_hide_a_number(speck):
    line = spotted(f"AWB: {OURS[:4]} {OURS[4:8]}{speck}{OURS[8:]}")
    assert verdict([line, reread(line, line.text[5:], start=5)]) == OURS


def test_a_confirmed_code_is_no_sibling_for_a_chance_likeness():
    code = OURS
    for at in (0, 3, 4, 11):
        code = wrong(code, at)
    assert finally_(WINNER, scan(code, (code, PPOCR), caption="")) == "unreadable_number"
    code = wrong(code, 6)
    assert finally_(WINNER, scan(code, caption="")) == "unreadable_number"
    assert finally_(WINNER, scan(code, (code, PPOCR), caption="")) == OURS


def glued(value, write):
    return [write(f"Ref FX{value}", y=300)]


def wrapped(value, write):
    return [write(f"sent with the parcel {value[:4]} {value[4:8]}", y=300), write(f"{value[8:]} on Monday", y=312)]


def wrapped_in_a_cell(value, write):
    return [write(value[:7], y=300), write(value[7:], y=312)]


@pytest.mark.parametrize("write", [text, spotted])
@pytest.mark.parametrize("way", [glued, wrapped, wrapped_in_a_cell])
def test_a_number_that_does_not_stand_alone_holds_the_file_if_the_list_knows_it_but_never_wins(way, write):
    outcomes = [finally_(WINNER, way(value, write)) for value in (OTHER, GAP, OURS, STRANGER)]
    assert outcomes == ["unreadable_number", "unreadable_number", OURS, OURS]
    assert finally_(way(OURS, write)) == "no_number"


@pytest.mark.parametrize("write", [text, spotted])
def test_digits_in_the_middle_of_a_code_do_not_hold_the_file_even_if_listed(write):
    assert finally_(WINNER, [write(f"J{OTHER}uv", y=300)]) == OURS


@pytest.mark.parametrize("ending", [f" / {NEXT[8:]}", f"/{GAP[9:]}", f", {NEXT[10:]}", f" and {GAP[8:]} enclosed"])
def test_a_second_number_may_be_abbreviated_to_its_ending(ending):
    assert finally_(WINNER, [text(fours(OURS) + ending)]) == "unreadable_number"


@pytest.mark.parametrize("after", [f" / {wrong(NEXT, 11)[8:]}", f", {NEXT[10:]}.50 kg", f", {NEXT[10:]}/03/2026"])
def test_what_fails_the_check_or_is_an_amount_or_a_date_is_no_ending(after):
    assert verdict(WINNER, [text(fours(OURS) + after)]) == OURS


def test_the_carriers_prefix_outweighs_a_scanned_caption_that_may_be_misread():
    def page(value):
        line = spotted(f"AC: {value}")
        return [line, reread(line, value, start=4)]

    assert (finally_(page(f"400-{OURS}")), finally_(page(OURS))) == (OURS, "doubtful_number")
    assert finally_(WINNER, page(f"400-{STRANGER}")) == OURS
