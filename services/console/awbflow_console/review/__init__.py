"""Review: the queue, a case, and what else waits for a person."""

from fastapi import APIRouter

from awbflow_console.review import deciding, handling, leases, listing, screen, unlocking

routers: list[APIRouter] = [
    listing.router,
    screen.router,
    leases.router,
    deciding.router,
    handling.router,
    unlocking.router,
]
