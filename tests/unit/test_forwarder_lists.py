"""Lists with masters and houses, and the formats that are found in a list."""

import random
from datetime import UTC, datetime

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.errors import Refused
from awbflow.domain.formats import DHL, FEDEX, IATA, as_name, format_of, is_valid, named
from awbflow.lists.parse.find_formats import carriers_in, patterns_for
from awbflow.lists.parse.report import AmbiguousColumn
from tests.support.list_files import read_list, write_xls

M, N = "17648219371", "17655302111"
H1, H2, H3 = "SZX2701001", "SZX2701002", "NHV00482913"
UPS = "1Z5R89390357567127"


def valid(format_, serial):
    assert format_.check
    return (rest := str(serial).zfill(format_.length - 1)) + format_.check(rest)


@pytest.fixture
def read(tmp_path):
    def read(*lines, formats=(), **layout):
        (path := tmp_path / "list.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_list(path, formats=formats, zone="UTC", **layout)

    return read


@pytest.mark.parametrize(
    "header",
    [
        *("MAWB,HAWB", "Master,House", "M/AWB No.,H/AWB No.", "MBL,HBL", "AWB,House Air Waybill Number", "MAWB,AWB"),
        *("LTA mère,LTA fille", "Guía madre,Nº de guía hija", "Master-AWB-Nr.,Haus-AWB-Nr.", "主单号 MAWB,分单号 HAWB"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_master_and_house_columns_are_known_by_their_headers(read, header, order):
    rows = header, "176-48219371,SZX-2701001", "176 SZX 4821 9371,nhv 00482913", "176-55302111,Direct"
    found = read("Consolidations,", *(",".join(row.split(",")[::order]) for row in rows))
    assert (found.numbers, set(found.houses), found.warnings) == ({M, N, H1, H3}, {(H1, M), (H3, M)}, ())
    assert found.formats == ("iata", "NHV########", "SZX#######")


@pytest.mark.parametrize(
    ("rows", "links"),
    [
        ((f"{M},{H1}", f",{H2}", f"{N},{H3}"), {(H1, M), (H2, M), (H3, N)}),
        ((f"{M},", f",{H1}", f"〃,{H2}", "", f"{N},", f",{H3}"), {(H1, M), (H2, M), (H3, N)}),
        ((f'{M},"{H1}, {H2}"', f"{N},{H3}"), {(H1, M), (H2, M), (H3, N)}),
        ((f"{M},{H1}", f"{M},{H2}", f",{H3}"), {(H1, M), (H2, M)}),
        ((f"{M},{H1}", f"TBA,{H2}", f",{H3}"), {(H1, M)}),
    ],
)
def test_a_house_has_the_master_above_it_only_where_masters_are_written_once(read, rows, links):
    found = read("MAWB,HAWB", *rows)
    assert set(found.houses) == links
    assert {H1, H2, H3} <= found.numbers


def test_a_rows_references_are_its_houses_alone_and_its_urgency_is_its_masters_too(read):
    found = read(
        "MAWB,HAWB,Consignee,Invoice,Priority,Cut-off",
        f"{M},{H1},Maple,KP-20417,yes,2099-01-31 16:00",
        f"{M},,Maple,KP-20418,,",
        f"{M},{H2},Birch,KP-20419,,",
        f"{M},TBA,Cedar,KP-20420,,",
        f"{N},,Alder,KP-20421,,",
    )
    assert {(one.awb, one.other_cells) for one in found.references} == {(H1, "Maple"), (H2, "Birch"), (N, "Alder")}
    at = datetime(2099, 1, 31, 16, tzinfo=UTC)
    urgencies = {awb: (one.is_priority, one.cut_off) for awb, one in found.urgencies.items()}
    assert urgencies == {H1: (True, at), M: (True, at), H2: (False, at)}


def test_houses_of_digits_keep_their_zeros_and_are_a_carriers_only_if_all_pass_its_check(read):
    lookalikes = [str(int(valid(FEDEX, 79462763956)) + step) for step in range(4)]
    found = read("MAWB,HAWB", *(f"{M},{house}" for house in ("00482913", *lookalikes)))
    assert (found.numbers, found.formats) == ({M, "00482913", *lookalikes}, ("iata", "#" * 8, "#" * 12))
    assert read("MAWB,HAWB", *(f"{M},{valid(DHL, 331881002 + step)}" for step in range(4))).formats == ("iata", "dhl")


def test_a_workbooks_ruined_houses_are_reported(tmp_path):
    rows = [
        ["MAWB", "HAWB"],
        [M, "00482913"],
        [M, 482914],
        [M, 1.2345678901234567e17],
        [M, datetime(2031, 1, 2, tzinfo=UTC).replace(tzinfo=None)],
    ]
    found = read_list(write_xls(tmp_path / "list.xls", rows), formats=())
    assert found.numbers == {M, "00482913", "482914"}
    for warning, words in zip(found.warnings, ("rounded", "not a house number", "leading zero"), strict=True):
        assert words in warning


def test_a_house_number_of_two_shipments_is_left_out_and_a_split_house_is_kept(read):
    rows = (
        f"{M},{H1},Maple",
        f"{N},{H1},Maple",
        f"{M},{H2},Birch",
        f"{N},{H2},Cedar",
        f"{M},12-345,Elm",
        f"{M},123-45,Oak",
    )
    found = read("MAWB,HAWB,Consignee", *rows)
    assert found.numbers == {M, N, H1}
    assert {(H1, M), (H1, N)} <= set(found.houses)
    assert [one.partition(",")[0] for one in found.warnings] == ["2 entries kept as one shipment", "4 entries left out"]


def test_houses_need_no_master_and_a_street_has_no_houses(read):
    assert read("HAWB,Consignee", "SZX-2701001,Maple", "Total 1000,").numbers == {H1}
    found = read("AWB,Street,House No.", f"{(awb := valid(FEDEX, 79462763956))},Main Street,1200")
    assert (found.numbers, found.formats) == ({awb}, ("fedex",))


def test_a_carriers_list_with_a_master_column_has_no_houses(read):
    found = read("AWB,MAWB", f"{(awb := valid(FEDEX, 79462763956))},176-48219371")
    assert (found.numbers, found.formats) == ({awb}, ("fedex",))


def test_bills_of_lading_a_slip_in_a_master_and_a_row_of_totals(read):
    found = read("MBL;HBL", "MAEU123456789;SZX/27/01001", "MAEU123456789;SZX 2701002")
    assert set(found.houses) == {(H1, "MAEU123456789"), (H2, "MAEU123456789")}
    assert read("MAWB,HAWB", f"176-48219372,{H1}", "Grand total,1200").numbers == {"17648219372", H1}


@pytest.mark.parametrize("house", ["001", "TBA"])
def test_a_master_without_a_usable_house_does_not_pass_for_a_direct_shipment(read, house):
    rows = "MAWB,HAWB,Consignee,Invoice", f"{M},{house},Maple,KP-20417"
    found = read(*rows, f"{N},,Alder,")
    assert found.numbers == {N}
    assert "a master that has no usable house" in found.warnings[-1]
    with pytest.raises(Refused, match="under the masters, give --column 'A'"):
        read(*rows)


@pytest.mark.parametrize(
    "rows",
    [
        (f"{M},{H1},Maple", f"{M},{H2},Birch"),
        (f"{M},{H1}", f",{H2}"),
        ("MAWB,Job", f"{M},{H1}", f"{M},{H2}"),
        ("AWB,Sendung,Kunde", f"{M},{H1},Maple", f"{M},{H2},Birch"),
        ("MAWB,House Doc", f"{M},{H1}", f"{N},{H2}"),
    ],
)
def test_houses_without_a_known_header_must_be_named(read, rows):
    with pytest.raises(AmbiguousColumn, match="none is headed as their houses") as refusal:
        read(*rows)
    houses, masters = (one.column for one in refusal.value.choices)
    assert {house for house, _ in read(*rows, column=houses).houses} == {H1, H2}
    assert read(*rows, column=masters).numbers == read(*rows, formats=("iata",)).numbers <= {M, N}


@pytest.mark.parametrize("rows", [(f"{M},1,Maple", f"{M},2,Birch"), ("Waybill", "176-48219371", H1, H2)])
def test_other_lists_of_consolidations_are_refused(read, rows):
    with pytest.raises(AmbiguousColumn, match="seems to have"):
        read(*rows)


@pytest.mark.parametrize(
    "rows",
    [
        ("MAWB,Consignee,Invoice", f"{M},Maple,KP-20417", f"{M},Maple,KP-20418", f"{N},Birch,KP-20419"),
        ("AWB,Invoice", f"{M},KP-20417", f"{M},KP-20418", f"{N},KP-20419"),
        ("MAWB,Consignee,Pieces", f"{M},Maple,2", f"{N},Birch,3", ",Total,5"),
        (f"{M},Maple,2", f"{N},Birch,3", ",,5"),
    ],
)
def test_direct_shipments_are_not_taken_for_consolidations(read, rows):
    assert read(*rows).numbers == {M, N}


def test_a_policys_formats_leave_other_numbers_out_and_say_how_to_take_them(read):
    rows = "MAWB,HAWB", f"{M},{H1}", f"{M},{H3}"
    found = read(*rows, formats=("iata", as_name("szx-#######")))
    assert found.numbers == {M, H1}
    assert "policy set numbers.formats=" in found.warnings[-1]
    with pytest.raises(Refused, match=r"it has iata numbers.*policy set numbers\.formats=") as refusal:
        read("AWB", M, N, formats=("fedex",))
    assert "leading zero" not in str(refusal.value)


def test_a_mixed_list_has_all_its_formats_however_rare(read):
    many = [valid(FEDEX, 79462763000 + step) for step in range(1000)]
    rare = "176-48219371,", f"{UPS},", "3318810025,DHL Express", "9611020987654312345672,FedEx Ground"
    found = read("AWB,Carrier", *many[:501], *rare, *many[501:])
    assert (set(found.formats), found.warnings) == ({"fedex", "iata", "dhl", "ups", "fedex-ground"}, ())
    assert found.numbers == {*many, M, UPS, "3318810025", "987654312345672"}


def test_an_order_number_that_passes_a_check_by_chance_stays_a_reference(read):
    found = read("Shipment,Order", f"{(awb := valid(FEDEX, 79462763956))},3318810025")
    assert (found.numbers, found.warnings, len(found.references)) == ({awb}, (), 1)


def test_lost_zeros_slips_and_junk_bring_no_format():
    draw = random.Random(1)
    for _ in range(50):
        good = [valid(FEDEX, draw.randrange(10**10, 10**11)) for _ in range(60)]
        short = [
            valid(FEDEX, draw.randrange(10 ** draw.choice((9, 10)))).lstrip("0") for _ in range(draw.randrange(30))
        ]
        assert carriers_in({*good, *short, good[0][1:], str(draw.randrange(10**9, 10**10)), H1, "Total"}) == [FEDEX]


def test_masters_that_have_lost_their_zero_are_not_taken_for_dhls(read):
    found = read("MAWB,HAWB", f"{valid(IATA, 144821937)[1:]},{H1}")
    assert (found.numbers, found.formats) == ({H1}, ("SZX#######",))
    assert "leading zero" in found.warnings[0]


@given(st.sets(st.from_regex(r"[A-Z]{0,4}[0-9][0-9A-Z]{3,12}", fullmatch=True), min_size=1, max_size=120))
def test_every_house_fits_one_of_a_few_patterns(houses):
    formats = named(patterns_for(houses))
    assert len(formats) <= 40
    assert all(is_valid(house, formats) for house in houses)


def test_of_two_formats_of_one_length_the_check_digit_chooses():
    formats = named(["#" * 11, "iata"])
    assert (format_of(M, formats), format_of("17648219372", formats)) == formats[::-1]
