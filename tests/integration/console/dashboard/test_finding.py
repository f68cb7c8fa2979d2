"""Search, pasted numbers, and shipments that lack paperwork."""

import unicodedata
from datetime import timedelta

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.formats import FEDEX, FORMATS
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.domain.shipment_list import AwbList
from awbflow.lists import store as lists
from awbflow_console.dashboard import missing_paperwork, name_search, search, shipments
from awbflow_console.dashboard.typed_numbers import numbers_in
from devstack.samples import awb
from tests.support.basics import receive
from tests.support.console import YYZ, visitor, words
from tests.support.dashboard import change, held, link, linked, listing
from tests.support.print_room import ONE, THREE, TWO

A, B = "986578788855", "477179081230"


def grouped(number, gap):
    return gap.join((number[:4], number[4:8], number[8:]))


SPELLINGS = [
    str,
    lambda number: grouped(number, " "),
    lambda number: grouped(number, "-"),
    lambda number: grouped(number, "\u00a0"),
    lambda number: f"{int(number):,}",
    lambda number: f"{number[0]}.{number[1:]}E+11",
    lambda number: f"\u200b{number}",
    lambda number: "".join(chr(ord(digit) + 0xFEE0) for digit in number),
    *(form.format for form in ('="{}"', "'{}", "{}.0", "AWB{}", "AWB: {}", "400-{}", "{} Flowers 2031-01-31 16:00")),
]


