"""When two documents name the same firm."""

import pytest
from hypothesis import given, settings, strategies as st

from awbflow_match.page_facts import Party, Role
from awbflow_match.rules.parties import compare
from tests.support.stacks import HARBOUR, KESTREL, PRAIRIE

SHIPPER, CONSIGNEE = Party(Role.SHIPPER, *KESTREL), Party(Role.CONSIGNEE, *HARBOUR)
TOWN = HARBOUR[1][1]


def with_consignee(name, *address, is_exact=True, role=Role.CONSIGNEE):
    return compare([SHIPPER, CONSIGNEE], [SHIPPER, Party(role, name, address)], is_exact=is_exact)


@pytest.mark.parametrize(
    "written",
    [
        ("HARBOUR SUPPLY", "220 FRONT ST", "TORONTO ON M5V2T6"),
        ("Harbour Supply Incorporated",),
        ("HARBOUR SPLY", "220 FRONT ST", TOWN),
        ("HARBOUR SUP", "220 FRONT ST W", TOWN),
        ("DANA WEISS", "HARBOUR SUPPLY INC.", "220 FRONT STREET", TOWN),
        ("Harbour Supply Inc", "Unit 4", "220 Front Street", TOWN),
    ],
)
def test_a_label_may_abbreviate_a_firm_and_put_a_person_first(written):
    assert with_consignee(*written).shares_both


def test_a_scan_may_get_letters_wrong():
    assert with_consignee("HARB0UR SUPPIY LNC", "220 FRONL STRCET", TOWN, is_exact=False).shares_both


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize(
    "written",
    [
        ("Harbour Supply Inc", "9 Elevator Road", TOWN),
        ("Harbour Supplies Ltd", "18 King Street", TOWN),
        ("Prairie Farm Equipment", "220 Front Street", TOWN),
        ("Harbour Tools Inc",),
    ],
)
def test_a_branch_a_namesake_or_a_neighbour_is_another_consignee(written, is_exact):
    assert not with_consignee(*written, is_exact=is_exact).shares_both


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Nordmart, Riverside Retail Park, Leeds, UK", "Nordmart, Harbour Trading Estate, Leeds, UK"),
        ("Nordmart, Bahnhofstrasse 1, 80335 München", "Nordmart, Bahnhofstrasse 1, 20095 Hamburg"),
        (f"Nordmart, Suite 100, 12 King Street, {TOWN}", f"Nordmart, Suite 100, 900 Granville Road, {TOWN}"),
        (f"Canadian Pump Works, 6 Dart Drive, {TOWN}", f"Canadian Dental Supply, 6 Dart Drive, {TOWN}"),
        ("Hongda Electronics, Baoan Zone, 518101 Shenzhen", "Meilin Electronics, Baoan Zone, 518101 Shenzhen"),
    ],
)
def test_a_shared_word_suite_or_town_does_not_make_two_consignees_one(one, other, is_exact):
    sides = [
        [SHIPPER, Party(Role.CONSIGNEE, name, tuple(rest))] for name, *rest in (one.split(", "), other.split(", "))
    ]
    assert not compare(*sides, is_exact=is_exact).shares_both


def test_a_misread_street_is_not_another_town():
    addresses = ("8785 Zanicolt Aventie",), ("8785 Zanicott Avenue", TOWN)
    sides = [[SHIPPER, Party(Role.CONSIGNEE, "Nordmart", address)] for address in addresses]
    assert compare(*sides, is_exact=False).shares_both


def test_a_unit_may_have_a_line_of_its_own():
    one, other = ("Unit 10L", "Castle Estate, Derby DE24 8UP"), ("Unit 101, Castle Estate", "Derby DE24 8UP")
    sides = [[SHIPPER, Party(Role.CONSIGNEE, "Nordmart", address)] for address in (one, other)]
    assert compare(*sides, is_exact=False).shares_both


def test_a_town_may_have_another_name_abroad():
    sides = [
        [SHIPPER, Party(Role.CONSIGNEE, "Nordmart", ("Ringweg 1", f"50667 {town}"))] for town in ("Köln", "Cologne")
    ]
    assert compare(*sides, is_exact=True).shares_both


def test_a_buyers_own_goods_are_not_those_that_it_has_sent_elsewhere():
    buyer = Party(Role.BUYER, *HARBOUR)
    found = compare([SHIPPER, buyer, CONSIGNEE], [SHIPPER, buyer, Party(Role.CONSIGNEE, *PRAIRIE)], is_exact=True)
    assert (found.shares_both, found.goes_elsewhere) == (False, True)


def test_a_shipper_may_send_from_another_address():
    warehouse = Party(Role.SHIPPER, KESTREL[0], ("Lagerweg 3", "27568 Bremerhaven"))
    assert compare([SHIPPER, CONSIGNEE], [warehouse, CONSIGNEE], is_exact=True).shares_both


def test_a_firm_may_send_to_its_own_branch():
    def to(street):
        return [SHIPPER, Party(Role.CONSIGNEE, KESTREL[0], (street, TOWN))]

    assert compare(to("220 Front Street"), to("220 FRONT ST"), is_exact=True).shares_both
    assert not compare(to("220 Front Street"), to("9 Elevator Road"), is_exact=True).shares_both


def test_one_buyer_does_not_make_two_consignees_one():
    buyer = Party(Role.BUYER, "Northern Holdings", ("1 Bay Street", TOWN))
    found = compare([SHIPPER, buyer, CONSIGNEE], [SHIPPER, buyer, Party(Role.CONSIGNEE, *PRAIRIE)], is_exact=True)
    assert (found.shares_both, found.goes_elsewhere) == (False, True)


def test_parties_without_captions_are_compared_too():
    assert with_consignee(HARBOUR[0], *HARBOUR[1], role=Role.UNKNOWN).shares_both
    assert with_consignee(PRAIRIE[0], *PRAIRIE[1], role=Role.UNKNOWN).conflicts


lines = st.text("AB 1.é运", max_size=12)
some = st.lists(st.builds(Party, st.sampled_from(Role), lines, st.lists(lines, max_size=3).map(tuple)), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(some, some, st.booleans())
def test_the_order_of_two_documents_does_not_matter(one, other, is_exact):
    assert compare(one, other, is_exact=is_exact) == compare(other, one, is_exact=is_exact)
