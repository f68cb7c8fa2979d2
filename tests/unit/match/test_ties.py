"""Which shipment each document of a file goes under, and by what tie."""

from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from awbflow.domain.decisions import Caption, Filing
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.references import ListedReference, reference_key
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.page_facts import Party, Reference, ReferenceKind, Role
from awbflow_match.rules.recommend import needs_relatives
from tests.support.readings import LISTED, NEXT, OTHER, OURS, STRANGER, barcode, number, spotted, text
from tests.support.stacks import (
    BLANK,
    FOUNDRY,
    HARBOUR,
    KESTREL,
    ORCHID,
    PRAIRIE,
    cover,
    decided,
    fates,
    file,
    sheet,
    ties,
)

WAYBILL = sheet("waybill", KESTREL, HARBOUR, awb=OURS)
INVOICE = sheet("invoice", KESTREL, HARBOUR, invoice="KP-20417")
OTHER_WAYBILL = sheet("waybill", ORCHID, PRAIRIE, awb=OTHER)
OTHER_INVOICE = sheet("invoice", ORCHID, PRAIRIE, invoice="88310")
MAKERS = sheet("certificate", others=(Party(Role.MAKER, *FOUNDRY), Party(Role.BUYER, *KESTREL)))


def captioned(value, caption):
    return lambda seen: replace(seen, caption=caption) if seen.value == value else seen


class TestWhatDocumentsShare:
    def test_both_parties_tie_wherever_the_documents_lie(self):
        outcome = decided(INVOICE, OTHER_WAYBILL, WAYBILL, OTHER_INVOICE)
        assert (outcome.status, outcome.filings) == ("matched", (Filing(OURS, (1, 3)), Filing(OTHER, (2, 4))))
        assert outcome.documents[0].tie == Tie(TieKind.PARTIES, 3)

    @pytest.mark.parametrize("parties", [(KESTREL, PRAIRIE), (ORCHID, HARBOUR), (HARBOUR, KESTREL), (KESTREL,), ()])
    def test_one_party_the_broker_the_town_or_a_return_tie_nothing(self, parties):
        assert fates(WAYBILL, sheet("invoice", *parties)) == [OURS, "no_tie"]

    def test_a_tie_leads_on_to_further_documents(self):
        packing_list = sheet("packing_list", invoice="kp 20417")
        assert ties(packing_list, INVOICE, WAYBILL) == ["invoice_number", "parties", "own_number"]

    def test_a_short_invoice_number_ties_a_paper_that_names_no_parties(self):
        ours = sheet("invoice", KESTREL, HARBOUR, invoice="7639", awb=OURS)
        assert fates(ours, sheet("packing_list", invoice="7639")) == [OURS, OURS]

    def test_only_invoice_numbers_tell_apart_shipments_between_the_same_parties(self):
        def papers(kind, *awbs):
            return [sheet(kind, KESTREL, HARBOUR, invoice=f"KP-2041{n}", awb=awb) for n, awb in enumerate(awbs)]

        stack = *papers("invoice", OURS, NEXT), *papers("packing_list", None, None, None)
        assert fates(*stack) == [OURS, NEXT, OURS, NEXT, "several_ties"]

    def test_a_doubted_digit_does_not_choose_between_consecutive_invoices(self):
        first, second = (
            sheet("invoice", KESTREL, HARBOUR, invoice=f"2041{n}", awb=awb) for n, awb in enumerate((OURS, NEXT))
        )
        doubted = sheet("packing_list", KESTREL, HARBOUR, invoice=Reference(ReferenceKind.INVOICE, "20410", False))
        assert fates(first, second, doubted) == [OURS, NEXT, "several_ties"]
        assert fates(first, doubted) == [OURS, OURS]

    @pytest.mark.parametrize(
        ("invoice", "parties"), [("KP-20417", (ORCHID, PRAIRIE)), ("KP-20417", (KESTREL, PRAIRIE)), ("17", ())]
    )
    def test_an_invoice_number_that_is_shared_by_chance_ties_nothing(self, invoice, parties):
        ours = sheet("invoice", KESTREL, HARBOUR, invoice=invoice, awb=OURS)
        assert fates(ours, sheet("packing_list", *parties, invoice=invoice)) == [OURS, "no_tie"]

    @pytest.mark.parametrize(
        ("rival", "reason"),
        [
            (sheet("waybill", KESTREL, HARBOUR, awb=STRANGER), "not_listed"),
            (sheet("waybill", KESTREL, awb=NEXT), NEXT),
            (sheet("label", awb=NEXT), NEXT),
            (sheet("label", KESTREL, HARBOUR, lines=[barcode("")]), "unreadable_number"),
            (sheet("waybill", KESTREL, HARBOUR, other_numbers=("17612345675",)), "other_carrier"),
            (sheet("waybill", KESTREL, HARBOUR, lines=[spotted("AWB: 4771 79O8 12")]), "unreadable_number"),
        ],
    )
    def test_a_shipment_that_could_have_the_same_parties_is_a_rival_even_if_it_cannot_be_filed(self, rival, reason):
        assert fates(WAYBILL, INVOICE, rival) == [OURS, "several_ties", reason]

    def test_a_label_that_names_nobody_casts_no_doubt_on_papers_far_from_it(self):
        assert fates(INVOICE, WAYBILL, sheet("label", awb=NEXT)) == [OURS, OURS, NEXT]

    def test_an_unlisted_shipments_papers_wait_together_and_the_rest_is_filed(self):
        outcome = decided(WAYBILL, OTHER_INVOICE, OTHER_WAYBILL, INVOICE, listed={OURS})
        assert (outcome.status, outcome.reason) == ("needs_review", "not_listed")
        assert (outcome.filings, outcome.proposals) == ((Filing(OURS, (1, 4)),), (Filing(OTHER, (2, 3)),))


