"""Site yyz behind a paperless, set up by its commands."""

from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import select
from typer.testing import CliRunner

from awbflow.actions import store as actions
from awbflow.db import tables
from awbflow.decisions import manual_review
from awbflow.domain.actions import Kind
from awbflow.domain.decisions import Filing
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.paperless import PAPERLESS, Names
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.paperless import fetch_queue
from awbflow.submissions import store as submissions
from awbflow.worker import publisher
from awbflow_cli.main import app
from awbflow_ingress.paperless import stage as fetching
from awbflow_outbox.delivery import stage as delivery
from awbflow_tagging import stage as tagging
from devstack.samples import awb, invoice
from tests.support.basics import eventually, result, rows, working

ONE, TWO, UNLISTED = awb(1), awb(2), awb(900)
NAMES = Names()
FIELD, FLAG = NAMES.awb_field, NAMES.processed_field
QUICK = {"retry_seconds": 0.02, "max_attempts": 2, "tagging_rest_seconds": 0.05}


class Forwarder:
    def __init__(self, ports, readers, paperless, where):
        self.ports, self.paperless, self._readers, self._where = ports, paperless, readers, where
        self.do(lists.replace, "yyz", AwbList(set(map(awb, range(1, 60)))))

    def command(self, *arguments, code=0):
        done = CliRunner().invoke(app, [*map(str, arguments), "--site", "yyz", *self._where], catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout

    def link(self, *options):
        (token := self.ports.home / "token").write_text(f"{self.paperless.token}\n")
        self.command("paperless", "set", self.paperless.url, "--token", f"file:{token}", *options)

    def do(self, change, *arguments, **options):
        with self.ports.database.transaction() as db:
            return change(db, *arguments, **options)

    @contextmanager
    def running(self, **settings):
        chosen = Settings(**QUICK | settings)
        own = fetching.stage(chosen), publisher.stage(), delivery.stages(chosen)[0], tagging.stage(chosen)
        wanted = (one for one in (*self._readers, *own) if one.name != "backlog")  # the tests set the shedding
        eager = (replace(one, tick_seconds=min(one.tick_seconds, 0.1)) for one in wanted)
        with working(self.ports, *eager, **QUICK | settings):
            yield

    def add(self, original=None, name="scan.pdf", **attributes):
        """To paperless, with the notice that its webhook would leave."""
        document = self.paperless.add(original or invoice(ONE, seed=len(self.paperless.documents)), name, **attributes)
        self.notice(document.id)
        return document

    def notice(self, document_id):
        self.do(fetch_queue.add, "yyz", [document_id], is_backfill=False)

    def processed(self, document):
        """What paperless shows of it, once it has the flag and nothing more is on its way."""
        eventually(lambda: self.paperless.shown(document)["custom_fields"].get(FLAG) is True)
        return self.settled(document)

    def settled(self, document):
        eventually(lambda: not self.notices() and not self.updates())
        return self.paperless.shown(document)

    def notices(self):
        return self.do(fetch_queue.waiting, "yyz", 100)

    def updates(self, which=actions.OPEN):
        return self.do(actions.where, which, tables.actions.c.kind == Kind.UPDATE)

    def taken(self):
        return [row for row in rows(self.ports, tables.submissions) if row.channel == PAPERLESS]

    def submission_of(self, document):
        links = tables.paperless_links.c
        query = select(links.submission_id).where(links.document_id == document.id).order_by(links.linked_at.desc())
        return eventually(lambda: self.do(lambda db: db.scalar(query)))

    def result(self, document):
        return result(self.ports, self.submission_of(document))

    def by_hand(self, document, number):
        submission = self.do(submissions.get, "yyz", self.submission_of(document))
        ruling = ManualDecision(submission.version, (Filing(number, (1,)),), "I rang the shipper")
        self.do(manual_review.decide, "yyz", submission.id, ruling, "ann")

    def writes(self):
        """The requests that changed a document, or tried to."""
        return self.paperless.seen("POST|PATCH|PUT|DELETE", "documents/.*")
