"""The notify stage: makes the digests that are due, and mails those that wait."""

from functools import partial

import structlog

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks
from awbflow.worker.stage import Stage
from awbflow_console.notifications import digests, mail_queue

log = structlog.get_logger()


def stage(settings: Settings) -> Stage:
    errands = BackgroundTasks("notify")
    return Stage("notify", tick=partial(tick, settings.origin, errands), tick_seconds=15, close=errands.wait)


def tick(origin: str, errands: BackgroundTasks, ports: Ports) -> None:
    with ports.database.reading() as db:
        every = sites.every(db)
        due = [site for site in every if digests.is_due(db, site)]
    for site in due:
        with ports.database.transaction() as db:
            if digest := digests.build(db, site, origin):
                digests.queue_webhooks(db, site, digest)
                mail_queue.add(db, site, digest)
    for site in every:
        if site.notifying.to:
            errands.start(site.name, partial(_mail, ports, site, errands))


def _mail(ports: Ports, site: Site, errands: BackgroundTasks) -> None:
    from awbflow_console.notifications import emails, smtp  # most runs mail nothing

    assert site.notifying.smtp
    with ports.database.reading() as db:
        due = [one for one in mail_queue.queues(db, site.name) if one.due_at <= now()]
    for queue in (one for one in due if one.recipient in site.notifying.to):
        with ports.database.transaction() as db:
            waiting = mail_queue.claim(db, queue)
        if not waiting:
            continue
        try:
            letter = emails.for_digests(list(waiting.values()), site, queue.recipient)
            smtp.send(letter, site.notifying.smtp, ports.home)
        except Unavailable as outage:
            errands.report_outage(outage)
            with ports.database.transaction() as db:
                mail_queue.postpone(db, queue, str(outage))
        else:
            with ports.database.transaction() as db:
                mail_queue.finish(db, queue, waiting)
            log.info("notified", site=site.name, digests=len(waiting))
