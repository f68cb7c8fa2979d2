"""Review: the queue, the case screen, repeats and failed deliveries."""

from awbflow_console.review import (
    case_actions,
    case_screen,
    decide,
    deliveries,
    leases,
    numbers,
    queue_page,
    repeats,
    thumbnails,
    unlock,
)

_OF_A_CASE = case_screen, numbers, thumbnails, leases, decide, case_actions, unlock
routers = [one.router for one in (queue_page, *_OF_A_CASE, repeats, deliveries)]
