"""A page that needs several sheets, and all that counts a batch's pages."""

from io import BytesIO

import pytest

from awbflow.batches import store as batches
from awbflow.domain.printing import Paper
from awbflow.worker.stage import RetryLater
from tests.support.pdf_drawing import document
from tests.support.print_room import ONE, TWO
from tests.support.printed import invoice
from tests.support.stages import flush


def test_a_long_fax_gets_the_sheets_that_it_needs_and_keeps_them_in_a_reprint(room):
    pdf, submission_id = document("before", "after"), room.receive("a", 3)
    pdf.insert_pdf(invoice(612, 2400), start_at=1)
    room.ports.objects.put(f"clean {submission_id}", BytesIO(pdf.tobytes()))
    room.file(submission_id, {ONE: [1, 2, 3]})
    room.add(TWO, "b")
    flush(room.ports)
    with pytest.raises(RetryLater):
        room.build(room.batches()[0])
    room.print_all()

    cover, before, *long, after, second_cover, last = paper = room.paper()
    assert (before, after, last) == ("before", "after", "b1")
    assert [f"part {at} of 3" in sheet for at, sheet in enumerate(long, 1)] == [True] * 3
    assert {word for word in pdf[1].get_text().split() if "Item" in word} <= set(" ".join(long).split())
    assert ("page 1 of 8" in cover, "Pages\n5" in cover, "page 7 of 8" in second_cover) == (True, True, True)
    (contents,) = room.contents()
    placed = [(one.pages, one.first_page) for shipment in contents.shipments for one in shipment.documents]
    assert (contents.pages, placed) == (len(paper), [([1, 2, 2, 2, 3], 2), ([1], 8)])

    room.change(paper=Paper.A4)
    with room.ports.database.transaction() as db:
        batches.reprint(db, room.batches()[0])
    room.print_all()
    assert (len(room.batches()), len(room.paper())) == (2, len(paper))
