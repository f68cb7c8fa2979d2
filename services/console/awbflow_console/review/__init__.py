"""Review: the queue, the case screen, repeats and failed deliveries."""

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
