"""A forwarder's papers: which go under a house, which under the master, and which wait."""

from dataclasses import replace

import pytest

from awbflow.domain.policy import Rules
from awbflow.domain.reading import PPOCR, TESSERACT, Depth, Doubt, Line
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.explanation import explain
from awbflow_match.rules.recommend import ReadMore, recommend
from tests.support.readings import NEXT, OURS, barcode, readings, spotted, text

MASTER, OTHER_MASTER, DIRECT = "17648219371", "17648219382", "17655302111"
A, B, DIGITS, ELSEWHERE = "SZX2701001", "SZX2701002", "40117302", "SZX2701003"
LINKS = [(A, MASTER), (B, MASTER), (DIGITS, MASTER), (ELSEWHERE, OTHER_MASTER)]
LISTING = ListSnapshot({DIRECT, OURS, NEXT, *(one for link in LINKS for one in link)}, houses=LINKS)
RULES = Rules(formats=("fedex", "iata", "SZX#######", "########"))
MAWB = "MAWB: 176-48219371"
KESTREL = "Shipper: Kestrel Pumps GmbH, Werftstrasse 4, 20457 Hamburg"
HARBOUR = "Consignee: Harbour Marine Ltd, 12 Water Street, Halifax NS"
PRAIRIE = "Consignee: Prairie Seeds Inc, 880 Portage Avenue, Winnipeg MB"


def large(words, x=100, y=60):
    return replace(text(words), box=(x, y, x + 8 * len(words), y + 16))


def page(title, *rows):
    """A row is a line, or a tuple of a table's cells."""
    lines = [large(title)] if title else []
    for at, row in enumerate(rows):
        cells = (row,) if isinstance(row, str) else row
        lines += [text(cell, 100 + 110 * column, 170 + 24 * at) for column, cell in enumerate(cells)]
    return [*lines, text("Goods are carried subject to our terms", y=700), text("Printed in duplicate", y=720)]


def table(*houses):
    return [("HAWB", "Pcs", "Weight", "Consignee"), *((one, "12", "140.5", "Harbour Marine Ltd") for one in houses)]


def waybill(*corners, rows=(KESTREL, HARBOUR)):
    return [*(large(one, 40 + 400 * at, 36) for at, one in enumerate(corners)), *page("Air Waybill", *rows)]


def scanned(lines):
    """As two readers that are sure of everything read it."""
    again = [replace(one, reader=PPOCR) for one in lines if any(map(str.isdigit, one.text))]
    return [*(replace(one, text=one.text.upper(), reader="spotter") for one in lines), *again]


def evidence(*pages, name="a.pdf", subject=None, rules=RULES, depth=Depth.WHOLE_PAGES):
    return observe(name, readings(*pages, depth=depth), rules, subject)


def fates(*pages, listing=LISTING, relatives=(), **more):
    """Each page's number, or why it is open."""
    others = {str(at): evidence(one, **more) for at, one in enumerate(relatives)}
    outcome = recommend(replace(evidence(*pages, **more), relatives=others), listing)
    if isinstance(outcome, ReadMore):
        return outcome.depth
    return [one.reason or one.awb for one in outcome.documents for _ in one.pages]


MASTERS_WAYBILL = waybill("176 SZX 48219371", "176-48219371", rows=["Consolidation as per attached manifest"])
MANIFEST = page("CARGO MANIFEST", MAWB, *table(A, B, DIGITS))
HOUSE_WAYBILL = waybill("176-48219371", "SZX-2701001")
INVOICE = page("INVOICE", KESTREL, HARBOUR, MAWB)


