"""Review: the queue, a case, and what else waits for a person."""

from fastapi import APIRouter

from awbflow_console.review import deciding, deliveries, handling, leases, listing, repeats, screen, unlocking

routers: list[APIRouter] = [
    listing.router,
    screen.router,
    leases.router,
    deciding.router,
    handling.router,
    unlocking.router,
    repeats.router,
    deliveries.router,
]
