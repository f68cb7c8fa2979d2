"""The app's context, which every route gets: ports, settings and sandbox pools."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from awbflow.db.database import Database
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow_console.sandbox_pool import SandboxPool


@dataclass(frozen=True)
class Context:
    ports: Ports
    settings: Settings
    sandboxes: SandboxPool
    comparers: SandboxPool

    @property
    def database(self) -> Database:
        return self.ports.database

    def origin(self, request: Request) -> str:
        """The console's scheme and host as browsers know them, which a proxy may hide from us."""
        return (self.settings.console_url or f"{request.url.scheme}://{request.url.netloc}").rstrip("/")


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]
