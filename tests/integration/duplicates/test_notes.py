"""Notes that the same file was once printed without."""

from io import BytesIO

import pymupdf
from sqlalchemy import update

from awbflow.db import tables
from awbflow.infra.objects import keys
from tests.support.stepwise import joined, page


def test_the_same_file_prints_the_notes_that_release_0_1_0_dropped(station):
    with pymupdf.open(stream=joined(page(1), page(2))) as pdf:
        pdf[1].add_text_annot((400, 400), "Declare USD 30,230.00")
        noted = pdf.tobytes()
    ports, first = station.ports, station.take(noted)
    with ports.database.transaction() as db:  # as that release left it: another clean copy, and no word of notes
        origin = db.scalar(tables.observation_sets.select().with_only_columns(tables.observation_sets.c.origin))
        old = keys.derivative("yyz", origin["sha256"], "render-6")
        db.execute(update(tables.filings).values(clean=f"{old}.pdf"))
        db.execute(update(tables.observation_sets).values(origin=origin | {"readings": [f"{old}.json"]}))
    reading = ports.objects.read(origin["readings"][0]).replace(b'"has_notes":true', b'"has_notes":false')
    ports.objects.put(f"{old}.json", BytesIO(reading))

    assert station.held(first, station.take(noted), station.take(noted)) == [[], [1], [1, 2]]
