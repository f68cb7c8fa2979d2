"""A site: the tenant, with its channels and targets."""

import re
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from msgspec import Struct

from awbflow.domain.addresses import is_reference
from awbflow.domain.archive import Archive
from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS, NumberFormat, named
from awbflow.domain.mail import MailChannel
from awbflow.domain.notifications import NotificationConfig
from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.printing import Printing
from awbflow.domain.retention import Retention
from awbflow.domain.tagging import Tagging
from awbflow.domain.targets import OUTPUT_FOLDERS, Feed, FolderTarget, PaperlessTarget, Target

DEFAULT_SITE = "default"


class HttpChannel(Struct, frozen=True, tag="http", tag_field="kind"):
    requests_per_minute: int | None = None
    """None for the deployment's setting."""


class FolderChannel(Struct, frozen=True, tag="folder", tag_field="kind"):
    path: str
    subfolders: bool = False


ChannelConfig = HttpChannel | FolderChannel | MailChannel


class TimeBasis(StrEnum):
    """Which time of a submission picks its policy. Each is stored, so no later clock has a say."""

    RECEIPT = "receipt"
    DAY = "day"
    """The start of the day of its receipt, in the site's zone, so that a day's files share one policy."""


class Site(Struct, frozen=True):
    """A site's configuration. Relative paths start at the embedded form's folder, so that the folder can be moved."""

    name: str
    targets: dict[str, Target]
    channels: dict[str, ChannelConfig] = {}
    secrets: dict[str, str] = {}
    """Where each secret is kept, never the secret itself."""
    zone: str | None = None
    """An IANA name, or None for the machine's own zone."""
    enabled: bool = True
    time_basis: TimeBasis = TimeBasis.RECEIPT
    all_to_review: bool = False
    """It is no part of the policy, since it must also stop files that were received before it was set."""
    list_formats: tuple[str, ...] = ()
    """Those that its present and coming policies name."""
    finds_formats: bool = False
    """One of those policies names none, and so takes them from the list."""
    found_formats: tuple[str, ...] = ()
    """Those of its newest list, copied here so that no stage needs a query for them."""
    urgent_within_minutes: int = 120
    """Of a shipment's cut-off."""
    list_wait_minutes: int = 240
    """How long a file whose number is not listed waits for the list, before it joins the review queue."""
    archive: Archive | None = None
    printing: Printing = Printing()
    notifying: NotificationConfig = NotificationConfig()
    retention: Retention = Retention()
    tagging: Tagging | None = None

    @property
    def formats(self) -> tuple[NumberFormat, ...]:
        """The formats of the numbers that it handles at present, or will by a coming policy."""
        found = (self.found_formats or DEFAULT_FORMATS) if self.finds_formats else ()
        return named(dict.fromkeys(self.list_formats + found))

    @property
    def finds_houses(self) -> bool:
        """Whether it takes house patterns from its list, so that a house of a new pattern may come any day."""
        return self.finds_formats and any(one.is_pattern for one in self.formats)

    @property
    def http(self) -> HttpChannel | None:
        return next((one for one in self.channels.values() if isinstance(one, HttpChannel)), None)

    @property
    def hot_folders(self) -> list[FolderChannel]:
        return [one for one in self.channels.values() if isinstance(one, FolderChannel)]

    @property
    def mailboxes(self) -> dict[str, MailChannel]:
        return {name: one for name, one in self.channels.items() if isinstance(one, MailChannel)}

    @property
    def folder_targets(self) -> dict[str, FolderTarget]:
        return {name: one for name, one in self.targets.items() if isinstance(one, FolderTarget)}

    @property
    def paperless(self) -> PaperlessTarget | None:
        return target if isinstance(target := self.targets.get(PAPERLESS), PaperlessTarget) else None

    def may_tag_at(self, time: datetime) -> bool:
        if not (self.tagging and self.tagging.enabled):
            return False
        return self.tagging.window is None or self.tagging.window.holds(self.local(time).time())

    def local(self, time: datetime) -> datetime:
        return time.astimezone(ZoneInfo(self.zone) if self.zone else None)

    def shown(self, time: datetime) -> str:
        return f"{self.local(time):%Y-%m-%d %H:%M:%S %Z}"

    def policy_instant(self, received_at: datetime) -> datetime:
        is_by_day = self.time_basis is TimeBasis.DAY
        return self.span_of(self.local(received_at).date())[0].astimezone(UTC) if is_by_day else received_at

    def span_of(self, day: date) -> tuple[datetime, datetime]:
        """The day's first moment and the next day's, in the site's zone."""
        zone = ZoneInfo(self.zone) if self.zone else None
        start, end = (datetime.combine(one, datetime.min.time(), zone) for one in (day, day + timedelta(days=1)))
        return start.astimezone(), end.astimezone()

    def check(self) -> None:
        _check_name(self.name, "site")
        self._check_targets()
        self.notifying.check()
        self.retention.check()
        try:
            if self.zone is not None:
                ZoneInfo(self.zone)
        except (KeyError, ValueError, OSError):
            raise Refused(f"{self.zone!r} is not a time zone: use a name such as America/Toronto.") from None
        for name, reference in self.secrets.items():
            if not is_reference(reference):
                raise Refused(f"Secret {name!r} must be a reference, env:VARIABLE or file:PATH, not the secret itself.")
        for mailbox in self.mailboxes.values():
            mailbox.check(self.secrets)
        if self.archive:
            self.archive.check(self.secrets)
        if self.tagging:
            self.tagging.check()

    def _check_targets(self) -> None:
        for name, target in self.targets.items():
            _check_name(name, "target")
            target.check()
        if self.enabled and not any(Feed.BATCHES in target.feeds for target in self.targets.values()):
            raise Refused(f"Site {self.name} needs a target that takes its batches: see awbflow targets.")
        inboxes = [_parts(one.path) for one in self.hot_folders]
        folders = [_parts(one.path) for one in self.folder_targets.values()]
        if any([*folder, name] in inboxes for folder in folders for name in OUTPUT_FOLDERS):
            raise Refused("The hot folder is one that awbflow delivers to, so files would go round for ever.")


def _check_name(name: str, what: str) -> None:
    """Refuses a name that is unfit for object keys, folder names, message keys and metrics."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise Refused(f"{name!r} cannot name a {what}: use up to 40 lower-case letters, digits and hyphens.")


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", path)
