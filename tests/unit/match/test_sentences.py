"""Whose number it is, by the sentence or the field in which it stands."""

import pytest

from awbflow.domain.decisions import Caption
from awbflow.domain.policy import Rules
from awbflow_match.extract.sentences import whose_number
from tests.support.readings import OTHER, OURS, as_scanned, evidence, fours, number, reread, spotted, text, turned

ANOTHERS = [
    "This shipment replaces AWB {}.",
    "Return of AWB {} for repair.",
    "Balance of the order. Previous shipment {}.",
    "Original AWB: {}",
    "Prev. AWB no.: {}",
    "Replacement for goods sent under air waybill no. {}",
    "AWB No: {} (cancelled)",
    "AWB {} arrived damaged",
    "The next shipment goes under AWB {}",
    "Diese Sendung ersetzt AWB Nr. {}.",
    "Rücksendung zu Frachtbrief {}",
    "AWB {} wurde storniert.",
    "Cet envoi remplace la LTA n° {}.",
    "En retour de LTA {}",
    "Este envío sustituye a la guía aérea {}.",
    "Guía anterior: {}",
    "Questa spedizione sostituisce AWB {}",
    "Devolução da remessa AWB {}",
    "Deze zending vervangt AWB {}",
    "Przesyłka zastępuje AWB nr {}",
    "Bu gönderi AWB {} yerine gönderilmiştir.",
    "Denna sändning ersätter AWB {}",
    "Tämä lähetys korvaa AWB {}",
    "Tato zásilka nahrazuje AWB {}",
]
UNCLEAR = [
    "Izvorni AWB: {}",
    "Ref. our shipment AWB {}",
    "This shipment completes AWB {}.",
    "Samples were sent under AWB {}",
    "Goods shipped under AWB {} got wet.",
    "The goods were damaged. They were shipped under AWB {}.",
    "See also AWB No: {}",
    "Related AWB: {}",
    "Saldo della spedizione {}",
    "AWB no. {} came two boxes short",
    "Ez a küldemény helyettesíti az AWB no. {} szállítmányt.",
    "Helyettesíti AWB {}",
    "AWB {} helyett",
    "Acest transport înlocuiește expedierea AWB: {}",
    "Kiriman ini menggantikan {}.",
]
OWN = [
    "FedEx Express AWB: {}",
    "Nomor AWB: {}",
    "Incoterms: FOB Shanghai AWB: {}",
    "{}",
    "AWB No: {}",
    "AWB No: {} Original",
    "AWB {} CA",
    "AWB No: {} Gross weight: 12 kg Country of origin: China",
    "Invoice CV-17 Date 14 Dec 2026 AWB {}",
    "Incoterms: DAP Toronto AWB No: {}",
    "Not negotiable Air Waybill {}",
    "Shipped via FedEx {}",
    "Your tracking number is {}.",
    "Please find the invoice for AWB {} attached.",
    "Attached is the stamped phytosanitary certificate for AWB {}.",
    "Goods travel under AWB {}, and duties are for the buyer's account.",
    "Ihre Sendungsnummer lautet {}.",
    "Die Ware wurde heute mit FedEx unter AWB {} versandt.",
    "Anbei die Rechnung zu AWB {}.",
    "Veuillez trouver ci-joint la facture pour la LTA {}.",
    "Les marchandises voyagent sous LTA n° {}",
    "Su número de seguimiento es {}",
    "La merce viaggia con AWB {}",
    "Segue em anexo a fatura do AWB {}",
    "Verzonden via FedEx {}",
    "W załączeniu faktura do AWB {}",
    "AWB {} için fatura ektedir.",
    "Varorna skickas med FedEx {}",
    "Zboží bylo odesláno pod AWB {}",
    "Tavarat on lähetetty lentorahtikirjalla {}.",
    "Fuvarlevél száma: {}",
    "Fuvarlevél száma {}",
    "Pavadzīme / AWB No. {}",
    "AWB száma {}",
]


def whose(*lines, value=OURS, **more):
    (caption,) = {seen.caption for seen in evidence(lines, **more).observations if seen.value == value}
    return caption if caption in (Caption.SENTENCE, Caption.OTHER_SHIPMENT) else None


@pytest.mark.parametrize("write", [text, as_scanned])
@pytest.mark.parametrize(
    ("sentences", "caption"), [(ANOTHERS, Caption.OTHER_SHIPMENT), (UNCLEAR, Caption.SENTENCE), (OWN, None)]
)
def test_only_a_field_or_a_plain_sentence_gives_a_number_as_this_shipments(write, sentences, caption):
    found = {one: whose(write(one.format(fours(OURS)))) for one in sentences}
    assert found == dict.fromkeys(sentences, caption)


