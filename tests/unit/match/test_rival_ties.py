"""A tie does not stand where something also ties the document elsewhere, and small differences do not break one."""

import pytest

from awbflow.domain.decisions import Caption
from awbflow.domain.references import ListedReference, reference_key
from awbflow_match.page_facts import Party, Reference, ReferenceKind, Role
from tests.support.readings import NEXT, OTHER, OURS, barcode, text
from tests.support.stacks import FOUNDRY, HARBOUR, KESTREL, ORCHID, PRAIRIE, cover, fates, sheet

FORWARDER = "Nordsee Spedition", ("Frachtweg 5", "28199 Bremen")
WAYBILL = sheet("waybill", KESTREL, HARBOUR, awb=OURS)
FIRST, SECOND = (sheet("invoice", KESTREL, HARBOUR, invoice=number) for number in ("KP-20417", "KP-20533"))
OTHER_WAYBILL = sheet("waybill", KESTREL, PRAIRIE, awb=OTHER)


def citing(kind, *parties, invoices=(), orders=(), **more):
    references = [Reference(ReferenceKind.INVOICE, one) for one in invoices]
    references += [Reference(ReferenceKind.ORDER, one) for one in orders]
    return sheet(kind, *parties, references=tuple(references), **more)


def row(reference, awb, *cells):
    return {"references": {reference_key(reference): [ListedReference(awb, "Reference", cells)]}}


class TestInvoiceNumbers:
    def test_two_shippers_may_send_one_importer_the_same_invoice_number(self):
        theirs = sheet("invoice", ORCHID, HARBOUR, invoice="KP-20417")
        assert fates(WAYBILL, FIRST, theirs) == [OURS, OURS, "no_tie"]

    def test_a_paper_that_cites_two_invoices_does_not_join_their_shipments(self):
        declaration = citing("declaration", invoices=("KP-20417", "KP-20533"))
        first = sheet("invoice", KESTREL, HARBOUR, invoice="KP-20417", awb=OURS)
        second = sheet("invoice", KESTREL, PRAIRIE, invoice="KP-20533")
        assert fates(first, OTHER_WAYBILL, second, declaration) == [OURS, OTHER, OTHER, "several_ties"]

    def test_a_drop_shipments_papers_share_one_though_they_name_different_receivers(self):
        billed = sheet("invoice", KESTREL, invoice="KP-20417", others=(Party(Role.BUYER, *PRAIRIE),))
        packed = sheet("packing_list", KESTREL, HARBOUR, invoice="KP-20417")
        assert fates(billed, packed, given=[("filename", OURS, None)]) == [OURS, OURS]


class TestAFurtherInvoice:
    def test_it_may_be_of_a_shipment_that_only_the_mail_or_a_letter_names(self):
        first = sheet("invoice", KESTREL, HARBOUR, invoice="KP-20417", awb=OURS)
        named = [("subject", OURS, None), ("mail_text", NEXT, Caption.NUMBER)]
        assert fates(first, SECOND, given=named) == [OURS, "several_ties"]
        letter = sheet("letter", awb=OURS, lines=[text(f"AWB: {NEXT}", y=80)])
        assert fates(letter, first, SECOND) == ["several_numbers", OURS, "several_ties"]

    def test_or_of_a_waybill_that_has_a_forwarder_as_its_shipper(self):
        forwarded = sheet("waybill", FORWARDER, HARBOUR, awb=NEXT)
        assert fates(WAYBILL, FIRST, forwarded, SECOND) == [OURS, "several_ties", NEXT, "several_ties"]

    def test_or_of_the_row_that_the_list_has_for_it(self):
        assert fates(WAYBILL, FIRST, SECOND, **row("KP-20533", NEXT)) == [OURS, OURS, "several_ties"]
        assert fates(WAYBILL, FIRST, SECOND, **row("KP-20533", NEXT, "Orchid Textiles")) == [OURS] * 3


class TestOrderNumbers:
    def test_they_tell_apart_shipments_between_the_same_parties(self):
        orders = {OURS: "4500011", NEXT: "4500077"}
        waybills = [citing("waybill", KESTREL, HARBOUR, orders=[order], awb=awb) for awb, order in orders.items()]
        assert fates(*waybills, citing("invoice", KESTREL, HARBOUR, orders=["4500077"])) == [OURS, NEXT, NEXT]

    def test_one_on_the_list_does_not_take_an_invoice_from_the_waybill_beside_it(self):
        invoice = citing("invoice", KESTREL, HARBOUR, orders=["4500077"])
        assert fates(WAYBILL, invoice, **row("4500077", NEXT, "Kestrel Pumps")) == [OURS, "several_ties"]

    @pytest.mark.parametrize("cells", [("Orchid Textiles", "Harbour Supply"), ("Kestrel Pumps", "Prairie Farm")])
    def test_a_row_whose_other_party_disagrees_is_only_proposed(self, cells):
        invoice = citing("invoice", KESTREL, HARBOUR, orders=["4500077"])
        assert fates(invoice, **row("4500077", NEXT, *cells)) == ["unconfirmed_reference"]


