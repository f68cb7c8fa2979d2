"""What every route depends on: intake, the settings, and the locks on list changes."""

from asyncio import Lock, Semaphore
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from awbflow.db.database import Database
from awbflow.infra.settings import Settings
from awbflow.operations.intake import Intake

_LIST_CHANGES_AT_ONCE = 8


@dataclass(frozen=True)
class Context:
    intake: Intake
    settings: Settings
    list_locks: dict[str, Lock] = field(default_factory=lambda: defaultdict(Lock))
    """By site."""
    list_changes: Semaphore = field(default_factory=lambda: Semaphore(_LIST_CHANGES_AT_ONCE))

    @property
    def database(self) -> Database:
        return self.intake.ports.database


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]
