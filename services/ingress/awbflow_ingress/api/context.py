"""What every route works with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from awbflow.db.database import Database
from awbflow.settings import Settings
from awbflow_ingress.intake import Intake


@dataclass(frozen=True)
class Context:
    intake: Intake
    settings: Settings

    @property
    def database(self) -> Database:
        return self.intake.ports.database


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Here = Annotated[Context, Depends(_context)]
