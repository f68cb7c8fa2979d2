"""What a page says of itself: its kind, its count, its parties and its references."""

# ruff: noqa: RUF001

import math
from dataclasses import replace

import pytest
from hypothesis import example, given, settings, strategies as st

from awbflow.domain.policy import Rules
from awbflow.domain.reading import PPOCR, SPOTTER, TEXT, Depth, Doubt, Hidden, Line, PageReading, Reading
from awbflow_match.extract.observe import observe
from awbflow_match.page_facts import Paging
from tests.support.readings import OURS, READERS, as_scanned, barcode, evidence, fours, spotted, text

PUMPS = ("Ashgrove Pumps Ltd", "4 Kiln Lane", "Grimsby DN41 8DW", "United Kingdom")
DENTAL = ("Prairie Dental Supply", "4410 W 12th St", "Wichita, KS 67212")
GOODS = ["Ball valve DN 50", "12 Steel brackets", "Oak chair 45000", "Filter AB", "Drive shaft 22", "Pump kit 2 KG"]
TABLE = [
    text(cell, x, 420 + 16 * row)
    for row, goods in enumerate(GOODS)
    for x, cell in ((40, goods), (260, "84818099"), (360, "1/2"), (470, "310.50"))
]


def block(x, y, *lines):
    return [text(line, x, y + 12 * row) for row, line in enumerate(lines)]


def large(words, x=40, y=50, size=18):
    return Line(words, (x, y, x + size * len(words) / 2, y + size), TEXT)


