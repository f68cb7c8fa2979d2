"""A list's references: by version, in grace, through the pipeline, and when they are erased or expire."""

import json
from contextlib import contextmanager
from datetime import timedelta

import msgspec
import pytest
from sqlalchemy import delete, event
from typer.testing import CliRunner

from awbflow.db import tables
from awbflow.decisions import case_index
from awbflow.domain.ids import now
from awbflow.domain.retention import Retention
from awbflow.domain.shipment_list import AwbList, ListSource, Way
from awbflow.lists import awaited_references, list_import, refusals, store as lists
from awbflow.lists.parse.references import MOST_SHIPMENTS
from awbflow.operations import lists as list_ops
from awbflow.sites import store as sites
from awbflow_admin import explanations
from awbflow_cli.main import app
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.listing import listing_for
from devstack.samples import awb
from tests.support.basics import emitted, eventually, rows
from tests.support.erasure import age, erase, in_the_clear, showing
from tests.support.list_files import read_list
from tests.support.lists import A, B, C, D, Watched, do, invoice_of
from tests.support.retention import YEAR, apply, let_pass
from tests.support.stacks import file, sheet
from tests.support.station import Station

KESTREL, ORCHID = "Kestrel Pumps GmbH", "Orchid Textiles Ltd"
OURS, NEXT, THEIRS = "KP-20417", "KP-20418", "OT-31007"
HOUR = timedelta(hours=1)


def text_of(*lines):
    return "".join(",".join(line) + "\n" for line in [("AWB", "Shipper", "Invoice"), *lines])


@pytest.fixture
def parsed(tmp_path):
    def parse(*lines):
        (path := tmp_path / "list.csv").write_text(text_of(*lines))
        return read_list(path)

    return parse


@pytest.fixture
def put(ports, parsed):
    return lambda *lines, **how: do(ports, lists.replace, parsed(*lines), **how)


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path / "out")


def listing(ports, *references, version=None, grace=HOUR):
    evidence = file(*(sheet("invoice", invoice=one) for one in references))
    version = version or do(ports, lists.current_version)
    return do(ports, listing_for, version, evidence, now() - grace if grace else None)


def found(ports, reference, **when):
    return [(one.awb, *one.other_cells) for one in listing(ports, reference, **when).rows_with(reference)]


@contextmanager
def lookups(ports):
    seen = []

    def note(_db, _cursor, statement, *_):
        seen.extend([statement] * ("list_references.other_cells" in statement))

    event.listen(ports.database.engine, "before_cursor_execute", note)
    yield seen
    event.remove(ports.database.engine, "before_cursor_execute", note)


def test_a_changed_cell_makes_a_version_and_each_version_keeps_its_own(ports, put):
    put((A, "", OURS), (B, ORCHID, THEIRS))
    assert put((B, ORCHID, THEIRS), (A, "", OURS)).version == 1
    assert put((A, KESTREL, OURS), (B, ORCHID, THEIRS)).changed == 1
    put((A, KESTREL, NEXT), (B, ORCHID, THEIRS))
    assert [found(ports, OURS, version=one) for one in (1, 2, 3)] == [[(A,)], [(A, KESTREL)], []]
    assert [found(ports, NEXT, version=one) for one in (2, 3)] == [[], [(A, KESTREL)]]
    assert len(rows(ports, tables.list_references)) == 4
    do(ports, lists.replace, AwbList({A, B}))
    assert (found(ports, THEIRS), found(ports, THEIRS, version=3)) == ([], [(B, ORCHID)])


def test_a_dropped_row_counts_during_its_grace_as_it_last_was(ports, put):
    put((A, KESTREL, NEXT), (C, "", ""))
    put((C, "", ""))
    put((A, KESTREL, OURS), (C, "", ""))
    put((C, "", ""))
    assert (found(ports, OURS), found(ports, NEXT), found(ports, OURS, grace=None)) == ([(A, KESTREL)], [], [])
    assert listing(ports, OURS).is_in_grace(A)
    put((B, KESTREL, OURS))
    assert found(ports, OURS) == [(A, KESTREL), (B, KESTREL)]
    assert found(ports, OURS, grace=timedelta(microseconds=1)) == [(B, KESTREL)]
    do(ports, lists.remove, {A})
    assert (found(ports, OURS), len(found(ports, OURS, version=5))) == ([(B, KESTREL)], 2)
    assert (B in listing(ports, OURS), listing(ports, OURS).is_in_grace(B)) == (True, False)