class TestSupportingPapers:
    @pytest.mark.parametrize(
        "paper",
        [MAKERS, sheet("safety_sheet", others=(Party(Role.SELLER, *FOUNDRY),)), sheet("letter", ORCHID), sheet()],
    )
    def test_they_go_with_the_only_shipment(self, paper):
        assert fates(paper, WAYBILL, INVOICE) == [OURS] * 3

    def test_so_does_a_second_invoice_between_the_same_parties(self):
        assert fates(WAYBILL, INVOICE, sheet("invoice", KESTREL, HARBOUR, invoice="KP-20500")) == [OURS] * 3

    def test_in_a_stack_they_need_a_tie(self):
        assert fates(WAYBILL, MAKERS, OTHER_WAYBILL) == [OURS, "no_tie", OTHER]
        assert fates(WAYBILL, MAKERS, OTHER_INVOICE) == [OURS, "no_tie", "no_tie"]

    @pytest.mark.parametrize(
        "paper",
        [
            sheet("certificate", KESTREL, PRAIRIE),
            sheet("certificate", ORCHID, HARBOUR),
            sheet("declaration", invoice="88310"),
            sheet(has_heading=True, others=(Party(Role.UNKNOWN, *KESTREL), Party(Role.UNKNOWN, *PRAIRIE))),
        ],
    )
    def test_one_that_speaks_of_another_shipment_is_open(self, paper):
        assert fates(WAYBILL, INVOICE, paper) == [OURS, OURS, "no_tie"]

    def test_a_titled_page_that_names_nobody_follows_unless_it_could_lead_the_next_shipment(self):
        titled = sheet("safety_sheet")
        assert fates(WAYBILL, titled, INVOICE, titled, OTHER_WAYBILL, titled) == [
            OURS,
            OURS,
            OURS,
            "no_tie",
            OTHER,
            OTHER,
        ]

    @pytest.mark.parametrize("unknown", [sheet(has_heading=True), sheet(is_legible=False)])
    def test_in_a_stack_a_page_that_we_do_not_understand_follows_nothing(self, unknown):
        assert fates(OTHER_WAYBILL, WAYBILL, unknown, INVOICE) == [OTHER, OURS, "no_tie", OURS]