class TestPaging:
    @pytest.mark.parametrize(("first", "later"), [((1, 1), (2, 2)), ((1, 2), (2, 3))])
    def test_a_page_of_another_count_is_another_documents(self, first, later):
        invoice = sheet("invoice", KESTREL, HARBOUR, awb=OURS, paging=first)
        assert fates(invoice, sheet(paging=later), OTHER_WAYBILL) == [OURS, "no_tie", OTHER]

    def test_a_second_page_that_two_documents_lack_is_neithers(self):
        firsts = (sheet("invoice", awb=awb, paging=(1, 2)) for awb in (OURS, OTHER))
        assert fates(*firsts, sheet(paging=(2, 2)), sheet(paging=(2, 2))) == [OURS, OTHER, "no_tie", "no_tie"]

    def test_a_count_through_the_file_does_not_glue_an_invoice_to_the_waybill_before(self):
        pages = (
            sheet("waybill", KESTREL, HARBOUR, awb=OURS, paging=(1, 3)),
            sheet("other", KESTREL, HARBOUR, invoice="KP-20533", paging=(2, 3)),
            sheet("waybill", KESTREL, HARBOUR, awb=NEXT, invoice="KP-20533", paging=(3, 3)),
        )
        assert fates(*pages) == [OURS, NEXT, NEXT]

    def test_the_rest_of_a_strangers_invoice_is_no_supporting_paper(self):
        assert fates(WAYBILL, sheet(paging=(2, 2), others=(Party(Role.UNKNOWN, *ORCHID),))) == [OURS, "no_tie"]

    def test_the_number_may_be_on_the_last_page_alone(self):
        pages = sheet("invoice", KESTREL, HARBOUR, paging=(1, 2)), sheet("invoice", awb=OURS, paging=(2, 2))
        assert fates(*pages) == [OURS, OURS]


class TestHonestPapers:
    def test_a_statement_holds_up_nothing_but_itself(self):
        statement = sheet("statement", KESTREL, awb=OURS, lines=[text(f"AWB: {NEXT}", y=80)])
        assert fates(statement, WAYBILL, FIRST, sheet("safety_sheet")) == ["several_numbers", OURS, OURS, OURS]

    def test_a_makers_certificate_has_its_own_customer_and_invoice(self):
        named = Party(Role.UNKNOWN, *FOUNDRY), Party(Role.BUYER, *ORCHID)
        assert fates(WAYBILL, FIRST, sheet("certificate", invoice="G-77120", others=named)) == [OURS] * 3

    def test_the_only_invoice_may_name_the_firm_where_the_waybill_names_a_person(self):
        waybill = sheet("waybill", KESTREL, ("Dana Weiss", HARBOUR[1]), awb=OURS)
        assert fates(waybill, FIRST) == [OURS, OURS]
        assert fates(waybill, FIRST, SECOND) == [OURS, "no_tie", "no_tie"]

    def test_a_forwarder_on_the_waybill_does_not_speak_against_a_name(self):
        waybill = sheet("waybill", FORWARDER, HARBOUR, awb=OURS)
        assert fates(waybill, FIRST, given=[("filename", OURS, None)]) == [OURS, OURS]

    def test_pieces_wait_with_their_invoice_for_an_unlisted_master(self):
        labels = (
            sheet("label", KESTREL, HARBOUR, lines=[barcode(one), barcode(OURS, is_master=True)])
            for one in (NEXT, OTHER)
        )
        assert fates(*labels, FIRST, listed={NEXT, OTHER}) == ["not_listed"] * 3


class TestCovers:
    def test_a_cover_does_not_reach_past_a_document_that_speaks_against_it(self):
        batch = cover(OURS, 3), FIRST, OTHER_WAYBILL, sheet("safety_sheet"), sheet("invoice")
        assert fates(*batch) == ["old_cover", OURS, "name_contradicted", "no_tie", "no_tie"]

    def test_another_carriers_waybill_speaks_against_it(self):
        theirs = sheet("waybill", other_numbers=("17612345675",))
        assert fates(cover(OURS, 2), FIRST, theirs) == ["old_cover", OURS, "name_contradicted"]

    def test_covers_that_follow_their_papers_tie_nothing(self):
        batch = FIRST, cover(OURS, 1), sheet("invoice", ORCHID, PRAIRIE), cover(OTHER, 1)
        assert fates(*batch) == ["no_tie", "old_cover"] * 2

    def test_what_a_person_filed_together_stays_together(self):
        assert fates(cover(OURS, 2), FIRST, sheet("invoice", ORCHID, PRAIRIE)) == ["old_cover", OURS, OURS]
