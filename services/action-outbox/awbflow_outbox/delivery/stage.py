"""The deliver stage: sends each target's actions on threads of its own, so that a dead target delays no other."""

from contextlib import suppress
from datetime import datetime
from functools import partial

from awbflow.actions import outages, store as actions
from awbflow.domain.actions import Action
from awbflow.domain.backoff import is_resting
from awbflow.infra.messages.events import Batched
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.worker.background import BackgroundTasks
from awbflow.worker.stage import Stage
from awbflow.worker.unavailable import Stopping
from awbflow_outbox.delivery.plan import plan
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.delivery.target_watcher import TargetWatcher

_SENDERS_PER_TARGET = 4


def stages(settings: Settings) -> tuple[Stage, Stage]:
    dispatcher, survey = Dispatcher(settings), TargetWatcher(settings)
    return (
        Stage("deliver", (Batched,), plan, tick=dispatcher.dispatch, tick_seconds=0.2, close=dispatcher.close),
        Stage("targets", tick=survey.tick, tick_seconds=5, close=survey.close),
    )


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._errands = BackgroundTasks("deliver")
        self._in_hand: dict[Action, datetime] = {}

    def dispatch(self, ports: Ports) -> None:
        """Starts one more sender at each tick while work is waiting, but only one for a target that was down."""
        self._sender(ports).report_hung()
        with ports.database.reading() as db:
            if not (with_work := list(actions.targets_with_work(db))):
                return
            for site, target in (one for one in with_work if actions.next_due(db, *one)):
                outage = outages.get(db, site, target)
                places = ((site, target, place) for place in range(1 if outage else _SENDERS_PER_TARGET))
                free = next((place for place in places if not self._errands.is_running(place)), None)
                if free and not is_resting(outage):
                    self._errands.start(free, partial(self._send_all, self._sender(ports), site, target))
            # Reports have a sender of their own, so that they neither wait behind a backlog nor add to it.
            for site, target in actions.targets_with_due_reports(db):
                if not is_resting(outages.get(db, site, target)):
                    send = partial(self._send_all, self._sender(ports), site, target, reports=True)
                    self._errands.start((site, target, "reports"), send)

    def close(self) -> None:
        """Stops, giving a message that is on its way time for its answer, or it would be left unknown."""
        self._errands.close(self._settings.delivery_timeout_seconds + 1)

    def _sender(self, ports: Ports) -> Sender:
        return Sender(ports, self._settings, self._errands.stop, self._in_hand)

    def _send_all(self, sender: Sender, site: str, target: str, *, reports: bool = False) -> None:
        with suppress(Stopping):
            while not self._errands.stop.is_set() and sender.send_next(site, target, reports=reports):
                pass