class TestSplitting:
    @pytest.mark.parametrize(
        "later",
        [
            sheet(),
            sheet(paging=(2, 2)),
            sheet(invoice="KP-20417"),
            sheet("conditions", others=(Party(Role.UNKNOWN, *KESTREL),)),
            sheet(invoice="KP-20477", is_exact=False),
            sheet("invoice", KESTREL, HARBOUR, paging=(2, 2)),
            sheet("invoice", KESTREL),
        ],
    )
    def test_a_later_page_stays_with_its_first(self, later):
        documents = decided(INVOICE, BLANK, later, OTHER_WAYBILL, WAYBILL).documents
        assert [(one.pages, one.awb) for one in documents[:2]] == [((1, 3), OURS), ((2,), None)]

    @pytest.mark.parametrize(
        "stray", [sheet(invoice="KP-20418"), sheet(paging=(3, 4)), sheet("other", ORCHID), sheet(is_legible=False)]
    )
    def test_a_page_of_some_other_document_does_not(self, stray):
        assert fates(WAYBILL, INVOICE, stray, OTHER_WAYBILL) == [OURS, OURS, "no_tie", OTHER]

    @pytest.mark.parametrize("kind", ["invoice", "other"])
    def test_the_next_invoice_is_no_later_page_though_its_number_is_a_slip_away(self, kind):
        first = sheet("invoice", KESTREL, HARBOUR, invoice="20417", awb=OURS, is_exact=False)
        second = sheet(kind, KESTREL, HARBOUR, invoice="20418", is_exact=False)
        label = sheet("label", KESTREL, HARBOUR, awb=NEXT, invoice=Reference(ReferenceKind.OTHER, "20418"))
        assert fates(first, second, label) == [OURS, NEXT, NEXT]

    def test_a_number_on_a_later_page_counts_for_the_first_only_if_that_page_says_that_it_goes_on(self):
        assert fates(INVOICE, sheet(awb=OURS, paging=(2, 2))) == [OURS, OURS]
        assert fates(INVOICE, sheet(awb=OURS)) == ["no_tie", OURS]

    def test_a_count_of_the_whole_file_joins_no_strangers(self):
        pages = [
            replace(one, facts=replace(one.facts, paging=sheet(paging=(n, 3)).facts.paging))
            for n, one in enumerate((sheet("invoice", KESTREL, HARBOUR, awb=OURS), OTHER_INVOICE, OTHER_WAYBILL), 1)
        ]
        assert fates(*pages) == [OURS, OTHER, OTHER]

    def test_a_pile_that_was_scanned_last_page_first_loses_no_page_to_the_shipment_before(self):
        first = sheet("invoice", ORCHID, PRAIRIE, awb=OTHER, paging=(1, 2))
        assert fates(sheet("invoice", awb=OURS), sheet(paging=(2, 2)), first) == [OURS, "no_tie", OTHER]

    def test_a_file_of_blank_pages_goes_to_a_person(self):
        assert fates(BLANK, BLANK) == ["no_number"] * 2

    def test_with_splitting_off_a_file_is_one_document(self):
        whole = {"rules": Rules(split_stacks=False)}
        assert fates(WAYBILL, BLANK, OTHER_INVOICE, **whole) == [OURS] * 3
        assert fates(WAYBILL, OTHER_WAYBILL, **whole) == ["several_numbers"] * 2
        assert decided(WAYBILL, OTHER_WAYBILL, INVOICE, **whole).proposals == (
            Filing(OURS, (1, 3)),
            Filing(OTHER, (2,)),
        )


class TestWhoseNumber:
    @pytest.mark.parametrize("caption", [Caption.SENTENCE, Caption.OTHER_SHIPMENT])
    def test_a_mention_yields_to_the_documents_own_number_and_alone_files_nothing(self, caption):
        mention = {"lines": [text(OTHER, y=300)]}
        assert fates(sheet("invoice", awb=OURS, **mention), change=captioned(OTHER, caption)) == [OURS]
        assert fates(sheet("invoice", **mention), change=captioned(OTHER, caption)) == ["only_mentioned"]

    def test_a_replacement_does_not_go_with_the_shipment_that_it_replaces(self):
        def change(seen):
            return replace(seen, caption=Caption.OTHER_SHIPMENT) if seen.page == 2 else seen

        replacement = sheet("invoice", KESTREL, HARBOUR, lines=[text(OURS, y=300)])
        assert fates(WAYBILL, replacement, change=change) == [OURS, "only_mentioned"]
        assert fates(sheet("waybill", KESTREL, HARBOUR, awb=NEXT), replacement, change=change) == [NEXT, NEXT]

    def test_a_number_that_is_corrected_on_one_document_files_none(self):
        def change(seen):
            return replace(seen, is_corrected=seen.page == 1)

        stack = WAYBILL, sheet("invoice", awb=OURS), OTHER_WAYBILL
        assert fates(*stack, change=change) == ["corrected_number", "corrected_number", OTHER]