@pytest.mark.parametrize(
    ("words", "caption"),
    [
        ("本批货物替代运单{}", Caption.OTHER_SHIPMENT),
        ("原运单号: {}", Caption.OTHER_SHIPMENT),
        ("運送状番号{}の代替品です", Caption.OTHER_SHIPMENT),
        ("运单{}少了两箱，我们正在调查", Caption.SENTENCE),  # noqa: RUF001
        ("附件是运单{}的发票。", None),
        ("운송장번호 {}", None),
        ("RETUM OF AWB {}", Caption.SENTENCE),
        ("THIS SHIPMENT REPIACESAWB {}", Caption.OTHER_SHIPMENT),
        ("SHIPPEDVIA FEDEX {}", None),
        ("YOUR TRACKNG NUM BER IS {}", None),
        ("******** **** ***** AWB {} ******", Caption.SENTENCE),
    ],
)
def test_other_scripts_and_a_scans_slips(words, caption):
    assert whose((spotted if words.isascii() else text)(words.format(OURS))) == caption


@pytest.mark.parametrize(
    "words", ["AWB {own} replaces AWB {old}", "AWB No: {own} (return of {old})", "AWB {old} was cancelled. AWB {own}"]
)
def test_a_cue_speaks_only_of_its_own_number(words):
    line = text(words.format(own=OURS, old=OTHER))
    assert (whose(line), whose(line, value=OTHER)) == (None, Caption.OTHER_SHIPMENT)


@pytest.mark.parametrize("turn", [0, 90, 180])
@pytest.mark.parametrize(
    "lines",
    [
        [text(f"Replaces AWBs {OTHER} and {OURS}")],
        [text("Original AWB:"), text(OURS, x=200)],
        [text("Previous AWBs"), text(OTHER, y=114), text(OURS, y=128)],
        [text("Replaces"), text(f"AWB {OURS}", x=180)],
        [text("Previous shipment:"), text(f"AWB No: {OURS}", y=113)],
        [text("These goods are sent free of charge and replace those of"), text(f"AWB {OURS}", y=112)],
        [text("These goods are sent free of charge and replace air waybill"), text(f"{OURS}.", y=112)],
        [text(f"The goods that we sent to you under AWB {OURS}"), text("were returned to us.", y=112)],
        [spotted("THIS SHIPMENT REPLACES"), spotted("AWB", x=214), line := spotted(OURS, x=233), reread(line, OURS)],
    ],
)
def test_the_words_may_be_in_another_cell_line_or_piece(lines, turn):
    assert whose(*(turned(line, turn) for line in lines)) is Caption.OTHER_SHIPMENT


@pytest.mark.parametrize(
    "near",
    [
        text("ORIGINAL", y=88),
        text("Reason for export: return", y=88),
        text(f"This shipment replaces the one sent under AWB {OTHER}", y=88),
        text(f"This shipment replaces the one sent under AWB {OTHER}", y=112),
        text("Replaces AWB:", x=300),
    ],
)
@pytest.mark.parametrize("caption", ["AWB No:", "AWB", "Shipped via FedEx"])
def test_a_field_is_not_swayed_by_its_neighbours(near, caption):
    assert whose(text(f"{caption} {OURS}"), near) is None


def test_a_sites_own_caption_is_a_field():
    assert whose(text(f"Return docket of record {OURS}"), rules=Rules(captions=("Return docket of record",))) is None


@pytest.mark.parametrize(
    ("words", "caption"),
    [
        ("Thanks. Attached is the invoice for our next shipment, AWB {}.", None),
        ("Hi Anneke, please clear AWB {} today", None),
        ("Our next shipment will be AWB {}", Caption.SENTENCE),
        ("Any news of AWB {}?", Caption.SENTENCE),
        ("Attached is the invoice for the goods that replace AWB {}.", Caption.OTHER_SHIPMENT),
    ],
)
def test_a_mail_is_judged_alike_but_may_bring_the_next_shipments_papers(words, caption):
    start = words.index("{")
    assert whose_number(text(words.format(OURS)), start, start + len(OURS), is_mail=True) == caption


def test_a_header_covers_its_whole_column():
    codes = [number(84818012345 + 7 * row) for row in range(4)]
    cells = [("Goods", "HS code", "Qty"), *(("Valve", code, "4") for code in ("84818099", *codes))]
    table = [text(cell, 100 + 100 * x, 100 + 18 * y) for y, row in enumerate(cells) for x, cell in enumerate(row)]
    seen = evidence([*table, text(OURS, 200, 215)]).observations
    assert {one.value: one.caption for one in seen} == {**dict.fromkeys(codes, Caption.CONTRARY), OURS: None}


@pytest.mark.parametrize(
    "lines", [[text(f"Ref FDX{OTHER}CA")], [text(digit, 580, 100 + 12 * at) for at, digit in enumerate(OTHER)]]
)
def test_a_number_inside_a_code_or_down_a_margin_is_observed_but_not_whole(lines):
    assert [(seen.value, seen.is_whole) for seen in evidence(lines).observations] == [(OTHER, False)]
