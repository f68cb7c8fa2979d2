"""A site: the tenant, with its channels and targets."""

import re
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from awbflow.domain.archive import Archive
from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS, named
from awbflow.domain.mail import MailChannel

DEFAULT_SITE = "default"
OUTPUT_FOLDERS = PENDING_PRINT, NEEDS_REVIEW, REJECTED = "PENDING_PRINT", "NEEDS_REVIEW", "REJECTED"


class HttpChannel(Struct, frozen=True, tag="http", tag_field="kind"):
    requests_per_minute: int | None = None
    """None for the deployment's setting."""


class FolderChannel(Struct, frozen=True, tag="folder", tag_field="kind"):
    path: str
    subfolders: bool = False


class FolderTarget(Struct, frozen=True, tag="folder", tag_field="kind"):
    path: str


Channel = HttpChannel | FolderChannel | MailChannel


class Rules(Struct, frozen=True):
    """How a site's documents are decided."""

    formats: tuple[str, ...] = DEFAULT_FORMATS
    captions: tuple[str, ...] = ()
    """Beside the built-in ones."""
    trust_names: bool = False
    """A listed number in a file's name decides, and its scans are not read."""

    def edited(
        self, formats: Sequence[str] | None, captions: Sequence[str] | None, trust_names: bool | None = None
    ) -> "Rules":
        """What is given replaces what there was. An empty caption stands for none."""
        return Rules(
            tuple(dict.fromkeys(name.lower() for name in formats)) if formats else self.formats,
            tuple(dict.fromkeys(filter(None, map(str.strip, captions)))) if captions else self.captions,
            self.trust_names if trust_names is None else trust_names,
        )

    def check(self) -> None:
        if not named(self.formats):
            raise Refused("At least one number format is needed.")
        for caption in self.captions:
            if sum(map(str.isalpha, caption)) < 2 or len(caption) > 60 or not caption.isprintable():
                raise Refused(f"{caption!r} cannot be a caption: use up to 60 characters, with at least two letters.")


class Site(Struct, frozen=True):
    """Relative paths start at the embedded form's folder, so that the folder can be moved."""

    name: str
    targets: dict[str, FolderTarget]
    channels: dict[str, Channel] = {}
    secrets: dict[str, str] = {}
    """Where each secret is kept, never the secret itself."""
    zone: str | None = None
    """An IANA name, or None for the machine's own zone."""
    enabled: bool = True
    rules: Rules = Rules()
    keep_whole: bool = False
    """A file with any new page is printed with its repeated pages too."""
    urgent_within_minutes: int = 120
    """Of a shipment's cut-off."""
    archive: Archive | None = None

    @property
    def http(self) -> HttpChannel | None:
        return next((one for one in self.channels.values() if isinstance(one, HttpChannel)), None)

    def local(self, time: datetime) -> datetime:
        return time.astimezone(ZoneInfo(self.zone) if self.zone else None)

    def check(self) -> None:
        # The name becomes part of object keys, folder names and message keys.
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", self.name):
            raise Refused(f"{self.name!r} cannot name a site: use up to 40 lower-case letters, digits and hyphens.")
        self.rules.check()
        if not self.targets:
            raise Refused("A site needs a folder for its batches: give --folder.")
        inboxes = [_parts(one.path) for one in self.channels.values() if isinstance(one, FolderChannel)]
        if any([*_parts(target.path), name] in inboxes for target in self.targets.values() for name in OUTPUT_FOLDERS):
            raise Refused("The hot folder is one that awbflow delivers to, so files would go round for ever.")
        try:
            if self.zone is not None:
                ZoneInfo(self.zone)
        except (KeyError, ValueError, OSError):
            raise Refused(f"{self.zone!r} is not a time zone: use a name such as America/Toronto.") from None
        for name, reference in self.secrets.items():
            if not is_reference(reference):
                raise Refused(f"Secret {name!r} must be a reference, env:VARIABLE or file:PATH, not the secret itself.")
        for channel in self.channels.values():
            if isinstance(channel, MailChannel):
                channel.check(self.secrets)
        if self.archive:
            self.archive.check(self.secrets)


def is_reference(text: str) -> bool:
    """Whether it says where a secret is kept."""
    return re.fullmatch(r"env:\w+|file:.+", text) is not None


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", path)
