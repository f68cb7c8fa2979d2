"""One attempt at one action: what a target is given, and how it says that the action is not done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from pathlib import PurePath
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.actions import store as actions
from awbflow.domain.actions import Action, Kind, Result
from awbflow.domain.sites import Site
from awbflow.domain.targets import NEEDS_REVIEW, REJECTED, Target
from awbflow.infra.disk import scratch_file, sha256_of
from awbflow.infra.ports import Ports
from awbflow_outbox.targets import sequence


@dataclass
class DeliveryError(Exception):
    """An attempt failed, or its outcome is unknown."""

    cause: str
    result: Result = Result.FAILED
    is_outage: bool = False
    """The target's other actions would fare no better."""
    delay: timedelta | None = timedelta()
    """The least wait before the next attempt. None if only a person can settle it."""
    answer: str | None = None
    """The target's own words, which are kept but never logged."""


class Undeliverable(Exception):
    """No attempt could do it, as when a file to be removed has been changed. The message becomes the receipt."""


class LeaseLost(Exception):
    """The lease ran out, and a later attempt or a person has the action."""


@dataclass(frozen=True)
class Attempt:
    ports: Ports
    site: Site
    action: Action
    timeout: timedelta
    on_progress: Callable[[], None] = lambda: None
    """Long work calls it between its steps, which keeps the lease. It raises LeaseLost."""

    @contextmanager
    def content(self, of: Action | None = None) -> Iterator[BinaryIO]:
        action = of or self.action
        if action.object:
            with self.ports.objects.open(action.object) as stored:
                yield stored
        elif action.kind is Kind.REFRESH:
            with scratch_file() as report:
                sequence.write(self.ports.database, self.site, action.name, report, self.on_progress)
                report.seek(0)
                yield report
        else:
            yield BytesIO((action.body or "").encode())

    def sha256_of(self, delivered: Action) -> str:
        if delivered.sha256:
            return delivered.sha256
        with self.content(delivered) as content:
            return sha256_of(content)

    @property
    def may_exist_already(self) -> bool:
        """Whether an equal file under its name is this one. Two submissions can have one name and the same bytes."""
        return self.action.folder not in (NEEDS_REVIEW, REJECTED)

    def names(self) -> Iterator[str]:
        """The names to try. Scanners reuse names without end, so after some versions the action's id sets it apart."""
        name = PurePath(self.action.name)
        yield self.action.name
        for mark in (*(f"v{version}" for version in range(2, 100)), self.action.id):
            yield f"{name.stem}_{mark}{name.suffix}"
        raise DeliveryError(f"every name for it in {self.action.folder} is taken")

    def mark_staged(self, target: Target, staged_as: str, name: str, sha256: str | None = None) -> None:
        self._commit(lambda db: actions.mark_staged(db, self.action, target, staged_as, name, sha256))

    def mark_sending(self) -> None:
        self._commit(lambda db: actions.mark_sending(db, self.action, 2 * self.timeout))

    def _commit(self, change: Callable[[Connection], bool]) -> None:
        with self.ports.database.autocommit() as db:
            if not change(db):
                raise LeaseLost