def test_a_reference_of_many_rows_stays_shared_while_they_are_in_grace(ports, put, parsed):
    many = [(awb(n), KESTREL, OURS) for n in range(10, 11 + MOST_SHIPMENTS)]
    put(*many)
    do(ports, lists.add, parsed((A, KESTREL, OURS)))
    assert found(ports, OURS) == []
    put((A, KESTREL, OURS))
    assert (found(ports, OURS), found(ports, OURS, grace=None)) == ([], [(A, KESTREL)])


def test_additions_by_hand_bring_references_and_a_reload_keeps_them(ports, put, parsed):
    put((A, KESTREL, OURS), (C, ORCHID, "OT-31008"))
    do(ports, lists.add, AwbList({A}))
    assert found(ports, OURS) == [(A, KESTREL)]
    assert do(ports, lists.add, parsed((A, KESTREL, NEXT), (B, ORCHID, THEIRS))).changed == 1
    assert (found(ports, OURS), found(ports, NEXT)) == ([], [(A, KESTREL)])
    do(ports, lists.remove, {C})
    put((A, KESTREL, OURS), (C, ORCHID, "OT-31008"), is_reload=True)
    assert [found(ports, one) for one in (OURS, THEIRS, "OT-31008")] == [[(A, KESTREL)], [(B, ORCHID)], []]


def test_a_watched_file_that_is_cut_short_loses_no_reference_and_gives_no_half_one(ports, tmp_path):
    watched = Watched(ports, tmp_path / "awbs.csv")
    watched.path.write_text(text_of((A, KESTREL, OURS), (B, ORCHID, THEIRS)))
    watched.look(2)
    watched.path.write_text(text_of((A, KESTREL, OURS), (C, KESTREL, NEXT), (D, KESTREL, "KP-20419"))[:-2])
    assert watched.look(2) == {A, B, C, D}
    assert [found(ports, one) for one in (THEIRS, NEXT, "KP-2041")] == [[(B, ORCHID)], [(C, KESTREL)], []]


def test_a_refused_list_keeps_its_references_until_it_is_confirmed(ports, put, parsed):
    put((A, "", ""), (B, "", ""))
    do(ports, list_import.replace, parsed((C, KESTREL, OURS)), ListSource(Way.API))
    assert found(ports, OURS) == []
    do(ports, list_ops.confirm, None, "ann")
    assert found(ports, OURS) == [(C, KESTREL)]
    stored_by_0_1_0 = b'{"numbers": ["794627639561"], "urgencies": {}, "warnings": []}'
    assert msgspec.json.decode(stored_by_0_1_0, type=AwbList).references == ()


def test_one_query_finds_all_references_and_none_is_made_in_vain(ports, put):
    put((A, KESTREL, ""))
    with lookups(ports) as made:
        listing(ports, OURS)
        put((A, KESTREL, OURS), (B, ORCHID, THEIRS))
        made.pop()  # the import's
        listing(ports, None)
        assert made == []
        both = listing(ports, OURS, THEIRS, NEXT)
    assert (len(made), [len(both.rows_with(one)) for one in (OURS, THEIRS, NEXT)]) == (1, [1, 1, 0])


