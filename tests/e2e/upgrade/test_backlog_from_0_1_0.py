"""A backlog that release 0.1.0 leaves, in its outbox and on its bus, is carried over."""

import os
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlalchemy import text

from awbflow.db import tables
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.operations.setup import set_up
from awbflow.worker import publisher
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack import releases
from devstack.samples import awb, invoice
from tests.support.basics import eventually, rows, working
from tests.support.product import awbflow, printed

SERIALS = range(1, 8)


def leave_backlog(root, form):
    (root / "documents").mkdir()
    for serial in SERIALS:
        (root / "documents" / f"{serial}.pdf").write_bytes(invoice(awb(serial), seed=serial))
    (root / "awbs.csv").write_text("\n".join(["AWB", *map(awb, SERIALS)]))
    words = releases.install("0.1.0"), "-I", Path(__file__).with_name("backlog_0_1_0.py"), root, form
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | {"AWBFLOW_QUEUE_DEPTH": "2"})
    assert done.returncode == 0, done.stderr[-4000:]


def test_one_run_finishes_an_embedded_backlog(tmp_path):
    leave_backlog(tmp_path, "embedded")
    awbflow("run", "--awbs", tmp_path / "awbs.csv", "--out", tmp_path / "out")
    assert printed(tmp_path / "out") == Counter((awb(serial), f"{serial}-1") for serial in SERIALS)


def test_the_services_finish_a_clusters_backlog(tmp_path, cluster_settings):
    leave_backlog(tmp_path, "cluster")
    ports = Ports.cluster(cluster_settings)
    with closing(ports.database):
        set_up(ports)
        with ports.database.transaction() as db:  # or the test would wait out the margin for clocks
            db.execute(text("UPDATE outbox SET sent_at = sent_at - interval '1 minute' WHERE topic = 'rendered'"))
        services = Service.RENDER, Service.OCR, Service.MATCH
        stages = [one for each in services for one in wiring.stages(each, Settings(), 1)]
        with working(ports, *stages, publisher.stage()):
            eventually(lambda: len(rows(ports, tables.filings)) == len(SERIALS))
        assert sorted(row.awb for row in rows(ports, tables.filings)) == sorted(map(awb, SERIALS))
        assert (len(rows(ports, tables.decisions)), rows(ports, tables.dead_letters)) == (len(SERIALS), [])