class TestAHousesPapers:
    @pytest.mark.parametrize(
        "caption",
        [
            "HAWB",
            "H/AWB No.:",
            "House AWB:",
            "H.A.W.B. #",
            "HBL:",
            "House B/L No.",
            "House:",
            "分单号",
            "Guía hija:",
            "B/L No:",
            "AWB:",
        ],
    )
    @pytest.mark.parametrize(("written", "house"), [("SZX 2701001", A), (DIGITS, DIGITS)])
    def test_each_caption_files_under_the_house(self, caption, written, house):
        assert fates(page("INVOICE", "主单号 176-48219371", f"{caption} {written}")) == [house]

    @pytest.mark.parametrize(
        "rows",
        [
            ["MAWB/HAWB: 176-48219371 / SZX-2701001"],
            ["MAWB 176-48219371 HAWB SZX-2701001"],
            ["Master: 176-48219371", "HAWB: SZX-2701001"],
            [("MAWB", "HAWB", "Pcs", "Weight"), ("176-48219371", "SZX-2701001", "12", "140.5")],
            ["Please find our invoice for HAWB SZX-2701001."],
        ],
    )
    def test_however_it_stands_with_its_master(self, rows):
        assert fates(page("INVOICE", *rows)) == [A]

    @pytest.mark.parametrize("read", [list, scanned])
    def test_a_waybill_s_corner_needs_no_caption(self, read):
        assert fates(read(HOUSE_WAYBILL)) == [A]
        assert fates(read(waybill("176-48219371", DIGITS))) == [DIGITS]

    @pytest.mark.parametrize("read", [list, scanned])
    def test_a_waybill_with_only_the_master_at_its_top_may_be_the_master_s(self, read):
        (fate,) = fates(read(waybill("176-48219371", rows=(KESTREL, HARBOUR, "Pumps", "HAWB: SZX-2701001"))))
        assert fate not in (A, MASTER)

    @pytest.mark.parametrize(("corner", "is_masters"), [("SZX-270", False), ("DOH 5512", False), ("176", True)])
    def test_a_short_code_in_a_waybill_s_corner_may_be_its_house(self, corner, is_masters):
        assert (fates(waybill("176-48219371", corner)) == [MASTER]) == is_masters

    def test_a_series_that_starts_with_s_makes_no_plural_of_its_caption(self):
        site = {"listing": ListSnapshot({"S2701001"}), "rules": Rules(("S#######",))}
        assert fates(page("INVOICE", "AWB: S2701001", "Terms"), **site) == ["S2701001"]

    def test_a_label_s_barcode_needs_no_caption(self):
        assert fates([barcode(MASTER, 200), text("Master: 176-48219371"), barcode(A)]) == [A]

    def test_a_house_that_the_list_gives_no_master_is_filed_all_the_same(self):
        assert fates(HOUSE_WAYBILL, listing=ListSnapshot({A}), rules=Rules(formats=("SZX#######",))) == [A]

    def test_a_house_may_have_a_carrier_s_format(self):
        listing = ListSnapshot({MASTER, OURS}, houses=[(OURS, MASTER)])
        assert fates(page("INVOICE", MAWB, f"HAWB: {OURS}"), listing=listing, rules=Rules(("fedex", "iata"))) == [OURS]

    @pytest.mark.parametrize(
        ("rows", "reason"),
        [
            ([], "no_house"),
            (["HAWB: SZX-2701004"], "not_listed"),
            (["HAWB: QT-55120K"], "unknown_house"),
            (["HAWB: SZX-2701001-A"], "unknown_house"),
            (["HAWB: SZX-2701003"], "other_master"),
            (["HAWB: SZX-2701001, SZX-2701002"], "several_numbers"),
            (["HAWB: SZX-2701001", "SZX-2701002"], "several_numbers"),
            (["Our file SZX-2701001"], "doubtful_number"),
        ],
    )
    @pytest.mark.parametrize(
        "title", ["INVOICE", "HOUSE AIR WAYBILL", "CERTIFICATE OF ORIGIN", "LETTER OF INSTRUCTION"]
    )
    def test_it_never_falls_back_on_the_master(self, title, rows, reason):
        assert fates(page(title, MAWB, *rows)) == [reason]

    def test_a_house_of_another_series_in_the_corner_is_not_the_master_s_waybill(self):
        assert fates(waybill("176-48219371", "QT55120K")) == ["unknown_house"]

    @pytest.mark.parametrize("rows", [["House No.", "SZX 27"], ["HAWB", "SZX-"], [("HAWB:", "SZX 27")]])
    def test_nor_is_one_whose_house_is_cut_short(self, rows):
        assert fates(page("Air Waybill", MAWB, *rows)) == ["no_house"]

    def test_a_scanned_waybill_is_the_master_s_only_if_it_says_so(self):
        assert fates(scanned(waybill("176-48219371"))) == ["no_house"]
        assert fates(scanned(MASTERS_WAYBILL)) == [MASTER]

    @pytest.mark.parametrize(
        "row", [f"Invoice no. {DIGITS}", f"Tel {DIGITS}", DIGITS, f"Shipment no. {DIGITS}", f"PO {A}"]
    )
    def test_a_look_alike_neither_files_nor_holds(self, row):
        assert fates(page("INVOICE", row)) == ["no_number"]
        assert fates(page("INVOICE", row, "Terms", f"HAWB: {B}")) == [B]

    def test_a_caption_on_one_document_is_none_on_another(self):
        assert fates(page("INVOICE", f"HAWB: {A}"), page("PACKING LIST", PRAIRIE, A)) == [A, "doubtful_number"]

    def test_an_invoice_s_own_barcode_is_no_house(self):
        assert fates([*page("INVOICE", f"Invoice no. {DIGITS}"), barcode(DIGITS)]) == ["no_number"]