class TestNames:
    @pytest.mark.parametrize("source", ["filename", "upload", "folder", "subject", "mail_text"])
    def test_a_name_ties_unless_the_pages_speak_against_it(self, source):
        named = {"given": [(source, OURS, None)]}
        assert (fates(INVOICE, MAKERS, **named), ties(INVOICE, **named)) == ([OURS, OURS], [source])
        assert fates(sheet("label", awb=OURS), INVOICE, **named) == [OURS, OURS]
        assert fates(INVOICE, OTHER_INVOICE, **named) == ["name_contradicted"] * 2
        assert fates(WAYBILL, OTHER_INVOICE, **named) == [OURS, "no_tie"]
        assert fates(OTHER_WAYBILL, **named) == ["name_contradicted"]
        assert fates(sheet("invoice", lines=[text(STRANGER)]), **named) == ["name_contradicted"]
        assert fates(sheet("invoice", other_numbers=("17612345675",)), **named) == ["other_carrier"]

    def test_a_stacks_name_does_not_take_its_strays(self):
        assert fates(WAYBILL, OTHER_WAYBILL, sheet("invoice"), given=[("filename", OURS, None)]) == [
            OURS,
            OTHER,
            "no_tie",
        ]

    def test_a_replys_subject_yields_to_the_text_and_the_pages(self):
        reply = ("subject", OURS, Caption.REPLY)
        assert fates(INVOICE, given=[reply]) == [OURS]
        assert fates(OTHER_WAYBILL, given=[reply]) == [OTHER]
        for value, caption in (NEXT, Caption.NUMBER), (STRANGER, Caption.SENTENCE), (OURS, Caption.OTHER_SHIPMENT):
            assert fates(INVOICE, given=[reply, ("mail_text", value, caption)]) == ["name_contradicted"]
        assert decided(INVOICE, given=[reply, ("mail_text", NEXT, Caption.NUMBER)]).proposals == (Filing(NEXT, (1,)),)
        assert fates(INVOICE, given=[reply], other=file(OTHER_WAYBILL, given=[reply])) == ["no_tie"]

    def test_a_mail_may_name_each_attachment_for_one_of_its_shipments(self):
        subject = [("subject", OURS, None), ("subject", OTHER, None)]
        assert fates(INVOICE, given=[("filename", OURS, None), *subject], other=file(OTHER_WAYBILL)) == [OURS]
        assert fates(INVOICE, given=[("filename", NEXT, None), *subject]) == ["name_contradicted"]


class TestRelatives:
    def test_a_tie_may_lead_to_another_file_of_the_mail(self):
        (document,) = decided(INVOICE, one=file(OTHER_WAYBILL), two=file(BLANK, WAYBILL)).documents
        assert (document.awb, document.tie) == (OURS, Tie(TieKind.PARTIES, 2, "two"))

    def test_a_look_alike_in_another_file_is_a_rival(self):
        assert fates(WAYBILL, INVOICE, one=file(sheet("waybill", KESTREL, HARBOUR, awb=NEXT))) == [OURS, "several_ties"]

    def test_packets_between_the_same_parties_keep_each_its_own_invoice(self):
        assert fates(
            WAYBILL, INVOICE, one=file(sheet("waybill", KESTREL, HARBOUR, awb=NEXT), sheet("invoice", KESTREL, HARBOUR))
        ) == [OURS, OURS]

    def test_a_folder_speaks_only_of_the_files_in_it(self):
        def beside(awb):
            return file(sheet("waybill", KESTREL, HARBOUR, awb=awb), given=[("folder", awb, None)])

        assert fates(INVOICE, given=[("folder", OURS, None)], one=beside(NEXT)) == [OURS]
        assert fates(INVOICE, given=[("folder", OURS, None)], one=beside(NEXT), two=beside(OURS)) == [OURS]

    def test_a_file_that_could_not_be_read_may_be_another_shipments(self):
        locked = file()
        locked = replace(locked, survey=replace(locked.survey, shortfall=Reason.PASSWORD_PROTECTED))
        assert fates(INVOICE, one=file(WAYBILL), two=locked) == ["no_tie"]
        assert decided(INVOICE, given=[("subject", OURS, None)], two=locked).proposals == (Filing(OURS, (1,)),)
        assert fates(INVOICE, WAYBILL, two=locked) == [OURS, OURS]

    def test_only_a_file_that_is_not_settled_by_its_own_numbers_waits_for_them(self):
        cases = (
            file(WAYBILL, BLANK, OTHER_WAYBILL),
            file(WAYBILL, INVOICE),
            file(WAYBILL, given=[("subject", NEXT, None)]),
        )
        assert [needs_relatives(one, ListSnapshot(LISTED)) for one in cases] == [False, True, True]


