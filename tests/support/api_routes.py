"""Something for every route of the API to name."""

from io import BytesIO

from awbflow.batches import store as batches
from awbflow.db import tables
from tests.support.api import begin, patch
from tests.support.basics import rows
from tests.support.stages import ONE, flush, queued, set_list


def things_of(api, ports):
    """For each path parameter, something that yyz has. A route with a new parameter fails until it is added here."""
    set_list(ports, ONE)
    patch(api, upload := begin(api, 9, filename="private.pdf"), 0, b"a")
    queued(ports, ONE)
    flush(ports)
    (batch,) = rows(ports, tables.batches)
    ports.objects.put("built", BytesIO(b"pages"))
    with ports.database.transaction() as db:
        batches.mark_built(db, batch.id, "built", "built")
        batches.mark_finished(db, batch.id)
    return {
        "batch_id": batch.id,
        "submission_id": queued(ports, ONE),
        "upload_id": upload.rpartition("/")[2],
        "awb": ONE,
    }