def test_an_invoice_is_filed_once_the_list_gains_its_reference_and_then_its_shipper(ports, station, put):
    def times_sent(name):
        return sum(one.submission_id == station.ids[name] for _, one in emitted(ports, "candidates"))

    with station.live():
        station.take("ours.pdf", invoice_of(KESTREL, OURS))
        station.take("other.pdf", invoice_of(ORCHID, THEIRS))
        assert station.standing("ours.pdf") == (1, "no_number")
        assert not showing(OURS, {"rows": repr([rows(ports, one) for one in tables.metadata.sorted_tables]).encode()})
        put((A, "", OURS), (B, KESTREL, NEXT))
        eventually(lambda: station.standing("ours.pdf") == (2, "unconfirmed_reference"))
        put((A, KESTREL, OURS), (B, KESTREL, NEXT))
        eventually(lambda: station.standing("ours.pdf") == (3, A))
    assert (times_sent("ours.pdf"), times_sent("other.pdf")) == (3, 1)
    put((A, ORCHID, NEXT), (B, KESTREL, OURS))
    assert explanations.explanation_of(ports, "yyz", station.ids["ours.pdf"]).awb == A
    assert (apply(ports)["references"], len(rows(ports, tables.awaited_references))) == (1, 1)


def test_identify_files_by_a_reference_with_no_database(tmp_path):
    files = {"ours.pdf": invoice_of(KESTREL, OURS), "theirs.pdf": invoice_of(KESTREL, THEIRS)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (listed := tmp_path / "list.csv").write_text(text_of((A, KESTREL, OURS), (B, ORCHID, THEIRS)))
    said = CliRunner().invoke(app, ["identify", str(tmp_path), "--awbs", str(listed), "--json"]).stdout
    outcomes = [(one["awb"], one["reason"]) for one in map(json.loads, said.splitlines())]
    assert outcomes == [(A, None), (None, "unconfirmed_reference")]


def test_removing_one_of_two_rows_by_hand_releases_the_invoice(ports, station, put):
    put((A, KESTREL, OURS), (B, KESTREL, OURS))
    with station.live():
        station.take("ours.pdf", invoice_of(KESTREL, OURS))
        assert station.standing("ours.pdf") == (1, "no_number")
        do(ports, lists.remove, {A})
        eventually(lambda: station.standing("ours.pdf") == (2, B))


def test_a_case_with_no_record_of_its_references_is_decided_again_once(ports, station, put):
    with station.live():
        station.take("ours.pdf", invoice_of(KESTREL, OURS))
    station.do(lambda db: db.execute(delete(tables.awaited_references)))
    station.do(case_index.make_one_due, station.ids["ours.pdf"])
    assert not recheck_cases(ports)
    case = {station.ids["ours.pdf"]: 1}
    assert do(ports, awaited_references.take_affected, case) == set()
    put((B, ORCHID, THEIRS))
    assert recheck_cases(ports)
    assert len(emitted(ports, "candidates")) == 2
    assert do(ports, awaited_references.take_affected, case) == set()


def test_erasing_a_shipment_takes_its_names_for_good_and_frees_no_reference(ports, station, put, parsed):
    lines = (A, "Marigold Seeds", OURS), (B, KESTREL, OURS), (C, ORCHID, THEIRS)
    put(*lines)
    with station.live():
        station.take("a.pdf", invoice_of("Marigold Seeds", "MS-10001", awb=A))
    do(ports, list_import.replace, parsed(lines[0]), ListSource(Way.API))
    erase(ports, A, "shipment")
    assert not showing("Marigold", in_the_clear(ports))
    assert do(ports, refusals.held).numbers == {A}
    assert put(*lines).changed == 0
    assert found(ports, OURS) == [(A,), (B, KESTREL)]
    erase(ports, None, "site")
    assert rows(ports, tables.list_references) == []


def test_references_that_left_the_list_expire_after_the_originals_of_their_time(ports, station, put):
    put((A, KESTREL, OURS), (B, ORCHID, THEIRS))
    with station.live():
        station.take("waiting.pdf", invoice_of(KESTREL, NEXT))
    put((B, ORCHID, THEIRS))
    let_pass(ports, 3 * YEAR)
    age(ports, tables.list_versions, "imported_at", 3 * YEAR)
    site = do(ports, sites.get)
    station.do(sites.change, msgspec.structs.replace(site, retention=Retention(original_years=1)))
    assert "references" not in apply(ports)
    erase(ports, station.ids["waiting.pdf"])
    assert apply(ports)["references"] == 1
    assert [row.awb for row in rows(ports, tables.list_references)] == [B]