class TestListReferences:
    @staticmethod
    def rows(*rows):
        return {
            "references": {reference_key("KP-20417"): [ListedReference(awb, "Invoice", cells) for awb, *cells in rows]}
        }

    def test_a_unique_reference_ties_if_a_second_column_agrees(self):
        (document,) = decided(INVOICE, **self.rows((NEXT, "KESTREL PUMPS"))).documents
        assert (document.disposition, document.awb, document.method) == ("filed", NEXT, "reference")
        assert document.tie == Tie(TieKind.LIST_REFERENCE, column="Invoice")

    @pytest.mark.parametrize("cell", ["Orchid Textiles", "Toronto ON M5V 2T6", "Gateway Customs Brokers", "KP-20417"])
    def test_otherwise_it_is_a_proposal(self, cell):
        outcome = decided(INVOICE, **self.rows((NEXT, cell)))
        assert (outcome.reason, outcome.proposals) == ("unconfirmed_reference", (Filing(NEXT, (1,)),))

    def test_an_order_number_does_not_tie_a_further_invoice_of_that_order(self):
        def paper(invoice):
            order = Reference(ReferenceKind.ORDER, "KP-20417")
            return sheet("invoice", KESTREL, references=(order, Reference(ReferenceKind.INVOICE, invoice)))

        rows = self.rows((NEXT, "Kestrel Pumps", "EX-5501"))
        assert fates(paper("EX-5501"), **rows) + fates(paper("EX-5564"), **rows) == [NEXT, "unconfirmed_reference"]

    def test_one_on_two_rows_is_nothing(self):
        assert fates(INVOICE, **self.rows((NEXT, "Kestrel Pumps"), (OTHER, "Orchid Textiles"))) == ["no_number"]

    def test_it_outweighs_shared_parties_and_yields_to_the_documents_own_number(self):
        rows = self.rows((NEXT, "Kestrel Pumps"))
        assert fates(WAYBILL, INVOICE, **rows) == [OURS, NEXT]
        assert fates(sheet("invoice", KESTREL, invoice="KP-20417", awb=OURS), **rows) == [OURS]


class TestCovers:
    def test_a_rescanned_batch_splits_itself(self):
        batch = cover(OURS, 2), sheet("invoice"), BLANK, MAKERS, cover(OTHER, 1), sheet("invoice")
        assert fates(*batch) == ["old_cover", OURS, "blank", OURS, "old_cover", OTHER]

    def test_a_cover_ties_no_more_than_it_counts_nor_what_speaks_against_it(self):
        assert fates(cover(OURS, 1), INVOICE, sheet("invoice")) == ["old_cover", OURS, "no_tie"]
        assert fates(cover(OURS), INVOICE, OTHER_INVOICE) == ["old_cover", OURS, "no_tie"]
        assert fates(cover(OURS, 2), INVOICE, OTHER_WAYBILL) == ["old_cover", OURS, "name_contradicted"]

    def test_a_cover_that_was_written_on_is_printed_and_covers_alone_go_to_a_person(self):
        assert fates(cover(OURS, 1, is_written_on=True), INVOICE) == [OURS, OURS]
        assert fates(cover(OURS, 1)) == ["no_number"]


