"""Site yyz, with its live lane and its replay lane each run only while a test asks."""

from contextlib import contextmanager
from threading import Event

from sqlalchemy import func, select, text

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Filing
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.replays import Mode, Plan, State
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.messages.envelope import LIVE, REPLAY
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.operations import replays as replay_ops
from awbflow.replays import replay_items, store as replays
from awbflow.sites.policies import THE_BEGINNING
from awbflow.submissions import store as submissions
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice
from tests.support.basics import eventually, publish, receive, rows, working

SETTINGS = Settings(retry_seconds=0.02, max_attempts=2)
LISTED = {awb(serial) for serial in range(1, 60)}
_UNDELIVERED = (
    "filings WHERE withdrawn_at IS NULL AND id NOT IN (SELECT filing_id FROM screenings)",
    "screenings WHERE kept_pages != '[]' AND filing_id NOT IN (SELECT filing_id FROM batch_parts)"
    " AND filing_id IN (SELECT id FROM filings WHERE withdrawn_at IS NULL)",
    "batch_parts WHERE batch_id IS NULL",
    "batches WHERE finished_at IS NULL",
    "actions WHERE done_at IS NULL",
)


class Station:
    def __init__(self, ports, out):
        self.ports, self.out, self.ids = ports, out, {}
        self.list(LISTED)

    def do(self, change, *arguments, **options):
        with self.ports.database.transaction() as db:
            return change(db, *arguments, **options)

    def list(self, numbers):
        self.do(lists.replace, "yyz", AwbList(set(numbers)))

    @contextmanager
    def live(self, *, delivering=False):
        services = [one for one in Service if one is not Service.INGRESS] if delivering else wiring.REPLAY_SERVICES
        stages = [stage for service in services for stage in wiring.stages(service, SETTINGS, 1)]
        with working(self.ports, *stages, publisher.stage()):
            yield
            eventually(lambda: not self.do(submissions.count_pending, "yyz"))
            if delivering:
                eventually(self._is_delivered)

    def take(self, name, content):
        self.ids[name] = receive(self.ports, content, name)
        eventually(lambda: self.standing(name)[0])

    def standing(self, name):
        """Its version, and its number or else its reason."""
        with self.ports.database.reading() as db:
            submission = submissions.get(db, "yyz", self.ids[name])
            decision, filed = decisions.current(db, submission), decisions.filed(db, submission.id)
        return submission.version, filed[0].awb if filed else decision and decision.reason

    def by_hand(self, name, number, page=1):
        ruling = ManualDecision(self.standing(name)[0], (Filing(number, (page,)),), "I rang the shipper")
        self.do(manual_review.decide, "yyz", self.ids[name], ruling, "ann")

    @contextmanager
    def lane(self, services=wiring.REPLAY_SERVICES):
        stages = [stage for service in services for stage in wiring.replay_stages(service, SETTINGS, 1)]
        with WorkerPool([*stages, publisher.stage(REPLAY)], self.ports, SETTINGS, Event(), REPLAY) as crew:
            yield
        assert not crew.crashed

    def start(self, mode, since=THE_BEGINNING, until=None, rate=200, **plan):
        return self.do(replay_ops.start, "yyz", Plan(Mode(mode), since, until or now(), rate=rate, **plan), "ann").id

    def replay(self, mode, **plan):
        """To its end, while the lane runs."""
        self.wait(replay_id := self.start(mode, **plan))
        return replay_id

    def confirm(self, replay_id, by="ann"):
        self.do(replay_ops.confirm, replay_id, by)
        return self.wait(replay_id)

    def wait(self, replay_id):
        eventually(lambda: self.state(replay_id) is not State.RUNNING)
        return self.state(replay_id)

    def state(self, replay_id):
        return self.do(replays.get, replay_id).state

    def items(self, replay_id):
        return {item.file: item for item in self.do(lambda db: list(replay_items.of(db, replay_id)))}

    def found(self, replay_id):
        return {name: f"{one.result}: {one.summary}".removesuffix(": ") for name, one in self.items(replay_id).items()}

    def production(self):
        """Every row that is not the replay lane's own, and every file at the target."""
        ours = (table for table in tables.metadata.sorted_tables if not table.name.startswith("replay"))
        held = {one.name: [row for row in rows(self.ports, one) if getattr(row, "lane", LIVE) == LIVE] for one in ours}
        # The sealer may be at work, and that a replay has started or ended is no entry about a document.
        own = "replay.started", "replay.ended"
        held["audit"] = sorted(row.number for row in held["audit"] if row.action not in own)
        return held | {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}

    def _is_delivered(self):
        self.do(print_queue.flush)
        counts = (select(func.count()).select_from(text(one)).scalar_subquery() for one in _UNDELIVERED)
        return not any(self.do(lambda db: db.execute(select(*counts)).one()))


def suggested(station, *serials):
    """Held by a bad policy, which has been replaced since."""
    publish(station.ports, "automation.mode=suggest")
    with station.live():
        for serial in serials:
            station.take(f"{serial}.pdf", invoice(awb(serial), seed=serial))
    publish(station.ports, "automation.mode=automatic")