class TestTheMastersPapers:
    @pytest.mark.parametrize("houses", [(A, B, DIGITS), (A,), (A, "SZX2701009", "QT55120K"), ()])
    @pytest.mark.parametrize("read", [list, scanned])
    def test_a_manifest_goes_under_it_with_any_number_of_houses(self, houses, read):
        assert fates(read(page("CARGO MANIFEST", MAWB, *table(*houses)))) == [MASTER]

    @pytest.mark.parametrize("head", [("",), ("", MAWB), ("CARGO MANIFEST",), ("CARGO MANIFEST", MAWB)])
    def test_so_does_a_later_page_with_one_house(self, head):
        assert fates(MANIFEST, page(*head, *table(B)), HOUSE_WAYBILL) == [MASTER, MASTER, A]

    @pytest.mark.parametrize("head", [("",), ("", MAWB), ("CARGO MANIFEST",)])
    def test_that_page_alone_is_not_the_house_s(self, head):
        assert fates(page(*head, *table(B))) not in ([B], [MASTER])

    def test_an_untitled_scan_needs_more_than_one_house_to_follow_it(self):
        assert fates(MANIFEST, scanned(page("", *table(A, B)))) == [MASTER, MASTER]
        assert fates(MANIFEST, scanned(page("", *table(B)))) == [MASTER, "doubtful_number"]

    def test_a_scanned_later_page_is_not_the_house_s_by_its_header_or_its_parties(self):
        later = scanned(page("", "House AWB", (B, "12", "140.5", "Harbour Marine Ltd"), KESTREL, HARBOUR))
        manifest, doubted, house = fates(MANIFEST, later, waybill("176-48219371", "SZX-2701002"))
        assert (manifest, doubted == B, house) == (MASTER, False, B)

    def test_a_later_page_with_a_block_for_each_house_needs_its_count(self):
        first, second = ("MANIFEST", MAWB, f"HAWB: {A}", KESTREL, HARBOUR), ("", f"HAWB: {B}", KESTREL, PRAIRIE)
        assert fates(page(*first, "Page 1 of 2"), page(*second, "Page 2 of 2")) == [MASTER, MASTER]
        assert fates(page(*first), page(*second)) == [MASTER, "doubtful_number"]
        assert fates(page(*second, "Page 2 of 2")) == ["doubtful_number"]
        assert fates(page("INVOICE", KESTREL, PRAIRIE, "Page 1 of 2"), page(*second, "Page 2 of 2")) == [B, B]

    def test_a_scanned_manifest_is_not_taken_for_its_one_house_s_paper(self):
        assert fates(scanned(page("Ladeliste", MAWB, "ABA00905EEE", *table(A)))) == [MASTER]
        assert fates([*scanned(page("", MAWB, *table(A))), barcode(MASTER)]) == ["several_numbers"]

    def test_a_manifest_with_another_master_s_house_is_in_doubt(self):
        assert fates(page("CARGO MANIFEST", MAWB, *table(A, ELSEWHERE))) == ["other_master"]

    def test_its_waybill_may_name_a_house_among_the_goods(self):
        rows = ["Consolidation as per attached manifest", f"HAWB: {A}"]
        assert fates(waybill("176-48219371", rows=rows)) == [MASTER]
        assert fates(page("MASTER AIR WAYBILL", MAWB, f"HAWB: {A}")) == [MASTER]

    def test_a_waybill_with_a_house_and_some_manifest_could_be_either(self):
        assert fates(waybill("176-48219371", rows=["Parts as per manifest", f"HAWB: {A}"])) == ["several_numbers"]

    @pytest.mark.parametrize(
        ("rows", "fate"),
        [([f"HAWB: {A}", f"HAWB: {B}"], MASTER), ([f"HAWB: {A}"], A), (["HAWB: QT55120K"], "unknown_house")],
    )
    def test_a_pre_alert_s_sheet_is_the_master_s_if_it_is_about_several_houses(self, rows, fate):
        assert fates(page("PRE-ALERT", MAWB, *rows)) == [fate]

    @pytest.mark.parametrize("row", ["Terms", "HAWB: N/A", "HAWB: 176-55302111"])
    @pytest.mark.parametrize("read", [list, scanned])
    def test_a_direct_shipment_keeps_all_its_papers(self, row, read):
        assert fates(read(page("INVOICE", "MAWB: 176-55302111", row))) == [DIRECT]

    def test_but_not_one_whose_house_box_cannot_be_read(self):
        assert fates(scanned(page("INVOICE", "MAWB: 176-55302111", "HAWB: S** *"))) == ["no_house"]

    @pytest.mark.parametrize("written", ["176 SZX 48219371", "176-SZX-48219371", "176 48219371"])
    def test_its_airport_and_serial_are_no_house(self, written):
        rules = Rules(("iata", "SZX########", "########"))
        assert fates(page("CARGO MANIFEST", f"MAWB: {written}"), rules=rules) == [MASTER]

    def test_a_site_without_houses_files_a_house_s_papers_under_the_master(self):
        lines = page("HOUSE AIR WAYBILL", MAWB, "HAWB: SZX-2701001")
        assert fates(lines, listing=ListSnapshot({MASTER}), rules=Rules(formats=("iata",))) == [MASTER]

    def test_a_multi_piece_shipment_s_master_is_another_thing(self):
        piece = [text(f"MPS# {NEXT}"), text(f"Mstr# {OURS}", y=130)]
        assert fates([text(f"TRK# {OURS}")], piece) == [OURS, OURS]


