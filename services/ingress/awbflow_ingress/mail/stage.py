"""Polls each mailbox when it is due, on a thread of its own, so that a slow one holds up no other."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import structlog

from awbflow.domain.backoff import backoff
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.mail import MailChannel
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.logs import describe
from awbflow.operations.intake import Intake, SiteDisabled
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks, share_of_tick
from awbflow.worker.stage import Stage
from awbflow.worker.unavailable import Stopping
from awbflow_ingress.mail import schedule
from awbflow_ingress.mail.credentials import Credentials
from awbflow_ingress.mail.errors import Cause, MailboxError
from awbflow_ingress.mail.folder import Folder
from awbflow_ingress.mail.login import logged_in
from awbflow_ingress.mail.poll import MailboxPoll

log = structlog.get_logger()

_LONGEST_WAIT_SECONDS = 300


def stage(settings: Settings) -> Stage:
    rounds, seconds = MailPoller(settings), min(1, settings.mail_poll_seconds)
    return Stage("mail", tick=rounds.start_due, tick_seconds=seconds, close=rounds.polls.close)


@dataclass(frozen=True)
class Mailbox:
    site: str
    name: str
    channel: MailChannel
    references: tuple[tuple[str, str], ...]

    @classmethod
    def all_of(cls, site: Site) -> list["Mailbox"]:
        return [
            cls(site.name, name, channel, tuple((secret, site.secrets[secret]) for secret in channel.secrets))
            for name, channel in site.mailboxes.items()
        ]


class MailPoller:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lease = timedelta(seconds=2 * settings.mail_timeout_seconds)
        self._credentials: dict[Mailbox, Credentials] = {}
        """One for each mailbox that is wanted now. A poll ends when its own has gone."""
        self.polls = BackgroundTasks("mail")

    def start_due(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            wanted = [mailbox for site in sites.every(db) if site.enabled for mailbox in Mailbox.all_of(site)]
            standings = schedule.every(db) if wanted else {}
        for gone in {(one.site, one.name) for one in self._credentials} - {(one.site, one.name) for one in wanted}:
            metrics.MAILBOX_FAILING.remove(*gone)
        self._credentials = {
            one: self._credentials.get(one) or Credentials(dict(one.references), ports.home) for one in wanted
        }
        room = share_of_tick(len(wanted), self._settings.mail_poll_seconds)
        for mailbox, credentials in self._credentials.items():
            standing = standings.get(key := (mailbox.site, mailbox.name))
            metrics.MAILBOX_FAILING.labels(*key).set(bool(standing and standing.trouble))
            if room and not self.polls.is_running(key) and (standing is None or standing.due_at <= now()):
                with ports.database.transaction() as db:
                    is_ours = schedule.claim(db, *key, self._lease)
                if is_ours:
                    room, failures = room - 1, standing.failures if standing else 0
                    self.polls.start(key, partial(self._poll_and_reschedule, ports, mailbox, credentials, failures))

    def _poll_and_reschedule(self, ports: Ports, mailbox: Mailbox, credentials: Credentials, failures: int) -> None:
        """Polls, and sets the next time, with backoff after failures. If that fails, the lease runs out."""
        structlog.contextvars.bind_contextvars(site=mailbox.site, mailbox=mailbox.name)
        row = schedule.row(mailbox.site, mailbox.name)
        try:
            self._poll(ports, mailbox, credentials)
            cause = None
        except (Stopping, SiteDisabled):
            with ports.database.transaction() as db:
                row.defer(db)
            return
        except MailboxError as trouble:
            log.error("mailbox_failed", cause=(cause := trouble.cause))
        except Unavailable as outage:
            log.error("mailbox_failed", cause=(cause := Cause.CANNOT_STORE), dependency=str(outage))
        except Exception as error:  # noqa: BLE001
            log.error("mailbox_failed", cause=(cause := Cause.UNFORESEEN), error=describe(error))
        seconds = self._settings.mail_poll_seconds
        # One stuck message is no reason to keep the others waiting.
        failures = 0 if cause in (None, Cause.MESSAGE_STUCK) else failures + 1
        wait = backoff(failures, seconds, max(seconds, _LONGEST_WAIT_SECONDS)) if failures else None
        with ports.database.transaction() as db:
            row.defer(db, wait or timedelta(seconds=seconds), visited_at=now(), trouble=cause, failures=failures)

    def _poll(self, ports: Ports, mailbox: Mailbox, credentials: Credentials) -> None:
        renew = schedule.row(mailbox.site, mailbox.name).renewer(ports.database, self._lease)

        def go_on() -> None:
            if self.polls.stop.is_set() or mailbox not in self._credentials:
                raise Stopping
            renew()

        with logged_in(mailbox.channel, credentials, self._settings.mail_timeout_seconds) as client:
            intake, folder = Intake(ports, self._settings.limits), Folder(client, mailbox.channel)
            MailboxPoll(intake, mailbox.site, mailbox.name, mailbox.channel, folder, go_on).run()
