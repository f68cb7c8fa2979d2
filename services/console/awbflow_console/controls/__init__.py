"""A supervisor's controls for a site: switches, the shipment list, dead letters, replays and batch clean-up."""

from awbflow_console.controls import board, clearing, dead_letters, listing, replays

routers = [board.router, clearing.router, listing.router, dead_letters.router, replays.router]