class TestPreAlerts:
    SECOND = waybill("176-48219371", "SZX-2701002", rows=(KESTREL, PRAIRIE))

    @pytest.mark.parametrize("rules", [RULES, Rules(RULES.formats, trust_names=True)])
    @pytest.mark.parametrize("name", ["a.pdf", "prealert 176-48219371.pdf"])
    def test_each_paper_finds_its_level(self, name, rules):
        pages = MANIFEST, MASTERS_WAYBILL, INVOICE, self.SECOND, HOUSE_WAYBILL, page("INVOICE", KESTREL, PRAIRIE)
        assert fates(*pages, name=name, rules=rules) == [MASTER, MASTER, A, B, A, B]

    def test_with_splitting_off_it_is_only_proposed(self):
        rules = Rules(RULES.formats, split_stacks=False)
        assert set(fates(MANIFEST, HOUSE_WAYBILL, rules=rules)) == {"several_numbers"}

    def test_the_master_s_parties_tie_no_invoice_to_it(self):
        rows = KESTREL, HARBOUR, "Consolidation as per attached manifest"
        assert fates(waybill("176-48219371", rows=rows), INVOICE) == [MASTER, "no_house"]
        assert fates(waybill("176-48219371", rows=rows), HOUSE_WAYBILL, INVOICE) == [MASTER, A, A]

    def test_a_tie_to_another_master_s_house_is_in_doubt(self):
        assert fates(waybill("176-48219382", ELSEWHERE), INVOICE) == [ELSEWHERE, "other_master"]

    def test_a_mail_s_files_tie_each_other_under_a_subject_with_the_master(self):
        more = {"subject": "Pre-alert MAWB 176-48219371"}
        assert fates(INVOICE, relatives=[MANIFEST, HOUSE_WAYBILL, self.SECOND], **more) == [A]
        assert fates(page("INVOICE", KESTREL, HARBOUR), relatives=[MANIFEST], **more) == ["no_house"]
        assert fates(page("CARGO MANIFEST", *table(A, B)), relatives=[HOUSE_WAYBILL], **more) == [MASTER]

    @pytest.mark.parametrize(
        ("name", "fate"),
        [
            ("176-48219371.pdf", A),
            ("176-48219371_SZX-2701001.pdf", A),
            ("20270102 scan.pdf", A),
            ("176-48219382.pdf", "name_contradicted"),
            ("SZX-2701002.pdf", "name_contradicted"),
        ],
    )
    def test_only_another_house_or_master_in_its_name_contradicts_a_house(self, name, fate):
        assert fates(HOUSE_WAYBILL, name=name) == [fate]

    @pytest.mark.parametrize(
        ("name", "fate"),
        [
            ("HAWB SZX-2701001.pdf", A),
            (f"MAWB 176-48219371 HAWB {DIGITS}.pdf", DIGITS),
            ("SZX-2701001.pdf", "doubtful_number"),
            (f"{DIGITS}.pdf", "no_number"),
            ("176-48219371.pdf", "no_house"),
        ],
    )
    def test_a_name_needs_a_caption_too(self, name, fate):
        assert fates(page("INVOICE", KESTREL, HARBOUR), name=name) == [fate]