def scanned(lines, degrees=0, turn=0):
    """The lines as the spotter gives them from a page that lay askew, and turned."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    for line in lines:
        left, top, right, bottom = line.box
        corners = [(x - 306, y - 396) for x in (left, right) for y in (top, bottom)]
        corners = [(306 + x * cos - y * sin, 396 + x * sin + y * cos) for x, y in corners]
        corners = [{0: (x, y), 90: (792 - y, x), 180: (612 - x, 792 - y)}[turn] for x, y in corners]
        xs, ys = zip(*corners, strict=True)
        yield replace(as_scanned(line.text), box=(min(xs), min(ys), max(xs), max(ys)), turn=turn)


def facts(*lines, table=TABLE):
    return evidence([*lines, *table]).pages[0]


def parties(page):
    return sorted((party.role, party.name.upper(), len(party.address)) for party in page.parties)


def references(page):
    return [(one.kind, one.value) for one in page.references]


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Rechnung Nr. 2026-17", "invoice"),
        ("TİCARİ FATURA", "invoice"),
        ("Commercial invoice / Packing list", "invoice"),
        ("BILL OF LADING", "waybill"),
        ("Följesedel", "packing_list"),
        ("装箱单", "packing_list"),
        ("Certificat d'origine", "certificate"),
        ("Mill test certificate no. 4", "certificate"),
        ("Karta charakterystyki", "safety_sheet"),
        ("Shipper's Declaration for Dangerous Goods", "declaration"),
        ("STATEMENT", "statement"),
        ("FAX", "letter"),
        ("Allgemeine Geschäftsbedingungen", "conditions"),
        ("Iepakojuma saraksts", "other"),
    ],
)
def test_a_title_gives_the_kind_whatever_the_captions_say(title, kind):
    page = facts(large("Ashgrove Pumps Ltd", size=24, y=30), large(title, y=70), text("Invoice No: 17", 40, 120))
    assert (page.kind, page.has_heading) == (kind, True)


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        ([text("Invoice No: 17", 40, 50)], "invoice"),
        ([text("Invoice", 40, 50), text("CV-20417", 140, 50)], "invoice"),
        ([large("Ashgrove Pumps Ltd")], "other"),
        ([large("Prairie Dental Supply"), *block(40, 72, *DENTAL[1:])], "other"),
        ([large("COPY")], "other"),
        ([text("Claims lapse ten days after the date of the", 40, 50), text("invoice.", 40, 62)], "invoice"),
        ([large("SECTION 4: First aid")], "other"),
        ([large("Spare parts"), text("Page 2 of 3", 400, 750)], "other"),
        ([text("Fax: 01469 555 100", 40, 50)], "other"),
        ([text("Declaration", 40, 600), text("Terms and conditions", 40, 650)], "other"),
        ([replace(large("PACKING LIST"), hidden=Hidden.INVISIBLE)], "other"),
    ],
)
def test_a_caption_a_letterhead_a_stamp_or_a_section_is_no_heading(lines, kind):
    page = facts(*lines)
    assert (page.kind, page.has_heading) == (kind, False)


def test_a_logo_that_stood_beside_a_title_is_no_title_on_the_next_page():
    logo = large("Ashgrove", x=400)
    pages = evidence([logo, large("Invoice"), *TABLE], [logo, *TABLE]).pages
    assert [page.has_heading for page in pages] == [True, False]


@pytest.mark.parametrize("title", ["Invoice (continued)", "Rechnung - Fortsetzung", "Facture (suite)"])
def test_a_continued_title_is_a_later_page(title):
    page = facts(large(title), text("Continued overleaf", 40, 700))
    assert (page.kind, page.has_heading, page.paging) == ("invoice", False, Paging(2))


def test_a_letter_is_known_by_its_greeting():
    page = facts(text("Sehr geehrte Damen und Herren,", 40, 200), text("anbei unsere Rechnung.", 40, 230), table=())
    assert (page.kind, page.has_heading) == ("letter", True)


def test_a_cargo_control_document_stays_one_under_a_larger_title():
    assert facts(large("Customs declaration"), text("Cargo control document", 40, 80)).kind == "ccd"


@pytest.mark.parametrize(
    ("words", "paging"),
    [
        *((one, Paging(2, 3)) for one in ("Page 2 of 3", "2/3", "Seite 2 von 3", "Pág. 2 de 3", "Sida 2 (3)")),
        *((one, Paging(2, 3)) for one in ("Strona 2 z 3", "Lapa 2 no 3", "Invoice 17 - page 2/3", "第2页 共3页")),
        *((one, Paging(2)) for one in ("- 2 -", "Page 2", "2")),
        *((one, Paging(1, 1)) for one in ("PAGE 1OF 1", "PAGE 10F 1", "PAGE L OF I")),
        ("Page 10 of 12", Paging(10, 12)),
        *(
            (one, None)
            for one in ("2/3/2026", "14/12", "Box 2 of 3", "Continued on page 2", "See page 2 of 3", "1/2 in")
        ),
    ],
)
def test_paging(words, paging):
    assert facts(text(words, 400, 750)).paging == paging


def test_paging_may_be_in_a_box_or_on_a_forms_blanks():
    assert facts(text("Page", 400, 200), text("2 of 3", 400, 212)).paging == Paging(2, 3)
    assert facts(text("Page ____ of ____", 400, 80), text("2", 432, 77), text("3", 472, 77)).paging == Paging(2, 3)


def test_a_labels_pieces_are_not_pages():
    assert facts(text("1 of 3", 40, 30), text("TRK#"), barcode(OURS), table=()).paging is None


def test_a_fax_machines_line_says_nothing_of_the_document():
    page = facts(
        text("14/12/2026 09:12", 20, 10), text("FROM: Ashgrove Pumps Ltd", 150, 10), text("PAGE 04/09", 480, 10)
    )
    assert (page.paging, page.parties) == (None, ())


LAYOUTS = {
    "columns": lambda a, b: [*block(40, 110, a, *PUMPS, "Tel. +44 1469 555100"), *block(320, 110, b, *DENTAL)],
    "beside": lambda a, b: [
        *(text(f"{a}:", 40, 110), *block(170, 110, *PUMPS)),
        *(text(f"{b}:", 40, 170), *block(170, 170, *DENTAL)),
    ],
    "run in": lambda a, b: block(40, 110, f"{a}: {PUMPS[0]}", *PUMPS[1:], f"{b}: {DENTAL[0]}", *DENTAL[1:]),
    "under a person": lambda a, b: [
        *block(40, 110, a, "Jonas Berg", *PUMPS),
        *block(320, 110, b, "Attn: Goods in", *DENTAL),
    ],
    "fields": lambda a, b: [
        *block(40, 110, a, "Tax ID: GB 1234", f"Name: {PUMPS[0]}", f"Address: {PUMPS[1]}", *PUMPS[2:]),
        *block(320, 110, f"{b} (if different):", "Company:", *DENTAL),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("first", "second", "roles"),
    [
        ("Shipper / Exporter", "Deliver to", ("shipper", "consignee")),
        ("From", "To", ("shipper", "consignee")),
        ("Expéditeur", "Facturé à", ("shipper", "buyer")),
        ("Verkäufer", "Empfänger", ("seller", "consignee")),
        ("Gönderici", "Alıcı", ("shipper", "consignee")),
        ("Producent", "Agencja celna", ("maker", "agent")),
        ("Nosūtītājs", "Saņēmējs", ("unknown", "unknown")),
    ],
)
def test_parties_in_any_layout_and_language_typed_or_scanned(layout, first, second, roles):
    lines = [*LAYOUTS[layout](first, second), *TABLE]
    expected = sorted([(roles[0], PUMPS[0].upper(), 3), (roles[1], DENTAL[0].upper(), 2)])
    assert parties(facts(*lines, table=())) == expected
    assert parties(facts(*scanned(lines, degrees=-2.5), table=())) == expected


@pytest.mark.parametrize(
    ("words", "name", "address"),
    [
        ("Ningbo Tools Co., Ltd., 88 Jiangnan Road, Ningbo 315040", "Ningbo Tools Co., Ltd.", "88 Jiangnan Road"),
        (
            "Müller & Söhne GmbH & Co. KG · Hafenstr. 14 · 70565 Stuttgart",
            "Müller & Söhne GmbH & Co. KG",
            "Hafenstr. 14",
        ),
        ("Ateliers Rochefort, 12, rue des Tanneurs, 69007 Lyon", "Ateliers Rochefort", "12, rue des Tanneurs"),
        ("NORRSKEN VERKTYG AB STORGATAN 9, 114 51 STOCKHOLM", "NORRSKEN VERKTYG AB", "STORGATAN 9"),
        ("宁波海天工具有限公司, 宁波市江南路88号", "宁波海天工具有限公司", "宁波市江南路88号"),
    ],
)
@pytest.mark.parametrize(("caption", "role"), [("Exporter: ", "shipper"), ("Feladó: ", "unknown"), ("", "unknown")])
def test_a_party_on_one_line(caption, role, words, name, address):
    (party,) = facts(text(caption + words, 40, 110)).parties
    assert (party.role, party.name, party.address[0]) == (role, name, address)


@pytest.mark.parametrize(
    "lines",
    [
        ("Marta Okonkwo", "77 Birch Crescent", "Calgary AB T2P 1J9"),
        ("Kestrel Labs", "Kaiserring 3", "A-1010 Wien"),
        ("Yıldız Tekstil", "Atatürk Cad. No: 52", "34200 İstanbul"),
        ("Kovárna Brno", "Křenová 19", "602 00 Brno"),
        ("Total Marine Ltd",),
        ("Data Dynamics", "9 Mill Lane", "Guelph ON N1H 3A4"),
        ("株式会社山田製作所", "〒143-0016 東京都大田区大森北1-2-3"),
    ],
)
def test_a_party_needs_no_caption(lines):
    (party,) = facts(*block(40, 110, *lines)).parties
    assert (party.role, party.name, party.address) == ("unknown", lines[0], lines[1:])


def test_a_label_has_its_receiver_beside_a_small_caption():
    lines = [Line("TO", (30, 100, 38, 107), TEXT), *block(42, 99, "JANE DOE", *PUMPS), text("INV: 123", 42, 160)]
    page = facts(*lines, text("PO:", 42, 171), text("DEPT:", 180, 171), text("REF: TC008", 180, 160), table=())
    assert parties(page) == [("consignee", PUMPS[0].upper(), 3)]
    assert references(page) == [("invoice", "123"), ("other", "TC008")]


@pytest.mark.parametrize("to", ["T0 ", "1O ", "T O ", ""])
def test_a_label_has_its_sender_above_its_receiver(to):
    lines = [*block(40, 40, *PUMPS), *block(40, 110, to + DENTAL[0], *DENTAL[1:]), text("TRK#", 40, 200)]
    assert parties(facts(*lines, table=())) == [("consignee", DENTAL[0].upper(), 2), ("shipper", PUMPS[0].upper(), 3)]


@pytest.mark.parametrize("caption", ["Issuing agent", "Izdevējs"])
def test_a_waybill_has_its_agent_below_its_receiver(caption):
    lines = [*block(40, 40, *PUMPS), *block(40, 110, "Consignee", *DENTAL), *block(40, 190, caption, "Zephyr Air Inc")]
    assert [role for role, *_ in parties(facts(large("Air Waybill", 320), *lines))] == ["agent", "consignee", "shipper"]


def test_a_logo_is_neither_a_title_nor_part_of_the_name():
    page = facts(*scanned([large("A Ashgrove Pumps Ltd", size=20), text(", ".join(PUMPS[1:]), 72, 72)]))
    assert (parties(page), page.has_heading) == ([("unknown", PUMPS[0].upper(), 2)], False)
    assert not facts(large("ASHGROVE"), *block(360, 40, *PUMPS)).has_heading


def test_a_broker_or_a_bank_is_an_agent_under_any_caption():
    page = facts(
        text("Muitnieks: Lakeside Customs Brokers Inc, 5 Dock Road", 40, 700), text("Nordic Bank A/S", 40, 730)
    )
    assert [party.role for party in page.parties] == ["agent", "agent"]


def test_an_agent_is_still_one_on_a_page_where_its_caption_is_misread():
    pages = evidence([spotted("BROKER: NORTHGATE AGENCIES LTD")], [spotted("8R0KFP: NORLHGALE AGENCES LTD")]).pages
    assert [party.role for page in pages for party in page.parties] == ["agent", "agent"]


@pytest.mark.parametrize(
    "lines",
    [
        [],
        block(40, 700, "All goods remain the property of Ashgrove Pumps Ltd", "until the buyer has paid in full."),
        block(40, 110, "Shipper's reference", "Spring order"),
        block(40, 110, "Signature of exporter", "Jonas Berg"),
        block(40, 110, "Ship to:", "Same as buyer"),
        [text("Consignee", 40, 110), text("Other", 110, 110)],
        [text("Supplier", 40, 404), text("Code", 260, 404)],
    ],
)
def test_goods_and_boilerplate_name_nobody(lines):
    assert facts(*lines).parties == ()


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("Invoice CV-20417 Date 14 Dec 2026", [("invoice", "CV-20417")]),
        ("INVOICE CV-20417DATE 14 DEC 2026", [("invoice", "CV-20417")]),
        ("Invoice No: INV-26-0534 Your order: 88123", [("invoice", "INV-26-0534"), ("order", "88123")]),
        ("N° de facture : FA 2026/118 du 14/12/2026", [("invoice", "FA 2026/118")]),
        ("Rechnungs-Nr. 4711 / 14.12.2026", [("invoice", "4711")]),
        ("Faktura č. 2026117", [("invoice", "2026117")]),
        ("Invoice no. / Fatura no: 7", [("invoice", "7")]),
        ("Invoice nos. 1001, 1002", [("invoice", "1001"), ("invoice", "1002")]),
        ("发票号码：HT2026118", [("invoice", "HT2026118")]),
        ("Numurs: INV-2026-118", [("invoice", "INV-2026-118")]),
        ("Lieferschein Nr. 55120", [("other", "55120")]),
        ("Invoice date: 2026-12-14", []),
        ("Invoice: 14 Dec 2026", []),
        ("Invoice Dec 2026", []),
        ("Faktura nr FV 12/03/2026", [("invoice", "FV 12/03/2026")]),
        ("Facture du 12/03/2026", []),
        ("Invoice: Dec 14, 2026", []),
        ("Order minimum 500", []),
        ("INVOICE NO: INV- 26-118", [("invoice", "INV- 26-118")]),
        ("Tax invoice ABN 51 824 753 556", []),
        ("Invoice total 1250.00", []),
        ("Invoice 1,250.00", []),
        ("PO Box 1250", []),
        ("Pay this invoice within 120 days", []),
        ("Replaces invoice no. 1001", []),
    ],
)
def test_references(words, found):
    assert references(facts(text(words, 40, 110))) == found


@pytest.mark.parametrize(("degrees", "turn"), [(0, 0), (3, 0), (-3, 90), (1, 180)])
@pytest.mark.parametrize("is_in_boxes", [False, True])
def test_a_reference_is_beside_or_under_its_caption_however_the_page_lay(is_in_boxes, degrees, turn):
    lines = [large("INVOICE"), text("Page 1 of 2", 480, 750), *TABLE]
    for at, (caption, value) in enumerate(
        [("Invoice no.", "A-6044"), ("Date", "14.12.2026"), ("Your order", "8084423")]
    ):
        in_boxes = text(caption, 40 + 150 * at, 200), text(value, 40 + 150 * at, 213)
        lines += in_boxes if is_in_boxes else (text(caption, 300, 200 + 13 * at), text(value, 500, 200 + 13 * at))
    size = (792, 612) if turn == 90 else (612, 792)
    reading = Reading(READERS, (PageReading(1, *size, tuple(scanned(lines, degrees, turn)), True),), Depth.FAST)
    (page,) = observe("a.pdf", [reading], Rules()).pages
    assert sorted(references(page)) == [("invoice", "A-6044"), ("order", "8084423")]
    assert (page.kind, page.has_heading, page.paging, page.is_exact) == ("invoice", True, Paging(1, 2), False)


def test_a_caption_may_have_a_word_before_it():
    page = facts(text("Our invoice", 40, 40), text("26-388052", 170, 40))
    assert (references(page), page.has_heading) == ([("invoice", "26-388052")], False)


def test_a_column_of_item_codes_and_a_waybill_number_by_the_title_are_no_references():
    assert references(facts(text("Réf.", 260, 405), large("Facture"), text(OURS, 40, 80))) == []


@pytest.mark.parametrize("title", ["Facture de vente n° 2026/47", "Fattura accompagnatoria 2026/47"])
def test_a_title_may_have_more_words_before_its_number(title):
    assert references(facts(large(title))) == [("invoice", "2026/47")]


def test_a_plain_number_by_the_title_is_the_invoices():
    assert references(facts(large("INVOICE"), text("No. 20417", 400, 80))) == [("invoice", "20417")]


def test_a_doubted_digit_makes_a_reference_unsure():
    lines = [spotted("INVOICE NO: 20417", doubts=(Doubt(14, 0.6, "1"),)), spotted("ORDER NO: 88123", y=130)]
    assert [one.is_sure for one in facts(*lines).references] == [False, True]


@pytest.mark.parametrize(
    ("doubts", "second", "is_sure"),
    [
        ((Doubt(13, 0.5, "TJ"),), None, True),
        ((Doubt(17, 0.6, "1"),), "Invoice No: CI/20417", True),
        ((Doubt(17, 0.6, "1"),), "Invoice No: CI/204170", False),
        ((), "Invoice No: CI/20477", False),
    ],
)
def test_a_reference_is_sure_by_its_digits_and_by_a_second_reader(doubts, second, is_sure):
    first = spotted("INVOICE NO: CI/20417", doubts=doubts)
    lines = [first, replace(first, text=second, reader=PPOCR, confidence=0.95, doubts=())] if second else [first]
    assert [one.is_sure for one in facts(*lines).references] == [is_sure]


@pytest.mark.parametrize("caption", ["Factura n.º", "N.º da fatura:", "Número da faturm", "Fact.nr.:"])
def test_an_invoices_caption_may_be_abbreviated_or_misread(caption):
    assert references(facts(*scanned([text(f"{caption} EX20417")]))) == [("invoice", "EX20417")]


def test_a_title_just_above_a_value_is_not_its_caption():
    lines = [text("Invoice no.:", 40, 72), text("E81375", 140, 72), text("Incoterms:", 40, 86)]
    assert references(facts(large("DELIVERY NOTE"), *lines)) == [("invoice", "E81375")]


def test_a_tables_headers_may_be_read_as_one_line():
    lines = [spotted("INVOICE NO. DATE ACCOUNT"), spotted("26-50461", y=113)]
    assert references(facts(*lines)) == [("invoice", "26-50461")]


def test_specks_beside_a_party_do_not_make_it_a_line_of_goods():
    specks = [Line("8163", (x, 113, x + 12, 118), SPOTTER, confidence=0.2) for x in (400, 450)]
    lines = scanned(block(40, 100, "Ship to:", *DENTAL))
    assert parties(facts(*lines, *specks)) == [("consignee", DENTAL[0].upper(), 2)]


def test_a_poor_reading_of_text_under_a_stamp_names_nobody():
    smear = Line("PRAIRE ACUSTOMSCE8R0", (39, 100, 260, 126), SPOTTER, confidence=0.79)
    assert parties(facts(*block(40, 100, "Ship to:", *DENTAL), smear)) == [("consignee", DENTAL[0].upper(), 2)]


def test_each_printed_line_is_taken_once_from_its_best_reader_and_in_one_piece():
    fast = [spotted("SHIPPER"), spotted("ASHGR0VE PUMP5 LTO", y=112, confidence=0.7), spotted("4 KILN", y=124)]
    deep = [spotted("SHIPPER", look="page"), text(PUMPS[0], y=112, reader=PPOCR), spotted("LANE", 134, 124)]
    (party,) = facts(*fast, *deep).parties
    assert (party.name, party.address) == (PUMPS[0], ("4 KILN LANE",))


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("AWB No: 176-1234 5675", ("17612345675",)),
        ("176-12345675", ("17612345675",)),
        ("Shipped via DHL 33 1881 0025", ("3318810025",)),
        ("1Z 999 AA1 01 2345 6784", ("1Z999AA10123456784",)),
        ("Tracking no: EE123456785GB", ("EE123456785GB",)),
        ("Waybill no. 12345678", ("12345678",)),
        (f"AWB No: {OURS[:-2]}1", ()),
        (f"AWB No: {fours(OURS)[:9]}", ()),
        (f"TRK# {fours(OURS)} 0430", ()),
        ("Replaces AWB 176-12345675", ()),
        ("Tel 176-12345675", ()),
        ("DHL account 950123456", ()),
        ("Consignment No: GE482913775WW", ("GE482913775WW",)),
        ("B/L No: MAEU254871203", ("MAEU254871203",)),
        (f"B/L No: {OURS}", ()),
    ],
)
def test_other_carriers_numbers(words, found):
    assert facts(text(words)).other_numbers == found


@pytest.mark.parametrize("place", [(200, 100), (40, 113)])
@pytest.mark.parametrize(
    ("caption", "found"),
    [("DHL waybill", ("3318810025",)), ("Waybill", ("3318810025",)), ("DHL account", ()), ("Previous waybill", ())],
)
def test_another_carriers_number_may_be_in_the_cell_by_its_caption(caption, place, found):
    assert facts(text(caption, 40, 100), text("3318810025", *place)).other_numbers == found


def test_a_format_that_the_site_handles_is_no_other_number():
    assert evidence([text("AWB No: 176-12345675")], rules=Rules(("fedex", "iata"))).pages[0].other_numbers == ()


def test_a_page_is_illegible_if_a_name_could_hide_in_what_was_not_read():
    garbled = [spotted("X7 *V8* 0T*L", y=100 + 12 * row, confidence=0.6) for row in range(8)]
    thai = block(40, 100, "บริษัท สยามเครื่องมือ", "ถนนสุขุมวิท", "กรุงเทพมหานคร")
    assert not facts(*garbled).is_legible
    assert not facts(*thai, table=()).is_legible
    greek = [spotted("EITOPLKN KPNTNG", y=100 + 12 * row, confidence=0.9) for row in range(4)]
    assert not facts(*greek, table=()).is_legible
    assert facts(*garbled[:1]).is_legible
    assert facts(*garbled, *block(320, 100, *PUMPS)).is_legible
    assert evidence(garbled[:1], depth=Depth.WHOLE_PAGES).pages[0].is_legible
    assert not evidence([]).pages[0].is_legible


_WORDS = f"0 17 2026 : / - , . * ( ) # __ of no Ltd AB TO INV Shipper Name Invoice Page AWB Road 号 ß ﬁ \n {OURS}"
_BITS = st.sampled_from(_WORDS.split(" "))
_LINES = st.builds(
    lambda bits, x, y, width, height, reader, turn: Line("".join(bits), (x, y, x + width, y + height), reader, turn),
    st.lists(st.tuples(_BITS, st.sampled_from(["", " "])).map("".join), max_size=7),
    st.sampled_from([0, 40, 45, 120]),
    st.sampled_from([0, 100, 104, 112, 124, 780]),
    st.sampled_from([0, 5, 70, 300]),
    st.sampled_from([0, 10, 24]),
    st.sampled_from([TEXT, SPOTTER]),
    st.sampled_from([0, 0, 0, 90]),
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(_LINES, max_size=8))
@example([text("Filter AB . ")])
@example([Line("AWB", (40, 100, 40, 110), TEXT), text(OURS, 45)])
def test_any_writing_gives_facts_and_none_is_empty(lines):
    page = facts(*lines, table=())
    assert all(party.name for party in page.parties)
    assert all(reference.value for reference in page.references)