@given(
    st.lists(st.tuples(st.integers(1, 9999).map(awb), st.sampled_from(SPELLINGS)), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n\r\n", "\t", ";", ",", ", ", " ", " / ", "|"]),
)
def test_numbers_are_found_however_they_are_written_and_separated(written, separator):
    typed = numbers_in(separator.join(spell(number) for number, spell in written), [FEDEX])
    assert (typed.awbs, typed.left_out) == (list(dict.fromkeys(number for number, _ in written)), [])


def test_what_is_no_number_is_named_with_its_cause_and_never_guessed():
    typed = numbers_in(f"AWB\tWeight\n9,86579E+11\t4\n{A[1:]}, {B}\n{A}7\n{A[:-1]}0", [FEDEX])
    assert typed.awbs == [B, f"{A[:-1]}0"]
    assert [why[:24] for _, why in typed.left_out] == [
        "it holds no 12-digit num",
        "a spreadsheet has rounde",
        "it has 11 digits, not 12",
        "it has 13 digits, not 12",
    ]


@pytest.mark.parametrize("separator", ", ")
def test_a_rows_other_columns_make_up_no_number(separator):
    row = separator.join((A, "NBO", "1200", "2031-02-01 09:30", "5", "1/31/2031 16:00"))
    assert numbers_in(f"{row}\n{B},1200,1300,1400", [FEDEX]).awbs == [A, B]


def test_other_carriers_numbers_are_not_cut_out_of_longer_ones():
    typed = numbers_in(f"176-12345675 1z 5R8 939 03 5756 7127, 3318810025 {grouped(A, ' ')}", list(FORMATS.values()))
    assert typed.awbs == ["17612345675", "1Z5R89390357567127", "3318810025", A]


def test_search_finds_by_number_name_and_id_within_its_site(app, ports, room):
    listing(ports, {ONE: None, TWO: None})
    filed, waiting = room.add(ONE), held(ports, Reason.SEVERAL_NUMBERS, ONE)
    accented = receive(ports, name=unicodedata.normalize("NFD", "Facture ÉTÉ 100%.pdf"))
    foreign = receive(ports, name="facture été.pdf", site="lej")
    room.print_all()
    client = visitor(app, "viewer")

    def found(typed, kind="submissions"):
        return linked(client.get(f"{YYZ}/search", params={"q": typed}), kind)

    assert found(f" awb {grouped(ONE, '-')} ") == [waiting, filed]
    assert found(TWO[-4:], "shipments") == [TWO]
    assert found("été") == found("0%") == found('"C:\\Scans\\facture été 100%.PDF"') == [accented]
    assert found("_") == found(foreign) == []
    assert found("") == [accented, waiting, filed]
    (batch,) = room.batches()
    for typed, path in ((filed.upper(), f"submissions/{filed}"), (f"{batch.name}.pdf", f"batches/{batch.id}")):
        assert client.get(f"{YYZ}/search", params={"q": typed}).headers["location"] == f"{YYZ}/{path}"


def test_a_house_and_its_master_lead_to_each_other(app, ports):
    master, houses = "17648219371", ["4711", "SZX2701001"]
    links = [(house, master) for house in houses]
    with ports.database.transaction() as db:
        lists.replace(db, "yyz", AwbList({master, *houses}, formats=("iata", "####", "SZX#######"), houses=links))
    client = visitor(app, "viewer")

    def found(path, **query):
        return list(dict.fromkeys(linked(client.get(f"{YYZ}{path}", params=query), "shipments")))

    assert found("/search", q="hawb szx-2701001") == found("/search", q="szx27") == [houses[1], master]
    assert found("/search", q="176-SZX-48219371") == [master, *houses]
    assert (found("/shipments/4711"), found(f"/shipments/{master}")) == ([master], houses)
    assert "check digit" not in words(client.get(f"{YYZ}/shipments/{houses[1]}"))


def test_the_start_of_a_name_is_found_at_any_age_and_its_middle_by_looking_further_back(app, ports, monkeypatch):
    monkeypatch.setattr(name_search, "WINDOW", 3)
    monkeypatch.setattr(search, "MOST_FILES", 2)
    ids = [receive(ports, name=name) for name in ("Lily 1.pdf", "a lily", *"vwxyz", "b lily", "c lily", "d lily")]
    client, path, seen = visitor(app, "viewer"), f"{YYZ}/search?q=lily", []
    assert linked(client.get(f"{path}+1"), "submissions") == ids[:1]
    while path:
        seen += linked(page := client.get(path), "submissions")
        path = link(page, "Look further back")
    assert set(seen) == {*ids[:2], *ids[-3:]}


@pytest.mark.parametrize("looked_at", [1, 3000])
def test_shipments_without_paperwork_come_by_cut_off_page_after_page(app, ports, room, monkeypatch, looked_at):
    monkeypatch.setattr(shipments, "MOST_SHOWN", 2)
    monkeypatch.setattr(missing_paperwork, "SCAN_LIMIT", looked_at)
    late, filed, withdrawn, reused, soon, missed, long_missed, untimed = map(awb, range(1, 9))
    hours = {late: 9, filed: 2, withdrawn: 3, reused: 4, soon: 1, missed: -1, long_missed: -5, untimed: None}
    listing(ports, hours)
    room.add(filed)
    room.file(room.add(withdrawn), {})
    change(ports, room.add(reused), received_at=now() - timedelta(days=200))
    client = visitor(app, "viewer")

    def walked(query):
        path, seen = f"{YYZ}/shipments{query}", []
        while path:
            seen += linked(page := client.get(path), "shipments")
            path = link(page, "Next")
        return seen

    assert walked("") == [soon, withdrawn, reused, late]
    assert (walked("?due=missed"), walked("?due=never")) == ([missed, long_missed], [untimed])


def test_pasted_numbers_each_get_their_state_in_the_order_given(app, ports, room):
    listing(ports, dict.fromkeys((ONE, TWO, THREE, A)))
    room.add(ONE)
    room.print_all()
    room.add(TWO)
    held(ports, Reason.UNCONFIRMED_NUMBER, THREE)
    page = visitor(app, "viewer").post(f"{YYZ}/shipments", data={"numbers": f"<b>AWB\n{A};{THREE} {TWO},{ONE}\n{B}"})
    a, three, two, one, b = (grouped(number, " ") for number in (A, THREE, TWO, ONE, B))
    assert (
        f"{a} No paperwork {three} In review 1 file {two} Filed, to be printed 1 document "
        f"{one} Filed, not delivered yet 1 document, Batch 001 {b} Not listed No paperwork"
    ) in words(page)
    assert "<b>AWB ”: it holds no 12-digit number" in words(page)