def read_as(*values):
    """One captioned place. Each reading is a value and its reader, and perhaps a doubt."""
    first = spotted(f"HAWB: {values[0][0]}", doubts=tuple(replace(one, index=one.index + 6) for one in values[0][2:]))
    again = (
        Line(value, (130, 100, 180, 110), reader, look=str(look), doubts=tuple(doubts))
        for look, (value, reader, *doubts) in enumerate(values[1:])
    )
    return [first, *again]


class TestScans:
    DOUBT = Doubt(9, 0.8, "7")

    @pytest.mark.parametrize(
        "reads",
        [
            [(A, None), (A, PPOCR)],
            [("52X27O1001", None), ("SZX27010O1", PPOCR, Doubt(8, 0.6, "0"))],
            [(B, None, DOUBT), (A, PPOCR), (A, PPOCR), (A, TESSERACT)],
        ],
    )
    def test_two_readers_that_are_sure_file_it(self, reads):
        assert fates(read_as(*reads)) == [A]

    @pytest.mark.parametrize(
        "reads",
        [
            [(A, None)],
            [(A, None, DOUBT), (A, PPOCR), (A, PPOCR)],
            [(A, None), (A, PPOCR), (A, PPOCR, DOUBT)],
            [(B, None), (A, PPOCR), (A, PPOCR), (A, TESSERACT)],
            [("SZX2701009", None), (A, PPOCR)],
            [(A, None), (A, TESSERACT)],
        ],
    )
    def test_less_is_read_again_and_then_left_open_though_only_one_reading_is_listed(self, reads):
        assert fates(read_as(*reads), depth=Depth.FAST) is Depth.LOOSE_ENDS
        assert fates(read_as(*reads))[0] in ("unconfirmed_number", "readings_disagree")

    @pytest.mark.parametrize(("caption", "fate"), [("HAWB:", A), ("Order no.:", "no_number")])
    def test_a_far_caption_is_followed_along_a_skewed_row(self, caption, fate):
        def skewed(line):
            left, top, right, bottom = line.box
            return replace(line, box=(left - top / 25, top + left / 25, right - top / 25, bottom + right / 25))

        rows = ("Date:", "", "2027-01-02"), (caption, "", A), ("Terms:", "", "Free carrier"), ("Currency:", "", "Euro")
        assert fates(scanned([skewed(one) for one in page("INVOICE", *rows) if one.text])) == [fate]

    def test_a_barcode_vouches_on_its_own_page_alone(self):
        once = read_as((A, None))
        assert fates([*once, barcode(A)]) == [A]
        assert fates([barcode(A)], [large("INVOICE"), *once]) == [A, "unconfirmed_number"]


@pytest.mark.parametrize(
    ("lines", "verdicts"),
    [
        (HOUSE_WAYBILL, {A: "won", MASTER: "consolidation"}),
        (page("CARGO MANIFEST", MAWB, *table(A)), {MASTER: "won", A: "house"}),
        (page("INVOICE", A, f"Tel {DIGITS}"), {A: "uncaptioned", DIGITS: "uncaptioned"}),
    ],
)
def test_explain_tells_masters_from_houses(lines, verdicts):
    explained = explain(evidence(lines), LISTING)
    assert {one.value: one.verdict for one in explained} == verdicts
    assert {one.value for one in explained if one.has_check_digit} <= {MASTER}
