"""Review: the queue, the case screen, repeats and failed deliveries."""

from awbflow_console.review import case_actions, case_screen, decide, deliveries, leases, queue_page, repeats, unlock

routers = [one.router for one in (queue_page, case_screen, leases, decide, case_actions, unlock, repeats, deliveries)]