class TestPieces:
    FIRST = sheet("label", KESTREL, HARBOUR, lines=[barcode(OURS), barcode(OURS, is_master=True)])
    SECOND = sheet("label", KESTREL, HARBOUR, lines=[barcode(NEXT), barcode(OURS, is_master=True)])

    def test_a_multi_piece_shipments_papers_go_under_the_master(self):
        assert fates(self.FIRST, self.SECOND, INVOICE, listed={OURS}) == [OURS] * 3
        assert decided(self.SECOND, INVOICE).documents[0].tie == Tie(TieKind.MASTER_NUMBER, 1, piece=NEXT)

    def test_an_invoice_with_a_pieces_number_finds_the_master_on_a_label_that_is_in_doubt(self):
        label = replace(self.SECOND, lines=(*self.SECOND.lines, spotted("AWB: 4771 79O8 12", y=600)))
        assert fates(label, sheet("invoice", awb=NEXT)) == ["unreadable_number", OURS]

    def test_a_piece_on_its_own_or_with_an_unlisted_master_goes_under_its_own_number(self):
        assert fates(self.SECOND, sheet("waybill", awb=NEXT)) == [NEXT, NEXT]
        assert fates(self.SECOND, INVOICE, listed={NEXT}) == [NEXT, NEXT]


FIRMS = KESTREL, ORCHID, HARBOUR, PRAIRIE, FOUNDRY
KINDS = "waybill", "invoice", "packing_list", "certificate"


@st.composite
def shuffled_stacks(draw):
    """Documents of shipments that share firms freely, each with its AWB. No two have both firms in common."""
    pairs = draw(
        st.lists(st.permutations(FIRMS).map(lambda firms: tuple(firms[:2])), min_size=1, max_size=4, unique=True)
    )
    documents = []
    for at, pair in enumerate(pairs):
        awb = number(79462763956 + at)
        for kind in draw(st.sets(st.sampled_from(KINDS), min_size=1).map(sorted)):
            invoice = f"2041{at}" if kind != "waybill" and draw(st.booleans()) else None
            first = sheet(kind, *pair, invoice=invoice, awb=awb if draw(st.booleans()) else None)
            later = draw(st.lists(st.sampled_from([sheet(), sheet(invoice=invoice), BLANK]), max_size=2))
            documents.append((awb, [first, *later]))
    return draw(st.permutations(documents))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(shuffled_stacks())
def test_in_any_order_each_page_is_filed_under_its_own_shipment_if_that_is_shown_and_listed_and_else_is_not(stack):
    pages = [(awb, one) for awb, sheets in stack for one in sheets]
    known = {awb for awb, one in pages if any(awb in line.text for line in one.lines)} & LISTED
    for (awb, one), fate in zip(pages, fates(*(one for _, one in pages)), strict=True):
        if one is not BLANK:
            assert fate == awb if awb in known else not fate.isdigit()


AWBS = st.sampled_from([OURS, NEXT, OTHER, STRANGER])
maybe_firm = st.none() | st.sampled_from(FIRMS)
any_sheet = st.one_of(
    st.just(BLANK),
    st.builds(cover, AWBS, st.none() | st.integers(1, 3), is_written_on=st.booleans()),
    st.builds(
        sheet,
        st.sampled_from([*KINDS, "label", "other", "other", "letter", "conditions"]),
        maybe_firm,
        maybe_firm,
        awb=st.none() | AWBS,
        invoice=st.sampled_from([None, "20417", "20418"]),
        paging=st.sampled_from([None, None, (1, 2), (2, 2), (2, None)]),
        is_legible=st.booleans(),
        lines=st.lists(
            st.builds(barcode, AWBS, is_master=st.booleans()) | st.just(spotted("AWB: 4771 79O8 12", y=600)), max_size=2
        ),
    ),
)
any_names = st.lists(
    st.tuples(st.sampled_from(["filename", "folder", "subject"]), AWBS, st.sampled_from([None, Caption.REPLY])),
    max_size=2,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(any_sheet, min_size=1, max_size=7), st.lists(any_sheet, min_size=1, max_size=2), any_names, st.booleans()
)
def test_whatever_a_file_holds_each_page_is_in_one_document_and_none_is_filed_without_a_tie(
    sheets, others, names, split
):
    rules = Rules(split_stacks=split)
    documents = decided(*sheets, given=names, rules=rules, other=file(*others, rules=rules)).documents
    assert sorted(page for one in documents for page in one.pages) == list(range(1, len(sheets) + 1))
    for one in documents:
        assert (one.disposition == "open") == (one.reason is not None)
        assert one.disposition != "filed" or (one.tie and one.awb in LISTED)
        assert one.disposition != "blank" or sheets[one.pages[0] - 1] is BLANK
