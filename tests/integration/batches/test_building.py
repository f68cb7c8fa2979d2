"""What ends up on paper."""

from io import BytesIO
from types import SimpleNamespace

import pytest
from PIL import Image

from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.domain.errors import Failed, Refused, Unavailable
from awbflow.domain.outcomes import Reason
from awbflow.domain.printing import Paper
from awbflow.infra.messages.events import BatchClosed
from awbflow.infra.objects import keys
from awbflow.infra.settings import Settings
from awbflow.worker import publisher
from awbflow.worker.stage import RetryLater
from awbflow_batch import build_stage
from tests.support.basics import emitted, eventually, result, rows, working
from tests.support.print_room import ONE, THREE, TWO, name
from tests.support.stages import close_all, flush


def notes(cover):
    kinds = "SUPPLEMENT", "CORRECTION", "CONTINUED", "TO BE", "REPRINT", "NOTHING"
    return [line for line in cover.splitlines() if line.startswith(kinds)]


@pytest.fixture
def still_stored(room, monkeypatch):
    """Gives those of the batch files that were ever named which are in the store."""
    named, batch_file = set(), keys.batch_file
    monkeypatch.setattr(keys, "batch_file", lambda *parts: named.add(key := batch_file(*parts)) or key)
    return lambda: set(filter(room.ports.objects.exists, named))


def test_a_late_document_is_a_supplement_and_a_long_one_is_continued(room):
    room.add(ONE, "a")
    room.print_all()
    room.add(ONE, "b", pages=3)
    close_all(room.ports, batch_pages=3, batch_ready_pages=1)
    room.print_all()
    (first, *a), (second, *b), (third, *rest) = map(room.paper, range(3))
    assert (a, b, rest) == (["a1"], ["b1", "b2"], ["b3"])
    assert [cover.splitlines()[0] for cover in (first, second, third)] == ["SEQ 1", "SEQ 2", "SEQ 2"]
    assert notes(first) == []
    assert notes(second) == [f"SUPPLEMENT to {name('001')}", "TO BE CONTINUED"]
    assert notes(third) == [f"CONTINUED from {name('002')}"]


def test_a_correction_names_where_its_own_pages_were_last_printed(room):
    both = room.receive("a", 2)
    room.file(both, {ONE: [1], TWO: [2]})
    room.print_all()
    room.file(both, {THREE: [1], ONE: [2]})
    room.print_all()
    paper = room.paper()
    assert {page: (cover.splitlines()[3], notes(cover)) for cover, page in (paper[:2], paper[2:])} == {
        "a1": (THREE, [f"CORRECTION: was under {ONE} in {name('001')}"]),
        "a2": (ONE, [f"CORRECTION: was under {TWO} in {name('001')}"]),
    }


def test_a_document_refiled_before_its_batch_is_built_leaves_a_cover_and_needs_no_correction(room):
    refiled = room.add(ONE, "a")
    room.add(TWO, "b")
    flush(room.ports)
    room.file(refiled, {THREE: [1]})
    with room.ports.database.reading() as db:
        assert print_queue.batches_of(db, db.scalar(tables.filings.select().filter_by(awb=ONE))) == []
    room.print_all()
    empty, cover, page = room.paper(0)
    assert (notes(empty), cover.splitlines()[:2], page) == (["NOTHING PRINTED"], ["SEQ 2", "page 2 of 3"], "b1")
    assert notes(room.paper(1)[0]) == []
    assert room.covers() == {"001": [(1, ONE, 0), (2, TWO, 1)], "002": [(3, THREE, 1)]}


def test_a_document_refiled_while_its_batch_is_drawn_is_left_out(room, still_stored):
    refiled = room.add(ONE, "a")
    room.add(ONE, "b")
    flush(room.ports)

    def build_and_refile(*arguments):
        needed = room.printer.build(*arguments)
        room.file(refiled, {})
        return needed

    with pytest.raises(RetryLater):
        room.build(room.batches()[0], SimpleNamespace(build=build_and_refile))
    room.print_all()
    assert room.paper()[1:] == ["b1"]
    assert still_stored() == {room.batches()[0].pdf, room.batches()[0].tiff}


@pytest.mark.parametrize("paper", list(Paper))
def test_of_two_builders_of_one_batch_only_the_first_to_finish_counts(room, still_stored, paper):
    room.add(ONE, "a")
    flush(room.ports)
    (batch,), first = room.batches(), []

    def be_overtaken(*arguments):
        room.change(paper=paper)
        room.build(batch)
        first.extend(room.batches())
        return room.printer.build(*arguments)

    room.build(batch, SimpleNamespace(build=be_overtaken))
    assert (room.batches(), len(emitted(room.ports, "batched"))) == (first, 1)
    assert still_stored() == {first[0].pdf, first[0].tiff}


