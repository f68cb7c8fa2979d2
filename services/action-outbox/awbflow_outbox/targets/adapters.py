"""What the sender asks of every kind of target, and the table of the classes that do it."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

from awbflow.domain.actions import Action, Kind
from awbflow.domain.retention import CopyState
from awbflow.domain.targets import FolderTarget, PaperlessTarget, S3Target, Target, WebhookTarget
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow_outbox.targets.attempt import Attempt

ADAPTERS: dict[type, str] = {  # by name, since boto3 and httpx are slow to import
    FolderTarget: "folder:Folder",
    S3Target: "s3:Bucket",
    WebhookTarget: "webhook:Webhook",
    PaperlessTarget: "paperless.update:Paperless",
}


class Adapter(Protocol):
    sends: ClassVar[Kind]

    def __init__(self, target: Any, ports: Ports, settings: Settings) -> None: ...

    def send(self, attempt: Attempt) -> str:
        """Carries out the action, and returns the receipt."""


class FileStore(Adapter, Protocol):
    """A target that takes files, which can later be looked for and taken back."""

    sends: ClassVar[Kind] = Kind.PUT

    def refresh(self, attempt: Attempt) -> str: ...
    def remove(self, attempt: Attempt, delivered: Action) -> str: ...
    def erase(self, attempt: Attempt, delivered: Action, remake: Callable[[], Attempt] | None) -> CopyState: ...
    def discard_staged(self, erasing: Action) -> None: ...
    def holds(self, delivered: Action) -> bool: ...
    def names_in(self, folder: str) -> set[str]: ...


def class_for(target: Target | None) -> type[Adapter] | None:
    """None for a target that was removed, or whose kind only a newer release knows."""
    return resolve_name(f"{__package__}.{name}") if (name := ADAPTERS.get(type(target))) else None
