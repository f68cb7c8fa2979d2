"""Review: the queue, the case screen, repeats and failed deliveries."""

from fastapi import APIRouter

from awbflow_console.review import case_actions, case_screen, decide, deliveries, leases, queue_page, repeats, unlock

routers: list[APIRouter] = [
    queue_page.router,
    case_screen.router,
    leases.router,
    decide.router,
    case_actions.router,
    unlock.router,
    repeats.router,
    deliveries.router,
]
