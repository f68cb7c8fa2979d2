"""A supervisor's controls for a site: switches, the shipment list, dead letters, replays and batch clean-up."""

from awbflow_console.controls import clear_batches, dead_letters, replays, shipment_list, switches

routers = [switches.router, clear_batches.router, shipment_list.router, dead_letters.router, replays.router]