def test_pages_filed_anew_under_their_number_replace_their_first_printing(small_room):
    both = small_room.add(ONE, "a", pages=2)
    small_room.print_all()
    small_room.file(both, {ONE: [1]})
    small_room.print_all()
    cover, page = small_room.paper()
    assert (notes(cover), page) == ([f"CORRECTION: replaces pages in {name('001')}"], "a1")


def test_a_failure_with_no_document_to_blame_sends_all_to_review_unless_they_are_on_paper(room):
    def give_up():
        with room.ports.database.transaction() as db:
            build_stage.stage(Settings()).give_up(
                db, "yyz", BatchClosed(room.batches()[-1].id), Failed(Reason.TIME_LIMIT)
            )

    def reprint(number):
        with room.ports.database.transaction() as db:
            return batches.reprint(db, batches.find(db, "yyz", name(number))).name

    printed = room.add(ONE)
    room.print_all()
    give_up()  # by a second builder
    reprint("001")
    give_up()
    assert reprint("001") == name("001_REPRINT_2")
    waiting = [room.add(TWO), room.add(THREE)]
    flush(room.ports)
    give_up()
    assert [result(room.ports, one).reason for one in (printed, *waiting)] == [None, "print_failed", "print_failed"]
    give_up()  # even its covers fail
    with pytest.raises(Refused, match="could not be built"):
        reprint("002")


def test_a_reprint_that_has_lost_its_documents_still_says_what_it_is(small_room):
    only = small_room.add(ONE)
    small_room.print_all()
    small_room.file(only, {})
    with small_room.ports.database.transaction() as db:
        batches.reprint(db, batches.find(db, "yyz", name("001")))
    small_room.print_all()
    assert list(map(notes, small_room.paper())) == [["NOTHING PRINTED", f"REPRINT of {name('001')}"]]


def test_an_unprintable_only_document_goes_to_review_though_a_person_filed_it_and_leaves_no_gap(small_room):
    ports, bad = small_room.ports, small_room.add(ONE)
    ports.objects.put(f"clean {bad}", BytesIO(b"%PDF-1.7 rotten"))
    flush(ports)
    with working(ports, build_stage.stage(Settings()), publisher.stage()):
        eventually(lambda: emitted(ports, "batched"))
    assert (result(ports, bad).status, result(ports, bad).reason) == ("needs_review", "print_failed")
    assert list(map(notes, small_room.paper())) == [["NOTHING PRINTED"]]
    small_room.add(TWO)
    flush(ports)
    assert small_room.covers() == {"001": [(1, ONE, 0)], "002": [(2, TWO, 1)]}


def test_a_reprint_says_so_takes_no_number_and_leaves_out_what_was_refiled(room):
    refiled = room.add(ONE, "a")
    room.add(ONE, "b")
    room.print_all()
    with room.ports.database.transaction() as db:
        first = batches.find(db, "yyz", name("001"))
        assert batches.reprint(db, first).id == batches.reprint(db, first).id
    room.file(refiled, {TWO: [1]})
    room.print_all()
    cover, *pages = room.paper(1)
    assert (notes(cover), pages) == ([f"REPRINT of {name('001')}"], ["b1"])
    assert room.covers() == {"001": [(1, ONE, 2)], "001_REPRINT_1": [(1, ONE, 1)], "002": [(2, TWO, 1)]}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
@pytest.mark.parametrize(("cut", "builds"), [(0, 1), (40, 2)])
def test_after_a_crash_a_stored_tiff_is_written_again_only_if_it_is_cut(room, monkeypatch, cut, builds):
    room.add(ONE)
    flush(room.ports)
    built, tiffs = [], []
    printer = SimpleNamespace(build=lambda *arguments: built.append(arguments) or room.printer.build(*arguments))

    def crash(db, batch_id, pdf, tiff):
        tiffs.append(tiff)
        raise Unavailable("the database is down")

    with monkeypatch.context() as patch:
        patch.setattr(batches, "mark_built", crash)
        with pytest.raises(Unavailable):
            room.build(room.batches()[0], printer)
    with room.ports.objects.open(tiffs[0]) as stored:
        whole = stored.read()
    room.ports.objects.put(tiffs[0], BytesIO(whole[: len(whole) - cut]))
    room.build(room.batches()[0], printer)
    with room.ports.objects.open(rows(room.ports, tables.batches)[0].tiff) as stored:
        assert (len(built), Image.open(stored).n_frames, stored.seek(0, 2)) == (builds, 2, len(whole))
