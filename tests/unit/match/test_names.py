import pytest

from awbflow.domain.decisions import Caption
from awbflow.domain.families import Context
from awbflow_match.extract.names import in_names
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from tests.support.mail_texts import fresh
from tests.support.readings import DEFAULT_RULES, LISTED, NEXT, OURS, readings, text


def filed_under(subject):
    outcome = recommend(
        observe("a.pdf", readings([text("Packing list")]), DEFAULT_RULES, subject), ListSnapshot(LISTED)
    )
    return [filing.awb for filing in outcome.filings]


@pytest.mark.parametrize("subject", [f"RE: {OURS}", f"Invoice for AWB {OURS}", f"Invoice no. 4471, {OURS}"])
def test_one_number_in_a_subject_is_evidence(subject):
    assert filed_under(subject) == [OURS]


@pytest.mark.parametrize(
    "subject", [f"{OURS}/{NEXT[10:]}", f"{OURS}, {NEXT[8:]}", f"Tel {OURS}", f"Invoice no. {OURS}", f"Tel: {OURS}"]
)
def test_one_with_a_second_ending_or_given_as_something_else_is_not(subject):
    assert filed_under(subject) == []


def seen_in(name="a.pdf", subject=None, **context):
    found = in_names(name, subject, DEFAULT_RULES, Context(**context))
    return [(one.value, one.caption) if one.is_whole else one.value for one in found]


@pytest.mark.parametrize("prefix", ["RE:", "AW:", "SV:", "Rif:", "Odp:", "回复：", "Re[2]:", "[EXT] RE :", "FW: Re:"])  # noqa: RUF001
def test_a_replys_subject_is_marked(prefix):
    assert seen_in(subject=f"{prefix} AWB {OURS}") == [(OURS, Caption.REPLY)]


def test_a_reply_is_also_told_by_its_header_and_not_by_a_word_that_ends_alike():
    assert seen_in(subject=f"AWB {OURS}", is_reply=True) == [(OURS, Caption.REPLY)]
    assert seen_in(subject=f"Software: AWB {OURS}") == [(OURS, Caption.MENTION)]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (f"Hello,\n\nattached is the invoice for AWB {OURS}.", [(OURS, Caption.MENTION)]),
        (f"AWB: {OURS}\nPieces: 3", [(OURS, Caption.MENTION)]),
        (f"It replaces\nAWB {OURS}", [(OURS, Caption.OTHER_SHIPMENT)]),
        (f"It replaces:\n\n{OURS}", [(OURS, Caption.OTHER_SHIPMENT)]),
        (f"We still wonder whether {OURS} was ever collected.", [(OURS, Caption.SENTENCE)]),
        (f"Here it is.\n\nKind regards\nAnn\n{OURS}", []),
        (f"Here it is.\n-- \nAnn\n\nPS: AWB {OURS}", [(OURS, Caption.SENTENCE)]),
        (f"Here it is.\n\nThanks\nAnn\n\nAttached is the invoice for AWB {OURS}.", [(OURS, Caption.SENTENCE)]),
        (f"Hello,\n\nThanks\n\nAttached is the invoice for AWB {OURS}.", [(OURS, Caption.MENTION)]),
        (f"Here it is.\nSaatja: bo@example.com\n\nAWB {OURS}", [(OURS, Caption.SENTENCE)]),
        (f"Here it is.\n\nBo wrote:\n\nAWB {OURS}", [(OURS, Caption.SENTENCE)]),
        (f"Here it is.\n__________\n\nAWB {OURS}", [(OURS, Caption.SENTENCE)]),
        ("It went by UPS, 1Z999AA10123456784.", ["1Z999AA10123456784"]),
        ("AWB 176-12345675", ["17612345675"]),
        (f"AWB {OURS[:-1]}", [OURS[:-1]]),
        ("Invoice 20270104 for order 4500012345, tel. +49 40 1234 5678", []),
    ],
)
def test_the_numbers_in_a_mails_text(said, expected):
    assert seen_in(subject="", mail_texts=(fresh(said),)) == expected


def test_a_subject_ties_nothing_once_its_text_is_lost():
    assert seen_in(subject=f"AWB {OURS}", is_text_lost=True) == [(OURS, Caption.SENTENCE)]


@pytest.mark.parametrize(
    "name",
    [
        "Scan_20261214_0900",
        "IMG 2026-12-14 09.00",
        "2026-12-14-09-00",
        "SKM_261214_090015",
        "14122026 0900",
        "141226090015",
    ],
)
def test_a_timestamp_is_no_shipments_number(name):
    assert all(one.is_lookalike for one in in_names(f"{name}.pdf", None, DEFAULT_RULES, Context()))


@pytest.mark.parametrize("name", [OURS, "2612 1409 0015", "AWB 261214090015"])
def test_a_number_that_is_captioned_or_grouped_as_printed_is_no_timestamp(name):
    assert [one.is_lookalike for one in in_names(f"{name}.pdf", None, DEFAULT_RULES, Context())] == [False]


def test_an_inner_folder_narrows_an_outer_one_but_does_not_overrule_it():
    assert seen_in(folder=f"{OURS}_{NEXT}.zip/{NEXT}") == [(NEXT, None)]
    assert seen_in(folder=f"{OURS}.zip/{NEXT}") == [(OURS, None), (NEXT, None)]


@pytest.mark.parametrize(
    ("said", "caption"),
    [
        ("Here is the invoice for the next shipment, AWB to follow.", Caption.OTHER_SHIPMENT),
        ("Anbei die Rechnung für die neue Sendung.", Caption.OTHER_SHIPMENT),
        ("Voici la facture de l'envoi suivant.", Caption.OTHER_SHIPMENT),
        ("Here is the new invoice for this shipment.", Caption.REPLY),
        (f"Here is the invoice for the new shipment, AWB {OURS}.", Caption.REPLY),
    ],
)
def test_a_reply_that_turns_to_the_next_shipment_leaves_its_subject_behind(said, caption):
    context = Context(mail_texts=(fresh(said),))
    assert in_names("a.pdf", f"RE: AWB {OURS}", DEFAULT_RULES, context)[0].caption is caption
